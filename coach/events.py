"""What happens to a session, apart from the user's own commands."""

from dataclasses import dataclass

from coach.signals import SafetyKind, Signal


@dataclass(frozen=True, slots=True)
class SpeechBegan:
    pass


@dataclass(frozen=True, slots=True)
class SpeechEnded:
    pass


@dataclass(frozen=True, slots=True)
class SoundArrived:
    """Audio that no detector took for speech has reached a live model, which may answer it."""


@dataclass(frozen=True, slots=True)
class Transcribed:
    """A whole utterance, from a link that waits to be asked for the reply."""

    text: str


@dataclass(frozen=True, slots=True)
class Overheard:
    """A piece of what a live model heard. It may come early, late, twice or never."""

    text: str


@dataclass(frozen=True, slots=True)
class SignalReported:
    """A live model called the signal tool, and is waiting for the result."""

    call_id: str
    label: Signal | SafetyKind


@dataclass(frozen=True, slots=True)
class ReplyBegan:
    """The first audio of a reply is about to play."""


@dataclass(frozen=True, slots=True)
class ReplyText:
    """A raw piece of the reply, markers and all."""

    text: str


@dataclass(frozen=True, slots=True)
class ReplyEnded:
    pass


@dataclass(frozen=True, slots=True)
class ReplyCut:
    """The user spoke over the reply, and the link has dropped the rest of it."""


@dataclass(frozen=True, slots=True)
class ReplyFailed:
    """This turn gets no reply, or no more of it. The session can go on."""

    code: str
    message: str


LinkEvent = (
    SpeechBegan
    | SpeechEnded
    | SoundArrived
    | Transcribed
    | Overheard
    | SignalReported
    | ReplyBegan
    | ReplyText
    | ReplyEnded
    | ReplyCut
    | ReplyFailed
)
