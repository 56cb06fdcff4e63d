"""Fits the labeller's weighted word list to the turns in tests/data/turns.

python -m benchmarks.labeller_fit write       rewrite prompts/*/lexicon_weights.toml
python -m benchmarks.labeller_fit validate    score each batch with weights fitted without it
"""

import argparse
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.labeller import TURNS, load_turns, summary
from coach.labeller.normalise import normalise
from coach.labeller.safety import read_safety
from coach.labeller.verdict import Evidence, gather, settle
from coach.labeller.weights import LABELS, WEIGHT_UNIT, WEIGHTS_FILE, Weights, damping
from prompts import LANGUAGES

ROOT = Path(__file__).parents[1]
# The rules were tuned on these and look perfect there, which would teach blind trust in them.
RULES_TUNED_ON = {"broad", *(f"batch-{number}" for number in range(1, 6))}
# Kept out of the fit, so that their scores stay honest.
HELD_OUT = {"batch-18", "batch-19", "unseen-everyday", "unseen-posts-en", "unseen-posts-zh"}

STEPS = 100
STEP_SIZE = 0.5
MOMENTUM = 0.8
SHRINKAGE = 0.4
SMALLEST_WEIGHT = 15
HEADER = """\
# Written by `python -m benchmarks.labeller_fit write`, from model-labelled turns. Do not edit.
# Under each label, what each feature adds to it. docs/labeller.md describes the notation.
"""


class Turn(NamedTuple):
    source: str
    label: str
    evidence: Evidence


def training_turns() -> list[Turn]:
    return [
        Turn(path.stem, turn["safety"] or turn["signal"], evidence_of(turn["text"]))
        for path in sorted(TURNS.glob("*.jsonl"))
        if path.stem not in HELD_OUT
        for turn in load_turns(path)
    ]


def evidence_of(text: str) -> Evidence:
    text = normalise(text)
    return gather(text, read_safety(text, text)[0])


def fit(turns: list[Turn]) -> Weights:
    """Multinomial logistic regression, by AdaGrad from zero, so a run can be repeated exactly."""
    # Every turn also appears without the rules' answer, so that the words learn to stand alone.
    examples = [(turn.evidence.words, turn.label) for turn in turns]
    examples += [(t.evidence.features, t.label) for t in turns if t.source not in RULES_TUNED_ON]
    names = sorted({name for features, _ in examples for name in features})
    index = {name: column for column, name in enumerate(names)}
    cells = [
        (row, index[name]) for row, (found, _) in enumerate(examples) for name in sorted(found)
    ]
    rows, columns = np.array(cells).T.copy()
    scale = np.array([damping(len(features)) for features, _ in examples])
    wanted = np.array([[label == given for _, given in examples] for label in LABELS])
    penalty = SHRINKAGE * np.array([_distrust(name) for name in names])

    weights, velocity, squares = np.zeros((3, len(LABELS), len(names)))
    for _ in range(STEPS):
        sums = np.array([np.bincount(rows, row[columns]) for row in weights]) * scale
        odds = np.exp(sums - sums.max(axis=0))
        errors = (odds / odds.sum(axis=0) - wanted) * scale
        slope = np.array([np.bincount(columns, row[rows]) for row in errors]) + penalty * weights
        velocity = MOMENTUM * velocity + (1 - MOMENTUM) * slope
        squares += slope**2
        weights -= STEP_SIZE * velocity / (np.sqrt(squares) + 1e-8)
    return _rounded(names, weights)


def _distrust(feature: str) -> float:
    """Themes and rules stand for many turns, and pairs of themes are often together by chance."""
    if "+" in feature:
        return 4
    return 0.25 if feature[0] in "<@" else 1


def _rounded(names: list[str], weights: np.ndarray) -> Weights:
    # Only differences between labels matter. Taking off the median leaves most weights near zero.
    units = np.rint((weights - np.median(weights, axis=0)) / WEIGHT_UNIT).astype(int)
    kept: Weights = {}
    for row, column in np.argwhere(abs(units) >= SMALLEST_WEIGHT):
        kept.setdefault(names[column], {})[LABELS[row]] = int(units[row, column])
    return kept


def write(weights: Weights) -> None:
    for language in LANGUAGES:
        own = {name: row for name, row in weights.items() if name.isascii() == (language == "en")}
        lines = [HEADER]
        for label in LABELS:
            ranked = sorted((-row[label], name) for name, row in own.items() if label in row)
            entries = (f"{json.dumps(name, ensure_ascii=False)} = {-less}" for less, name in ranked)
            lines += [f"[{label}]", *entries, ""]
        path = ROOT / "prompts" / language / f"{WEIGHTS_FILE}.toml"
        path.write_text("\n".join(lines), encoding="utf-8")


def validate(turns: list[Turn]) -> None:
    batches = {t.source for t in turns if t.source.startswith("batch")} - RULES_TUNED_ON
    for batch in sorted(batches):
        weights = fit([turn for turn in turns if turn.source != batch])
        pairs = [(t.label, settle(t.evidence, weights)[0]) for t in turns if t.source == batch]
        print(f"{batch}: {summary(pairs)}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("action", choices=["write", "validate"])
    if parser.parse_args().action == "write":
        write(fit(training_turns()))
    else:
        validate(training_turns())


if __name__ == "__main__":
    main()
