"""What a session wants done. A notice is an effect too: it goes to the client."""

from dataclasses import dataclass

from coach.model import Prompt
from coach.notices import Notice
from memory.records import Message, Start, Task


@dataclass(frozen=True, slots=True)
class Ask:
    prompt: Prompt


@dataclass(frozen=True, slots=True)
class Steer:
    instruction: str


@dataclass(frozen=True, slots=True)
class AnswerTool:
    call_id: str
    result: str


@dataclass(frozen=True, slots=True)
class CutReply:
    pass


@dataclass(frozen=True, slots=True)
class Save:
    """Store the session's state, and these rows with it."""

    task: Task | None = None
    messages: tuple[Message, ...] = ()
    starts: tuple[Start, ...] = ()


Effect = Notice | Ask | Steer | AnswerTool | CutReply | Save
