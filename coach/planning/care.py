"""Safety comes before planning."""

from coach.files.references import with_names
from coach.labeller import TaskRisk, read, read_task
from coach.signals import SafetyKind


def risk_in(*texts: str | None) -> TaskRisk:
    """The gravest risk that any of the texts shows, as a turn or as a task."""
    plain = [with_names(text) for text in texts if text]
    risks = {read_task(text) for text in plain}
    if TaskRisk.CRISIS in risks or any(read(text).safety is SafetyKind.CRISIS for text in plain):
        return TaskRisk.CRISIS
    return TaskRisk.HARMFUL if TaskRisk.HARMFUL in risks else TaskRisk.NONE
