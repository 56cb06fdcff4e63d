"""Turn-taking: one reply at a time, and one outcome for every turn.

The ladder moves only when a turn closes, together with the save of that turn. So a turn that
fails, or whose process dies, has not counted, and can be sent again.
"""

from collections import deque

from coach.model import Cue
from coach.notices import Caution, EndReason, Error, Interrupted, ReplyDelta, ReplyDone, Transcript
from coach.session import outcomes
from coach.session.context import Context
from coach.session.effects import Ask, CutReply
from coach.session.steering import Helm
from coach.session.turn import Turn, read_words
from coach.signals import SafetyKind, Signal, SignalSource
from coach.tone import Tone
from memory.records import Message

MAX_WAITING_TURNS = 32
MAX_REPLY_CHARS = 4000


class Dialogue:
    def __init__(self, context: Context, helm: Helm) -> None:
        self._context = context
        self._helm = helm
        self.current: Turn | None = None
        self.waiting: deque[Turn] = deque()
        self.last: Turn | None = None

    @property
    def is_idle(self) -> bool:
        return self.current is None and not self.waiting

    def new_turn(self) -> Turn:
        self._context.state.last_turn += 1
        return Turn(self._context.state.last_turn)

    def add_words(self, words: str, client_id: str | None = None, *, aloud: bool = False) -> None:
        context = self._context
        if client_id and self._answer_resend(client_id):
            return
        safety = read_words(words).safety
        if len(self.waiting) >= MAX_WAITING_TURNS and not safety:
            message = f"{MAX_WAITING_TURNS} messages are already waiting for a reply."
            context.emit(Error(code="rate_limited", message=message, id=client_id))
            return
        turn = self.new_turn()
        turn.words, turn.client_id = words, client_id
        if aloud:
            context.emit(Transcript(turn=turn.number, text=words))
        if safety:
            self.put_safety_first(turn, safety, SignalSource.LABELLER)
            return
        if self.current and (self.current.is_voiced or self.current.is_overheard):
            self.interrupt()
        self.waiting.append(turn)

    def add_cue(self, cue: Cue) -> Turn:
        turn = self.new_turn()
        turn.cue, turn.counts = cue, False
        self.waiting.append(turn)
        return turn

    def advance(self) -> None:
        """Give the floor to the next turn, if it is free."""
        if self.current or not self.waiting:
            return
        turn = self.waiting[0]
        if turn.is_overheard:
            self.current = self.waiting.popleft()
        elif not (self._context.is_loading_memory and self._helm.needs_memory(turn)):
            self._helm.steer_while_idle()
            self.current = self.waiting.popleft()
            self._context.emit(Ask(self._helm.prompt(turn)))

    def add_reply_text(self, piece: str) -> None:
        if not (turn := self.current):
            return
        turn.is_replying = True
        visible = turn.reply.feed(piece)
        if turn.reply.safety and not turn.cue:
            self.put_safety_first(turn, turn.reply.safety, SignalSource.MARKER)
            return
        if visible:
            self._context.emit(ReplyDelta(turn=turn.number, text=visible))
        if len(turn.reply.text) > MAX_REPLY_CHARS:
            self.interrupt()

    def finish_reply(self) -> None:
        if not (turn := self.current):
            return
        rest = turn.reply.finish()
        if turn.reply.safety and not turn.cue:
            self.put_safety_first(turn, turn.reply.safety, SignalSource.MARKER)
        elif turn.reply.text or turn.is_voiced:
            if rest:
                self._context.emit(ReplyDelta(turn=turn.number, text=rest))
            self.close(turn)
        else:
            self.fail_reply("model_empty", "The model's reply was empty. Please try again.")

    def fail_reply(self, code: str, message: str) -> None:
        if not (turn := self.current):
            return
        was_said = turn.is_overheard and (turn.words or turn.reported)
        if turn.reply.text or turn.is_voiced or was_said:
            # Speech cannot be sent again, and half a reply has been seen: either way it happened.
            self._context.emit(Caution(code=code, message=message))
            self.close(turn, interrupted=True)
            return
        self.current = None
        if turn.cue:
            self._context.emit(Caution(code=code, message=message))
        elif not turn.is_overheard:
            self._context.emit(
                *[Error(code=code, message=message, id=turn.client_id)] * turn.copies
            )

    def interrupt(self) -> None:
        if turn := self.current:
            self._context.emit(CutReply(), Interrupted(turn=turn.number))
            self.close(turn, interrupted=True)
        else:
            self.flush_playback()

    def yield_to_speech(self) -> None:
        """The user has spoken anew, so a cue or an utterance that has no reply yet gets none."""
        turn = self.current
        if turn and not turn.is_replying and (turn.cue or turn.is_overheard):
            self.close(turn, interrupted=True)

    def flush_playback(self) -> None:
        """The client may still be playing a reply that has ended here."""
        if self.last and self.last.is_voiced:
            self.last.is_voiced = False
            self._context.emit(Interrupted(turn=self.last.number))

    def silence(self, keep: Turn | None = None) -> None:
        """Cut the reply under way, and close the turns that wait for one."""
        if keep and keep is self.current:
            self._context.emit(CutReply())
            if keep.is_voiced or keep.reply.text:
                self._context.emit(Interrupted(turn=keep.number))
        else:
            self.interrupt()
        while self.waiting:
            turn = self.waiting.popleft()
            if turn.is_overheard:
                self._context.emit(CutReply())
            if turn is not keep and not turn.cue:
                self.close(turn, interrupted=True)

    def put_safety_first(self, turn: Turn, kind: SafetyKind, source: SignalSource) -> None:
        """Replace whatever the model would say to this turn with the fixed message."""
        context, urgent = self._context, turn.reading.urgent
        turn.safety = kind
        self.silence(keep=turn)
        if turn.closed_at is not None:
            turn = self.new_turn()
        notice = outcomes.raise_safety(context, turn.number, kind, source, urgent=urgent)
        self.say(turn, notice.text)
        if kind is SafetyKind.STOP:
            outcomes.end(context, EndReason.STOPPED)

    def say(self, turn: Turn, text: str) -> None:
        """Close the turn with fixed words, which no model speaks."""
        turn.counts = turn.is_voiced = False
        turn.reply.text = text
        self._context.emit(ReplyDelta(turn=turn.number, text=text))
        self.close(turn)

    def close(self, turn: Turn, *, interrupted: bool = False) -> None:
        context = self._context
        signal, source = turn.label()
        outcomes.confirm(context, turn.number, signal, source)
        turn.is_confirmed, turn.closed_at = source is not None, context.now
        if turn is self.current:
            self.current = None
        self.last = turn
        if turn.counts:
            self._helm.standing = None

        reply = self.message(turn, signal).model_copy(
            update={"role": "coach", "text": turn.reply.text}
        )
        context.remember(*([self.message(turn, signal)] if turn.words else []), reply)
        details = {"source": source, "cue": turn.cue, "interrupted": interrupted}
        done = _done(reply).model_copy(update=details | {"voiced": turn.is_voiced})
        context.emit(*[done] * turn.copies)

    def message(self, turn: Turn, signal: Signal) -> Message:
        ladder = self._context.state.ladder
        return Message(
            turn=turn.number,
            role="user",
            text=turn.words,
            at=self._context.moment,
            client_id=turn.client_id,
            signal=signal,
            tone=ladder.tone,
            resist_count=ladder.count,
        )

    def _answer_resend(self, client_id: str) -> bool:
        for turn in (self.current, *self.waiting):
            if turn and turn.client_id == client_id:
                turn.copies += 1
                return True
        for message in reversed(self._context.history):
            if message.client_id == client_id and message.role == "coach":
                self._context.emit(_done(message))
                return True
        return False


def _done(reply: Message) -> ReplyDone:
    return ReplyDone(
        turn=reply.turn,
        text=reply.text,
        signal=Signal(reply.signal),
        tone=Tone(reply.tone),
        resist_count=reply.resist_count,
        id=reply.client_id,
    )
