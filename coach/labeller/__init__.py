"""Reads a user's words by rule, with no model. English and Chinese always both apply."""

from coach.labeller.reading import Reading, read, warm_up
from coach.labeller.safety import TaskRisk, read_task

__all__ = ["Reading", "TaskRisk", "read", "read_task", "warm_up"]
