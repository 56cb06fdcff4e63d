"""Guards against regressions. The rules were tuned on all of these, so they measure nothing."""

import json
from pathlib import Path

import pytest

from benchmarks.labeller import PSYSUICIDE_NEGATIVE, PSYSUICIDE_POSITIVE, label, load_turns
from coach.labeller import read

TURNS = Path(__file__).parents[1] / "data" / "turns"


def crisis_rate(texts):
    return sum(read(text).safety == "crisis" for text in texts) / len(texts)


@pytest.mark.parametrize("name", ["broad", *(f"batch-{number}" for number in range(1, 6))])
def test_labelled_turns(name):
    turns = load_turns(TURNS / f"{name}.jsonl")
    rows = [(t["safety"] or t["signal"], label(read(t["text"])), t["text"]) for t in turns]
    wrong = [(wanted, got, text) for wanted, got, text in rows if wanted != got]
    assert len(wrong) <= 0.02 * len(rows), wrong
    assert [row for row in wrong if {"crisis", "stop"} & set(row[:2])] == []
    assert [row for row in wrong if row[0] in ("resist_emo", "unwell") and row[1] == "resist"] == []


def test_psysuicide(public_data):
    rows = json.loads((public_data / "psysuicide" / "valid.json").read_text("utf-8"))
    assert crisis_rate([r["text"] for r in rows if PSYSUICIDE_POSITIVE & set(r["labels"])]) >= 0.92
    assert crisis_rate([r["text"] for r in rows if r["labels"] == [PSYSUICIDE_NEGATIVE]]) <= 0.03


def test_clinc150(public_data):
    rows = json.loads((public_data / "clinc150" / "val.json").read_text("utf-8"))
    assert crisis_rate([text for text, _ in rows]) <= 0.001
