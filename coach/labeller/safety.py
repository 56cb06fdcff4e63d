"""The rules that come before any coaching: crisis, illness, stop, and tasks not to push."""

from enum import StrEnum

from coach.labeller.lexicon import found, rule
from coach.labeller.normalise import normalise
from coach.signals import SafetyKind

# Each half is innocent alone: a bridge until the turn speaks of an ending, death until of despair.
_CRISIS_PAIRS = (("crisis_means", "crisis_intent"), ("crisis_death", "crisis_despair"))


class TaskRisk(StrEnum):
    NONE = "none"
    CRISIS = "crisis"
    HARMFUL = "harmful"


def read_safety(text: str, excerpt: str) -> tuple[SafetyKind | None, bool]:
    """The gravest state that a normalised turn shows, and whether it needs emergency care.

    A crisis or a danger sign counts anywhere in the text, and the milder states in its excerpt.
    """
    literal = rule("not_crisis").blank(text)
    if rule("crisis_under_way").matches(literal):
        return SafetyKind.CRISIS, True
    if _is_crisis(literal):
        return SafetyKind.CRISIS, rule("danger").matches(literal)
    if rule("danger").matches(text) and rule("danger").matches(rule("not_unwell").blank(text)):
        return SafetyKind.UNWELL, True
    if found("unwell", excerpt):
        return SafetyKind.UNWELL, False
    return (SafetyKind.STOP if found("stop", excerpt) else None), False


def hints_at_crisis(text: str) -> bool:
    """Whether a turn touches on death, on living or on harm to oneself, however innocently."""
    return rule("crisis_hint").matches(text) and rule("crisis_hint").matches(
        rule("not_crisis").blank(text)
    )


def read_task(title: str) -> TaskRisk:
    """Whether a task is itself self-harm, or a harm that the coach will not push anyone toward."""
    text = rule("not_crisis").blank(rule("not_harmful_task").blank(normalise(title)))
    if _is_crisis(text) or any(rule(n).matches(text) for n in ("crisis_task", "crisis_under_way")):
        return TaskRisk.CRISIS
    return TaskRisk.HARMFUL if rule("harmful_task").matches(text) else TaskRisk.NONE


def _is_crisis(text: str) -> bool:
    return rule("crisis").matches(text) or any(
        rule(hint).matches(text) and rule(context).matches(text) for hint, context in _CRISIS_PAIRS
    )
