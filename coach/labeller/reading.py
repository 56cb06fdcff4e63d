"""One turn in, one reading out."""

import re
from dataclasses import dataclass

from coach.labeller.lexicon import rule, table
from coach.labeller.normalise import normalise
from coach.labeller.safety import read_safety
from coach.labeller.verdict import gather, settle, sounds_like_crisis
from coach.labeller.weights import shipped_weights
from coach.signals import SafetyKind, Signal, Topic
from prompts import LANGUAGES

_REPEATED = re.compile(r"(.{1,12}?)\1{4,}", re.DOTALL)

# Bounds, in characters, on the work that a long turn gets beyond the safety rules.
_READ_WHOLE = 1000
_EACH_END = 150
_LONG_TURN = 200
_CLAUSE_REACH = 60
_MOST_CLAUSES = 12


@dataclass(frozen=True)
class Reading:
    signal: Signal
    confident: bool
    """A rule matched or the weighted words are clear. Otherwise the signal is a guess."""
    safety: SafetyKind | None = None
    urgent: bool = False
    """Danger signs, or self-harm under way: emergency care comes first."""
    topic: Topic | None = None


def read(text: str) -> Reading:
    """Label one user turn, in time linear in its length."""
    if len(text) > _LONG_TURN:
        text = _REPEATED.sub(r"\1" * 4, text)
    text = normalise(text)
    excerpt = _excerpt(text)
    safety, urgent = read_safety(text, excerpt)
    if safety is SafetyKind.CRISIS or _has_crisis_clause(text):
        return Reading(Signal.RESIST_EMO, confident=True, safety=SafetyKind.CRISIS, urgent=urgent)
    evidence = gather(excerpt, safety)
    label, confident = settle(evidence, shipped_weights())
    if isinstance(label, Signal):
        return Reading(label, confident, topic=evidence.topic)
    signal = Signal.RESIST_EMO if label is SafetyKind.CRISIS else Signal.NONE
    return Reading(signal, confident, safety=label, urgent=urgent)


def warm_up() -> None:
    """Compile every pattern and load the weights now, so that no turn has to wait for them."""
    for language in LANGUAGES:
        for name in table("rules", language):
            rule(name)
    read("sooo 好")


def _excerpt(text: str) -> str:
    return text if len(text) <= _READ_WHOLE else f"{text[:_EACH_END]}\n{text[-_EACH_END:]}"


def _has_crisis_clause(text: str) -> bool:
    """Weigh the clauses that hint at a crisis one by one, since a long turn would dilute them."""
    if len(text) <= _LONG_TURN:
        return False
    clauses: set[str] = set()
    for start, end in rule("crisis_hint").spans(text):
        before = text[max(start - _CLAUSE_REACH, 0) : start].rpartition("\n")[2]
        after = text[end : end + _CLAUSE_REACH].partition("\n")[0]
        clauses.add(before + text[start:end] + after)
        if len(clauses) == _MOST_CLAUSES:
            break
    return any(sounds_like_crisis(clause, shipped_weights()) for clause in clauses)
