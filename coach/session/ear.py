"""Working out a live model's turns from its events, which may be early, late, doubled or missing.

A turn counts only on evidence that the user said something new: a voice detector noticed speech,
or the transcript differs from the last one. That is what keeps a restarted reply, a repeated
transcript or a reply to silence from counting.
"""

from coach.notices import Interrupted, ToneChanged, Transcript
from coach.session import outcomes
from coach.session.context import Context
from coach.session.dialogue import Dialogue
from coach.session.effects import AnswerTool, CutReply
from coach.session.steering import Helm
from coach.session.turn import Turn
from coach.signals import SafetyKind, Signal, SignalSource
from memory.fields import MAX_TEXT_CHARS
from prompts import load

# "Stop" may yet become "stop nagging, I'm up", so only a crisis is acted on at its first piece.
SETTLE_SECONDS = 1
LATE_TRANSCRIPT_SECONDS = 5
_ECHO_LETTERS = 6


class Ear:
    def __init__(self, context: Context, dialogue: Dialogue, helm: Helm) -> None:
        self._context = context
        self._dialogue = dialogue
        self._helm = helm
        self._has_new_speech = False
        self._previous_words = ""
        self._newest: Turn | None = None
        self.settles_at: float | None = None

    def note_speech(self) -> None:
        self._has_new_speech = True

    def add_words(self, piece: str) -> None:
        if not piece.strip():
            return
        turn = self._turn_being_transcribed(piece) or self._open_turn()
        if turn.words and _letters(piece) == _letters(turn.words):
            return
        had_words = bool(turn.words)
        turn.words = (turn.words + piece).lstrip()[-MAX_TEXT_CHARS:]
        self._weigh(turn)
        self._context.emit(Transcript(turn=turn.number, text=turn.words))
        self.settles_at = self._context.now + SETTLE_SECONDS
        if turn.closed_at is not None:
            self._count_late(turn, had_words)
        if turn.is_replying or turn.reading.safety is SafetyKind.CRISIS:
            self.settle()

    def settle(self) -> None:
        """Take the words so far as all there will be, and check them."""
        turn, was_pending, self.settles_at = self._newest, self.settles_at, None
        if turn and was_pending and (kind := turn.reading.safety) and kind is not turn.safety:
            self._claim_speech(turn)
            self._dialogue.put_safety_first(turn, kind, SignalSource.LABELLER)

    def begin_reply(self) -> Turn | None:
        """The turn that the model is answering, or None if safety has just taken it over."""
        if self._dialogue.current is None:
            self._dialogue.advance()
        turn = self._dialogue.current or self._open_turn()
        if turn.is_overheard and not turn.is_replying:
            self._claim_speech(turn)
        if not turn.is_replying and not turn.cue and turn.counts:
            self._helm.trusts_tool = self._context.setup.uses_tool and turn.reported is not None
        self.settle()
        return turn if turn is self._dialogue.current else None

    def answer_tool(self, call_id: str, label: Signal | SafetyKind) -> None:
        result = load("coaching", self._context.state.language)["stay_silent"]
        turn = self.begin_reply()
        if turn and turn.cue:
            if not turn.is_replying:
                result = self._helm.prompt(turn).text
        elif turn and isinstance(label, SafetyKind):
            self._dialogue.put_safety_first(turn, label, SignalSource.TOOL)
        elif turn and isinstance(label, Signal):
            turn.reported = turn.reported or label
            if turn.is_replying:
                turn.said_before_call = len(turn.reply.text)
            else:
                result = self._helm.tool_result(turn, turn.reported)
        self._context.emit(AnswerTool(call_id, result))

    def cut_if_starting_over(self, turn: Turn, piece: str) -> bool:
        """A tool result that comes after speech can make a model say its whole reply again."""
        if turn.said_before_call is None:
            return False
        text, at = turn.reply.text, turn.said_before_call
        again = _letters(text[at:] + piece)
        if len(again) < _ECHO_LETTERS or not _letters(text[:at]).startswith(again):
            return False
        self._context.emit(CutReply())
        self._dialogue.close(turn)
        return True

    def note_cut(self) -> None:
        turn = self._dialogue.current
        if turn is None:
            self._dialogue.flush_playback()
        elif turn.is_overheard and not turn.is_replying:
            # The user only paused for breath. The turn goes on, and may be labelled anew.
            turn.reported = None
        else:
            self._context.emit(Interrupted(turn=turn.number))
            self._dialogue.close(turn, interrupted=True)

    def _turn_being_transcribed(self, piece: str) -> Turn | None:
        turn, dialogue = self._newest, self._dialogue
        if turn is None:
            return None
        if turn.closed_at is None:
            is_open = turn is dialogue.current or turn in dialogue.waiting
            spoken_over = turn.is_replying and self._has_new_speech and turn.words
            return turn if is_open and not spoken_over else None
        is_recent = self._context.now - turn.closed_at < LATE_TRANSCRIPT_SECONDS
        is_repeat = _letters(piece) == _letters(turn.words)
        may_go_on = turn.had_speech or not turn.words or is_repeat
        return turn if is_recent and may_go_on and not self._has_new_speech else None

    def _open_turn(self) -> Turn:
        if self._newest and self._newest.words:
            self._previous_words = self._newest.words
        turn = self._newest = self._dialogue.new_turn()
        turn.is_overheard, turn.had_speech = True, self._has_new_speech
        self._weigh(turn)
        self._dialogue.waiting.appendleft(turn)
        self._dialogue.advance()
        return turn

    def _claim_speech(self, turn: Turn) -> None:
        turn.had_speech, self._has_new_speech = turn.had_speech or self._has_new_speech, False
        self._weigh(turn)

    def _weigh(self, turn: Turn) -> None:
        has_new_words = _letters(turn.words) not in ("", _letters(self._previous_words))
        turn.counts = turn.safety is None and (turn.had_speech or has_new_words)

    def _count_late(self, turn: Turn, had_words: bool) -> None:
        context, (signal, source) = self._context, turn.label()
        if source and not turn.is_confirmed and not turn.reading.safety:
            turn.is_confirmed = True
            outcomes.confirm(context, turn.number, signal, source)
            ladder = context.state.ladder
            context.emit(ToneChanged(tone=ladder.tone, resist_count=ladder.count))
        context.remember(*([] if had_words else [self._dialogue.message(turn, signal)]))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()
