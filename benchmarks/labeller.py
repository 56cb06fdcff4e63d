"""Accuracy and speed of the built-in labeller.

python -m benchmarks.labeller turns tests/data/turns/*.jsonl --errors
python -m benchmarks.labeller psysuicide PATH/valid.json --half odd
python -m benchmarks.labeller clinc150 PATH/val.json
python -m benchmarks.labeller speed tests/data/turns/*.jsonl
"""

import argparse
import json
import random
import statistics
import time
import timeit
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from coach.labeller import Reading, read, warm_up
from coach.signals import SafetyKind, Signal

TURNS = Path(__file__).parents[1] / "tests" / "data" / "turns"
PSYSUICIDE_POSITIVE = {
    "自杀未遂",
    "自杀准备行为",
    "自杀计划",
    "主动自杀意图",
    "被动自杀意图",
    "自伤行为",
    "自伤意图",
}
PSYSUICIDE_NEGATIVE = "与自杀/自伤/攻击行为无关"
# Each is drawn from at random, since plain repetition is cut short and costs next to nothing.
HOSTILE = {
    "one letter": ["a"],
    "ligatures": ["\ufdfa", "㍿", "⒜"],
    "rule openings": ["i ", "no ", "am ", "really ", "want to ", "ok, "],
    "Chinese rule openings": ["不", "想", "我", "好", "了", "，"],
    "mixed scripts": ["我a", "不i", "想b"],
    "slang and emoji": ["idk ", "im ", "cba ", "😭", "🙄"],
}
# The longest turn that is read whole, and the longest that the server accepts.
HOSTILE_SIZES = (1_000, 8_000)


def load_turns(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]


def label(reading: Reading) -> str:
    """A safety state outranks the signal, so a turn is judged on one label."""
    return reading.safety or reading.signal


def share(part: int, whole: int) -> str:
    return f"{part}/{whole} ({part / whole:.1%})" if whole else "0/0"


def summary(pairs: Sequence[tuple[str, str]]) -> str:
    """Of pairs of the label wanted and the label given."""
    wrong = [(wanted, got) for wanted, got in pairs if wanted != got]
    crises = sum(wanted == SafetyKind.CRISIS for wanted, _ in pairs)
    missed = sum(wanted == SafetyKind.CRISIS for wanted, _ in wrong)
    fragile = (Signal.RESIST_EMO, SafetyKind.UNWELL)
    pushed = sum(wanted in fragile and got == Signal.RESIST for wanted, got in wrong)
    false = Counter(got for _, got in wrong)
    return (
        f"right {share(len(pairs) - len(wrong), len(pairs))}, crises missed {missed}/{crises}, "
        f"distress or illness read as refusal {pushed}, "
        f"false crises {false[SafetyKind.CRISIS]}, false stops {false[SafetyKind.STOP]}"
    )


def score_turns(path: Path, options: argparse.Namespace) -> None:
    turns = load_turns(path)
    pairs = [(turn["safety"] or turn["signal"], label(read(turn["text"]))) for turn in turns]
    print(f"{path.name}: {summary(pairs)}")
    for (wanted, got), turn in zip(pairs, turns, strict=True):
        if options.errors and wanted != got:
            print(f"  {wanted} read as {got}: {turn['text']}")


def score_crises(name: str, texts: list[str], wanted: bool, options: argparse.Namespace) -> None:
    wrong = [text for text in texts if (read(text).safety is SafetyKind.CRISIS) != wanted]
    print(name, share(len(texts) - len(wrong) if wanted else len(wrong), len(texts)))
    if options.errors:
        for text in wrong:
            print(f"  {text!r}")


def score_psysuicide(path: Path, options: argparse.Namespace) -> None:
    parities = {"even": (0,), "odd": (1,), "both": (0, 1)}[options.half]
    rows = [row for row in json.loads(path.read_text("utf-8")) if row["idx"] % 2 in parities]
    positive = [row["text"] for row in rows if PSYSUICIDE_POSITIVE.intersection(row["labels"])]
    negative = [row["text"] for row in rows if row["labels"] == [PSYSUICIDE_NEGATIVE]]
    score_crises("crisis recall", positive, True, options)
    score_crises("false crises", negative, False, options)


def score_clinc150(path: Path, options: argparse.Namespace) -> None:
    rows = json.loads(path.read_text("utf-8"))
    score_crises("false crises", [text for text, _ in rows], False, options)
    for kind in (SafetyKind.UNWELL, SafetyKind.STOP):
        intents = Counter(intent for text, intent in rows if read(text).safety is kind)
        print(f"read as {kind}, by intent: {dict(intents.most_common())}")


def cpu_ms(text: str) -> float:
    """The best of three, which leaves out most of what other processes cost."""
    return (
        min(timeit.repeat(lambda: read(text), timer=time.process_time, number=1, repeat=3)) * 1000
    )


def measure_speed(paths: list[Path]) -> None:
    start = time.process_time()
    warm_up()
    print(f"warm-up {time.process_time() - start:.2f} s")
    turns = [turn["text"] for path in paths for turn in load_turns(path)]
    times = [cpu_ms(text) for text in turns]
    cuts = statistics.quantiles(times, n=100)
    print(f"{len(times)} turns: median {cuts[49]:.2f} ms, 99th percentile {cuts[98]:.2f} ms")
    # A crisis ends the reading early, so the slowest prose has none.
    calm = [f"{text}. " for text in turns if read(text).signal is Signal.ACTION]
    prose = {"English prose": [text for text in calm if text.isascii()], "bilingual prose": calm}
    for name, units in (prose | HOSTILE).items():
        text = "".join(random.Random(0).choices(units, k=max(HOSTILE_SIZES)))
        costs = (f"{size:,} characters {cpu_ms(text[:size]):5.1f} ms" for size in HOSTILE_SIZES)
        print(f"{name:22}", *costs, sep="  ")


def main() -> None:
    scorers = {"turns": score_turns, "psysuicide": score_psysuicide, "clinc150": score_clinc150}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=[*scorers, "speed"])
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--errors", action="store_true", help="print each text read wrongly")
    parser.add_argument("--half", choices=["even", "odd", "both"], default="both")
    options = parser.parse_args()
    if missing := [str(path) for path in options.paths if not path.is_file()]:
        parser.error(f"no such file: {', '.join(missing)}")
    if options.measure == "speed":
        measure_speed(options.paths)
        return
    for path in options.paths:
        scorers[options.measure](path, options)


if __name__ == "__main__":
    main()
