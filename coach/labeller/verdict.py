"""Settles a turn's label between the rules, which are precise, and the weights, which are broad."""

from dataclasses import dataclass

from coach.labeller.features import features
from coach.labeller.lexicon import rule
from coach.labeller.safety import hints_at_crisis
from coach.labeller.signals import guess_signal, read_signal, read_topic
from coach.labeller.weights import Label, Weights, chances
from coach.signals import SafetyKind, Signal, Topic

_CRISIS_HINT = "@crisis_hint"
_SUBJECTS = {
    SafetyKind.CRISIS: {_CRISIS_HINT},
    SafetyKind.UNWELL: {"<body>", "<symptom>", "<illness>"},
    SafetyKind.STOP: {"<closing>", "<talk>"},
}

# The chance at which the weights raise a state that no rule saw. A false stop ends a session.
_RAISED_AT = {SafetyKind.CRISIS: 0.5, SafetyKind.UNWELL: 0.6, SafetyKind.STOP: 0.8}
# Chinese says 死 in so many harmless ways that it takes more to raise a crisis there.
_CHINESE_CRISIS_AT = 0.85
# Nothing is worse than answering a last goodbye by ending the session.
_LAST_GOODBYE_AT = 0.3
_CLAUSE_CRISIS_AT = 0.8
# Everyday words can add up by accident, so a turn that is off the subject has to be clearer.
_OFF_SUBJECT_AT = 0.9
_CONFIDENT_AT = 0.7
# The fitted turns are harder on the rules than everyday ones, so the rules are owed some trust.
_TRUST_IN_RULES = 4
# Being gentle with a plain refusal costs little; pushing someone who is hurting costs a lot.
_COST_OF_PUSHING = 3


@dataclass(frozen=True)
class Evidence:
    text: str
    words: set[str]
    ruled: Label
    is_firm: bool
    """A rule matched. Otherwise `ruled` is a guess from grammar."""
    topic: Topic | None = None

    @property
    def features(self) -> set[str]:
        """The rules' own answer is weighed too, so it takes strong words to overturn it."""
        return {*self.words, f"@{'rule' if self.is_firm else 'guess'} {self.ruled}"}


def gather(text: str, safety: SafetyKind | None) -> Evidence:
    """What is known of a normalised turn, given the state that the safety rules found in it."""
    if safety:
        return Evidence(text, _words(text), safety, is_firm=True)
    topic = read_topic(text)
    signal = read_signal(text, asks=topic is not None)
    return Evidence(text, _words(text), signal or guess_signal(text), signal is not None, topic)


def settle(evidence: Evidence, weights: Weights) -> tuple[Label, bool]:
    """The label, and whether it is confident. Weights can raise a safety state, never lift one."""
    chance = chances(evidence.features, weights)
    if _raises(SafetyKind.CRISIS, chance, evidence):
        return SafetyKind.CRISIS, True
    is_farewell = evidence.ruled is SafetyKind.STOP or _raises(SafetyKind.STOP, chance, evidence)
    if is_farewell and chances(evidence.words, weights)[SafetyKind.CRISIS] >= _LAST_GOODBYE_AT:
        return SafetyKind.CRISIS, True
    if isinstance(evidence.ruled, SafetyKind) or evidence.topic:
        return evidence.ruled, True
    for kind in (SafetyKind.UNWELL, SafetyKind.STOP):
        if _raises(kind, chance, evidence):
            return kind, True
    return _signal(chance, evidence.ruled if evidence.is_firm else None)


def sounds_like_crisis(clause: str, weights: Weights) -> bool:
    """By its words alone. Out of its context a clause has to be clearer than a whole turn."""
    words = _words(clause)
    return _CRISIS_HINT in words and chances(words, weights)[SafetyKind.CRISIS] >= _CLAUSE_CRISIS_AT


def _words(text: str) -> set[str]:
    """A denied feeling or a figurative ache counts as that, and not as the words it is made of."""
    cues = {_CRISIS_HINT} if hints_at_crisis(text) else set()
    for look_alikes in ("not_distress", "not_unwell"):
        if (rest := rule(look_alikes).blank(text)) != text:
            cues.add(f"@{look_alikes}")
            text = rest
    return features(text) | cues


def _raises(kind: SafetyKind, chance: dict[Label, float], evidence: Evidence) -> bool:
    is_chinese_crisis = kind is SafetyKind.CRISIS and not evidence.text.isascii()
    if chance[kind] < (_CHINESE_CRISIS_AT if is_chinese_crisis else _RAISED_AT[kind]):
        return False
    is_on_subject = not _SUBJECTS[kind].isdisjoint(evidence.words)
    if is_on_subject and kind is SafetyKind.CRISIS:
        # The hint was found outside the look-alikes, so one of those cannot hide it.
        return True
    is_clear = is_on_subject or chance[kind] >= _OFF_SUBJECT_AT
    return is_clear and not rule(f"not_{kind}").matches(evidence.text)


def _signal(chance: dict[Label, float], ruled: Signal | None) -> tuple[Signal, bool]:
    odds = {signal: chance[signal] for signal in Signal}
    # What fell short of a safety state still calls for gentleness.
    odds[Signal.RESIST_EMO] += chance[SafetyKind.CRISIS] + chance[SafetyKind.UNWELL]
    best = max(odds, key=lambda signal: odds[signal] * (_TRUST_IN_RULES if signal is ruled else 1))
    if ruled is Signal.RESIST_EMO and best is not Signal.ACTION:
        return ruled, True
    if best is Signal.RESIST and odds[Signal.RESIST_EMO] * _COST_OF_PUSHING > odds[best]:
        return Signal.RESIST_EMO, odds[Signal.RESIST_EMO] + odds[best] >= _CONFIDENT_AT
    # Words that nothing knows come out as no signal, so the weights alone cannot vouch for that.
    return best, best is ruled or (best is not Signal.NONE and odds[best] >= _CONFIDENT_AT)
