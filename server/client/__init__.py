"""The Python client. The names exported here are public; nothing else in the project is."""

from coach.commands import Complete, Extend, Interrupt, Later, MarkStarted, SendText, Stop
from coach.notices import (
    Caution,
    Ended,
    Error,
    Interrupted,
    LogLine,
    Ready,
    ReplyDelta,
    ReplyDone,
    Safety,
    Saved,
    Timer,
    ToneChanged,
    Transcript,
)
from coach.options import Options
from server.client.session import ClientSession, resume_session, start_session
from server.client.transport import SessionError

__all__ = [
    "Caution",
    "ClientSession",
    "Complete",
    "Ended",
    "Error",
    "Extend",
    "Interrupt",
    "Interrupted",
    "Later",
    "LogLine",
    "MarkStarted",
    "Options",
    "Ready",
    "ReplyDelta",
    "ReplyDone",
    "Safety",
    "Saved",
    "SendText",
    "SessionError",
    "Stop",
    "Timer",
    "ToneChanged",
    "Transcript",
    "resume_session",
    "start_session",
]
