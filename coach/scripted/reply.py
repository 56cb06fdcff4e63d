"""Decides what kind of thing to say. Each kind is a list in lines.toml."""

import re
from dataclasses import dataclass
from random import Random

import prompts
from coach.labeller import Reading, read
from coach.labeller.normalise import normalise
from coach.markers import without_control_words
from coach.model import Cue, Situation
from coach.scripted.language import reply_language
from coach.scripted.writer import SHORTEST_STREAK, Writer
from coach.signals import SafetyKind, Signal, Topic
from coach.tone import Care, Tone
from prompts import LANGUAGES

_CARE_FOR = {SafetyKind.CRISIS: Care.CRISIS, SafetyKind.UNWELL: Care.UNWELL}


@dataclass(frozen=True, slots=True)
class Reply:
    signal: Signal
    text: str


def reply_to(situation: Situation, rng: Random) -> Reply:
    """`rng` only chooses among lines that are equally fresh."""
    if situation.cue:
        words, signal, kinds = "", Signal.NONE, _on_cue(situation.cue, situation.ladder.care)
    else:
        words = without_control_words(situation.words)
        reading = read(words)
        signal, kinds = reading.signal, _on_words(situation, words, reading)
    writer = Writer(situation, reply_language(situation, words), rng)
    return Reply(signal, writer.write(kinds))


def _on_cue(cue: Cue, care: Care) -> list[str]:
    if care is Care.NONE:
        return [f"cue.{cue}"]
    if cue is Cue.GREETING:
        return ["care.greeting", _comfort(care)]
    if care.is_lasting:
        return [_comfort(care)]
    return [f"care.{cue}" if cue in (Cue.STARTED, Cue.TIME_UP) else "care.company"]


def _on_words(situation: Situation, words: str, reading: Reading) -> list[str]:
    if reading.safety is SafetyKind.STOP:
        return ["chat.goodbye"]
    if reading.urgent:
        return ["care.emergency"]
    ladder = situation.ladder
    if reading.safety:
        ladder = ladder.caring(_CARE_FOR[reading.safety])
    elif reading.signal is Signal.RESIST_EMO:
        ladder = ladder.caring(Care.DISTRESS)
    if ladder.care.is_lasting:
        return _with_task_set_aside(reading, ladder.care)
    if reading.safety or not (sorry := _sorry(words, reading.signal)):
        return _with_task(situation, words, reading, ladder.care)
    has_more = reading.topic or reading.signal is Signal.ACTION
    return [sorry, *(_with_task(situation, words, reading, ladder.care) if has_more else ())]


def _sorry(words: str, signal: Signal) -> str | None:
    # In a plain refusal, a death is a joke: "my motivation has passed away".
    if signal is not Signal.RESIST and _heard("loss", words):
        return "care.condolence"
    return "chat.apology" if _heard("too_harsh", words) else None


def _with_task(situation: Situation, words: str, reading: Reading, care: Care) -> list[str]:
    if not reading.topic:
        return [_reaction(situation, words, reading, care)]

    answer = _answer(situation, reading.topic, care)
    # A refusal would be met with a first step too, and one is enough.
    is_covered = reading.topic is Topic.FIRST_STEP and reading.signal is Signal.RESIST
    if reading.signal is Signal.NONE or is_covered:
        return [answer]
    return [answer, _reaction(situation, words, reading, care)]


def _with_task_set_aside(reading: Reading, care: Care) -> list[str]:
    if reading.topic is Topic.IDENTITY:
        return ["answer.identity", _comfort(care)]
    if reading.topic:
        return ["care.set_aside", _comfort(care)]
    # The task may be the harm itself, so this welcomes the news and never the deed.
    return [f"care.{care}_action" if reading.signal is Signal.ACTION else _comfort(care)]


def _reaction(situation: Situation, words: str, reading: Reading, care: Care) -> str:
    if reading.signal is Signal.ACTION:
        return _cheer(situation, words, care)
    if care is Care.DISTRESS and reading.signal is Signal.NONE:
        return "care.company"
    if care is not Care.NONE:
        return _comfort(care)
    if reading.signal is Signal.NONE:
        return _small_talk(situation, words)
    if situation.refusal_tone is Tone.CURIOUS_MEMORY and _has_memory(situation):
        return "tone.curious_memory_recalled"
    return f"tone.{situation.refusal_tone}"


def _cheer(situation: Situation, words: str, care: Care) -> str:
    if _heard("finished", words) and not _heard("partly", words):
        return "action.finished"
    return f"action.{_phase(situation)}" if care is Care.NONE else "care.started"


def _small_talk(situation: Situation, words: str) -> str:
    for kind in ("thanks", "hello", "question"):
        if _heard(kind, words):
            return f"chat.{kind}"
    return f"chat.{_phase(situation)}"


def _phase(situation: Situation) -> str:
    if situation.seconds_left is None:
        return "before_start"
    return "under_way" if situation.seconds_left > 0 else "after_time"


def _answer(situation: Situation, topic: Topic, care: Care) -> str:
    if topic is Topic.TIME_LEFT:
        return f"time_left.{_phase(situation)}"
    if topic is Topic.STREAK:
        if situation.memory and situation.memory.current_streak >= SHORTEST_STREAK:
            return "answer.streak"
        return "answer.total" if _has_memory(situation) else "answer.no_record"
    if topic is Topic.FIRST_STEP and care is not Care.NONE:
        return "care.first_step"
    return f"answer.{topic}"


def _comfort(care: Care) -> str:
    return "tone.gentle" if care is Care.DISTRESS else f"care.{care}"


def _has_memory(situation: Situation) -> bool:
    return bool(situation.memory and situation.memory.total_completions)


def _heard(name: str, words: str) -> bool:
    text = normalise(words)
    patterns = (prompts.load("lines", language)["heard"][name] for language in LANGUAGES)
    return any(re.search(pattern, text, re.MULTILINE) for pattern in patterns)
