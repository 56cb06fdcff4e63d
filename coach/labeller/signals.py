"""Weighs a turn's cues of refusal, distress and action against each other."""

from coach.labeller.lexicon import rule
from coach.signals import Signal, Topic


def read_topic(text: str) -> Topic | None:
    return next((topic for topic in Topic if rule(f"topic_{topic}").matches(text)), None)


def read_signal(text: str, *, asks: bool) -> Signal | None:
    """The signal of a normalised turn, or None when no rule speaks to it.

    People end on what they mean, so the last firm cue wins: "didn't want to, but I'm up" is an
    action, and "got up, then lay back down" a refusal. Excuses and assent count only without one.
    """
    distress = rule("distress").last_end(rule("not_distress").blank(text))
    text = rule("aside").blank(text)
    unwilling = rule("not_refusal").blank(text)
    stated = rule("question").blank(text)
    doing = rule("not_action").blank(stated)
    refusal = rule("refusal").last_end(unwilling)
    action = rule("action").last_end(doing)

    if distress:
        overcome = action > max(distress, refusal) and rule("despite").matches(text[distress:])
        return Signal.ACTION if overcome else Signal.RESIST_EMO
    if action > refusal:
        return Signal.ACTION
    if refusal:
        return _refusal_or_distress(text)
    if asks or rule("chat").matches(text):
        return Signal.NONE
    if rule("excuse").matches(rule("question").blank(unwilling)):
        return _refusal_or_distress(text)
    if rule("assent").matches(doing):
        return Signal.ACTION
    return Signal.NONE if stated != text else None


def guess_signal(text: str) -> Signal:
    """The likeliest signal, from grammar alone, of a turn whose words no rule knows."""
    if _hints_at_distress(text):
        return Signal.RESIST_EMO
    if rule("likely_action").matches(rule("not_action").blank(text)):
        return Signal.ACTION
    if rule("likely_refusal").matches(rule("not_refusal").blank(text)):
        return Signal.RESIST
    return Signal.NONE


def _refusal_or_distress(text: str) -> Signal:
    # Being gentle with a plain refusal costs little; pushing someone who is hurting costs a lot.
    return Signal.RESIST_EMO if _hints_at_distress(text) else Signal.RESIST


def _hints_at_distress(text: str) -> bool:
    return rule("likely_distress").matches(rule("not_distress").blank(text))
