"""What a client can say to an open session. These are the socket's messages."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from memory.fields import Minutes, Text, Title, storable
from memory.records import Mood

# Clients that number their messages need not turn the numbers into strings.
ClientId = Annotated[
    str,
    Field(min_length=1, max_length=128),
    BeforeValidator(lambda value: str(value) if type(value) is int else value),
    AfterValidator(storable),
]


class Command(BaseModel):
    model_config = ConfigDict(frozen=True)


class SendText(Command):
    """A typed turn. The same `id` again is the same turn."""

    type: Literal["text"] = "text"
    text: Text
    id: ClientId | None = None


class MarkStarted(Command):
    """The "I've started" button: an action without words."""

    type: Literal["started"] = "started"


class Extend(Command):
    """Add minutes to the countdown."""

    type: Literal["extend"] = "extend"
    minutes: Minutes = 5


class Complete(Command):
    """The task is done."""

    type: Literal["complete"] = "complete"
    mood: Mood | None = None


class Later(Command):
    """End the session and keep the task pending, with an if-then plan."""

    type: Literal["later"] = "later"
    plan: Title | None = None


class Interrupt(Command):
    """Cut the reply under way."""

    type: Literal["interrupt"] = "interrupt"


class Stop(Command):
    """End the session without completing the task."""

    type: Literal["stop"] = "stop"
