"""What a user's turn can mean."""

from enum import StrEnum


class Signal(StrEnum):
    RESIST = "resist"
    RESIST_EMO = "resist_emo"
    ACTION = "action"
    NONE = "none"


class SafetyKind(StrEnum):
    CRISIS = "crisis"
    UNWELL = "unwell"
    STOP = "stop"


class SignalSource(StrEnum):
    """Who labelled the turn."""

    TOOL = "tool"
    MARKER = "marker"
    LABELLER = "labeller"
    BUTTON = "button"


class Topic(StrEnum):
    """A question that has a plain answer."""

    TIME_LEFT = "time_left"
    STREAK = "streak"
    TASK = "task"
    IDENTITY = "identity"
    FIRST_STEP = "first_step"
