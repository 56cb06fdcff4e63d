"""Accuracy and speed of the built-in labeller.

python -m benchmarks.labeller turns tests/data/turns/*.jsonl --errors
python -m benchmarks.labeller psysuicide PATH/valid.json --half odd
python -m benchmarks.labeller clinc150 PATH/val.json
python -m benchmarks.labeller speed tests/data/turns/*.jsonl
"""

import argparse
import json
import statistics
import time
from collections import Counter
from pathlib import Path
from typing import Any

from coach.labeller import Reading, read, warm_up
from coach.signals import SafetyKind, Signal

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
HOSTILE = ("a", "no ", "i am really ", "i want to ", "ok, ", "?", "不想", "好,", "😭", "\ufdfa")


def load_turns(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]


def label(reading: Reading) -> str:
    """A safety state outranks the signal, so a turn is judged on one label."""
    return reading.safety or reading.signal


def share(part: int, whole: int) -> str:
    return f"{part}/{whole} ({part / whole:.1%})" if whole else "0/0"


def score_turns(path: Path, options: argparse.Namespace) -> None:
    rows = [(t["safety"] or t["signal"], label(read(t["text"])), t) for t in load_turns(path)]
    wrong = [(wanted, got, turn) for wanted, got, turn in rows if wanted != got]
    missed = sum(wanted == SafetyKind.CRISIS for wanted, _, _ in wrong)
    fragile = (Signal.RESIST_EMO, SafetyKind.UNWELL)
    pushed = sum(wanted in fragile and got == Signal.RESIST for wanted, got, _ in wrong)
    false = Counter(got for _, got, _ in wrong)
    print(
        f"{path.name}: right {share(len(rows) - len(wrong), len(rows))}, crises missed "
        f"{missed}/{sum(wanted == SafetyKind.CRISIS for wanted, _, _ in rows)}, "
        f"distress or illness read as refusal {pushed}, "
        f"false crises {false[SafetyKind.CRISIS]}, false stops {false[SafetyKind.STOP]}"
    )
    if options.errors:
        for wanted, got, turn in wrong:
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
    start = time.process_time()
    read(text)
    return (time.process_time() - start) * 1000


def measure_speed(paths: list[Path]) -> None:
    start = time.process_time()
    warm_up()
    print(f"warm-up {time.process_time() - start:.2f} s")
    times = [cpu_ms(turn["text"]) for path in paths for turn in load_turns(path)]
    cuts = statistics.quantiles(times, n=100)
    print(f"{len(times)} turns: median {cuts[49]:.2f} ms, 99th percentile {cuts[98]:.2f} ms")
    for unit in HOSTILE:
        short, long = (cpu_ms(unit * (size // len(unit))) for size in (4_000, 40_000))
        print(f"{unit!r:16} 4,000 characters {short:6.1f} ms, 40,000 {long:7.1f} ms")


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
