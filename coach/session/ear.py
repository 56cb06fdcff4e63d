"""Working out a live model's turns from its events, which may be early, late, doubled or missing.

A turn counts only on evidence that the user said something new: there was sound, or the
transcript differs from the last one. That is what keeps a restarted reply, a repeated transcript
or a reply to silence from counting.
"""

import math

from coach.notices import Interrupted, ToneChanged, Transcript
from coach.session import outcomes
from coach.session.context import Context
from coach.session.dialogue import Dialogue
from coach.session.effects import AnswerTool, CutReply, Save
from coach.session.steering import Helm
from coach.session.turn import Turn
from coach.signals import SafetyKind, Signal, SignalSource
from memory.fields import MAX_TEXT_CHARS
from prompts import load

# "Stop" may yet become "stop nagging, I'm up", so only a crisis is acted on at its first piece.
SETTLE_SECONDS = 1
# How long after its reply a turn's transcript or tool call may still come.
LATE_SECONDS = 5
# Speech that has drawn nothing from the model for this long is over, or was only noise.
IGNORED_AFTER_SECONDS = 20
_ECHO_LETTERS = 6


class Ear:
    def __init__(self, context: Context, dialogue: Dialogue, helm: Helm) -> None:
        self._context = context
        self._dialogue = dialogue
        self._helm = helm
        # Until when sound that no turn has claimed is evidence of a new one.
        self._sound_until = -math.inf
        self._previous_words = ""
        self._newest: Turn | None = None
        self.settles_at: float | None = None

    @property
    def _has_new_sound(self) -> bool:
        return self._context.now < self._sound_until

    def note_sound(self) -> None:
        self._sound_until = math.inf

    def note_quiet(self) -> None:
        self._sound_until = min(self._sound_until, self._context.now + IGNORED_AFTER_SECONDS)

    def add_words(self, piece: str) -> None:
        turn = self._turn_being_transcribed(piece)
        if turn is None and piece.isspace():
            return
        turn = turn or self._open_turn()
        if _letters(piece) and _letters(piece) == _letters(turn.words):
            return
        is_first = not turn.words
        is_open = not turn.is_replying and turn.closed_at is None
        if (is_open and self._has_new_sound) or (not self.settles_at and " " in piece.strip()):
            # A new phrase, which would otherwise run into the last word and hide both.
            piece = f" {piece.lstrip()}"
        if is_open:
            self._claim_sound(turn)
        turn.words = (turn.words + piece).lstrip()[-MAX_TEXT_CHARS:]
        self._weigh(turn)
        self._context.emit(Transcript(turn=turn.number, text=turn.words))
        self.settles_at = self._context.now + SETTLE_SECONDS
        if turn.closed_at is not None:
            self._count_late(turn)
            if is_first and turn.words:
                self._context.remember(self._dialogue.message(turn, turn.label()[0]))
        if turn.is_replying or turn.reading.safety is SafetyKind.CRISIS:
            self._check_safety()

    def settle(self) -> None:
        """Take the words so far as all there will be."""
        if self.settles_at:
            self.settles_at = None
            self._check_safety()

    def begin_reply(self) -> Turn | None:
        """The turn that the model is answering, or None if safety has just taken it over."""
        self._dialogue.advance()
        turn = self._dialogue.current or self._open_turn()
        if not turn.is_replying:
            if turn.is_overheard:
                self._claim_sound(turn)
            if turn.counts:
                self._helm.trusts_tool = self._context.setup.uses_tool and turn.reported is not None
        self.settle()
        return turn if turn is self._dialogue.current else None

    def answer_tool(self, call_id: str, label: Signal | SafetyKind) -> None:
        turn = self._just_answered() or self.begin_reply()
        is_in_time = turn is not None and not turn.is_replying and turn.closed_at is None
        result = load("coaching", self._context.state.language)["stay_silent"]
        if turn and turn.cue:
            result = self._helm.cue_text(turn.cue) if is_in_time else result
        elif turn and isinstance(label, SafetyKind):
            if label is not turn.safety:
                self._dialogue.put_safety_first(turn, label, SignalSource.TOOL)
        elif turn and isinstance(label, Signal):
            turn.reported = turn.reported or label
            if is_in_time:
                result = self._helm.tool_result(turn, turn.reported)
            elif turn.closed_at is None:
                turn.said_before_call = len(turn.reply.text)
            else:
                self._count_late(turn)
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
        """The turn that this piece belongs to, or None if it begins a new one."""
        turn, dialogue = self._newest, self._dialogue
        if turn is None:
            return None
        is_repeat = _letters(piece) == _letters(turn.words)
        if turn.closed_at is None:
            if turn is not dialogue.current and turn not in dialogue.waiting:
                return None
            has_moved_on = turn.is_replying or (turn.reported and not is_repeat)
            return None if has_moved_on and turn.words and self._has_new_sound else turn
        age = self._context.now - turn.closed_at
        if self._has_new_sound:
            # Only a transcript that is still missing, or still arriving, can be the old turn's.
            is_arriving = not turn.words or (self.settles_at and turn.safety is None)
            return turn if is_arriving and turn.had_sound and age < SETTLE_SECONDS else None
        return (
            turn if age < LATE_SECONDS and (turn.had_sound or not turn.words or is_repeat) else None
        )

    def _just_answered(self) -> Turn | None:
        """The turn that a tool call is too late for, if nothing has happened since it closed."""
        turn = self._dialogue.last
        if turn is None or turn.closed_at is None or not self._dialogue.is_idle:
            return None
        is_recent = self._context.now - turn.closed_at < LATE_SECONDS
        return turn if is_recent and not self._has_new_sound else None

    def _open_turn(self) -> Turn:
        self._dialogue.yield_to_speech()
        if self._newest and self._newest.words:
            self._previous_words = self._newest.words
        turn = self._newest = self._dialogue.new_turn()
        turn.is_overheard = True
        self._claim_sound(turn)
        self._dialogue.waiting.appendleft(turn)
        self._dialogue.advance()
        return turn

    def _claim_sound(self, turn: Turn) -> None:
        turn.had_sound = turn.had_sound or self._has_new_sound
        self._sound_until = -math.inf
        self._weigh(turn)

    def _weigh(self, turn: Turn) -> None:
        has_new_words = _letters(turn.words) not in ("", _letters(self._previous_words))
        turn.counts = turn.safety is None and (turn.had_sound or has_new_words)

    def _check_safety(self) -> None:
        turn = self._newest
        if turn and (kind := turn.reading.safety) and kind is not turn.safety:
            self._dialogue.put_safety_first(turn, kind, SignalSource.LABELLER)

    def _count_late(self, turn: Turn) -> None:
        context, (signal, source) = self._context, turn.label()
        if source and not turn.is_confirmed and not turn.reading.safety:
            turn.is_confirmed = True
            outcomes.confirm(context, turn.number, signal, source)
            ladder = context.state.ladder
            context.emit(Save(), ToneChanged(tone=ladder.tone, resist_count=ladder.count))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()
