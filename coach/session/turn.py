"""One exchange: what the user said, or a cue, and the reply to it."""

from dataclasses import dataclass, field
from functools import lru_cache

from coach.files.references import with_names
from coach.labeller import Reading, read
from coach.markers import MarkerScanner, without_control_words
from coach.model import Cue
from coach.signals import SafetyKind, Signal, SignalSource


@dataclass(slots=True, eq=False)
class Turn:
    number: int
    words: str = ""
    client_id: str | None = None
    cue: Cue | None = None
    # A live model heard it first-hand, so it answers unasked and `words` may be incomplete.
    is_overheard: bool = False
    # The microphone gave evidence that the user spoke.
    had_sound: bool = False
    # False for a cue, and for a second reply to something already answered.
    counts: bool = True
    # How many copies of this `text` await an answer.
    copies: int = 1
    reply: MarkerScanner = field(default_factory=MarkerScanner)
    reported: Signal | None = None
    # How much of the reply had been said when a late tool call came.
    said_before_call: int | None = None
    is_replying: bool = False
    is_voiced: bool = False
    is_confirmed: bool = False
    safety: SafetyKind | None = None
    closed_at: float | None = None

    @property
    def reading(self) -> Reading:
        return read_words(self.words)

    def label(self) -> tuple[Signal, SignalSource | None]:
        """The model's own label wins. The labeller fills in only when it is confident."""
        if not self.counts:
            return Signal.NONE, None
        if self.reported:
            return self.reported, SignalSource.TOOL
        if self.reply.signal:
            return self.reply.signal, SignalSource.MARKER
        if self.reading.confident:
            return self.reading.signal, SignalSource.LABELLER
        return Signal.NONE, None


@lru_cache(maxsize=64)
def read_words(words: str) -> Reading:
    return read(without_control_words(with_names(words)))
