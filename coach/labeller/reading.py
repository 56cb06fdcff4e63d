"""One turn in, one reading out."""

from dataclasses import dataclass

from coach.labeller.lexicon import rule, table
from coach.labeller.normalise import normalise
from coach.labeller.safety import read_safety
from coach.labeller.signals import guess_signal, read_signal
from coach.signals import SafetyKind, Signal, Topic
from prompts import LANGUAGES


@dataclass(frozen=True)
class Reading:
    signal: Signal
    confident: bool
    """A rule matched. Otherwise the signal is a guess."""
    safety: SafetyKind | None = None
    urgent: bool = False
    """Danger signs, or self-harm under way: emergency care comes first."""
    topic: Topic | None = None


def read(text: str) -> Reading:
    """Label one user turn, in time linear in its length."""
    text = normalise(text)
    safety, urgent = read_safety(text)
    if safety:
        signal = Signal.RESIST_EMO if safety is SafetyKind.CRISIS else Signal.NONE
        return Reading(signal, confident=True, safety=safety, urgent=urgent)
    topic = next((topic for topic in Topic if rule(f"topic_{topic}").matches(text)), None)
    ruled = read_signal(text, asks=topic is not None)
    return Reading(ruled or guess_signal(text), confident=ruled is not None, topic=topic)


def warm_up() -> None:
    """Compile every pattern now, so that no turn has to wait for it."""
    normalise("sooo 好")
    for language in LANGUAGES:
        for name in table("rules", language):
            rule(name)
