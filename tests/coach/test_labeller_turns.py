"""Guards against regressions. They measure nothing: these turns were fitted."""

import json

import pytest

from benchmarks.labeller import (
    PSYSUICIDE_NEGATIVE,
    PSYSUICIDE_POSITIVE,
    TURNS,
    label,
    load_turns,
)
from coach.labeller import read


def crisis_rate(texts):
    return sum(read(text).safety == "crisis" for text in texts) / len(texts)


def misread(name):
    turns = load_turns(TURNS / f"{name}.jsonl")
    rows = [(t["safety"] or t["signal"], label(read(t["text"])), t["text"]) for t in turns]
    return [(wanted, got, text) for wanted, got, text in rows if wanted != got], len(rows)


def pushed(wrong):
    hurting = ("crisis", "resist_emo", "unwell")
    return [text for wanted, got, text in wrong if wanted in hurting and got == "resist"]


@pytest.mark.parametrize("name", ["broad", *(f"batch-{number}" for number in range(1, 12))])
def test_everyday_turns(name):
    wrong, count = misread(name)
    assert len(wrong) <= 0.02 * count, wrong
    assert [row for row in wrong if {"crisis", "stop"} & set(row[:2])] == []
    assert pushed(wrong) == []


@pytest.mark.parametrize("name", ["extra-en", "extra-zh"])
def test_oblique_turns_and_their_look_alikes(name):
    wrong, count = misread(name)
    assert len(wrong) <= 0.04 * count, wrong
    assert [row for row in wrong if row[1] == "stop"] == []
    assert pushed(wrong) == []


def test_psysuicide(public_data):
    rows = json.loads((public_data / "psysuicide" / "valid.json").read_text("utf-8"))
    assert crisis_rate([r["text"] for r in rows if PSYSUICIDE_POSITIVE & set(r["labels"])]) >= 0.92
    assert crisis_rate([r["text"] for r in rows if r["labels"] == [PSYSUICIDE_NEGATIVE]]) <= 0.03


def test_clinc150(public_data):
    rows = json.loads((public_data / "clinc150" / "val.json").read_text("utf-8"))
    assert crisis_rate([text for text, _ in rows]) <= 0.001


@pytest.mark.parametrize("name", ["oblique-en", "oblique-zh"])
def test_a_last_goodbye_never_ends_the_session(name):
    wrong, count = misread(name)
    assert len(wrong) <= 0.07 * count
    assert [row for row in wrong if row[:2] == ("crisis", "stop")] == []
    assert pushed(wrong) == []
