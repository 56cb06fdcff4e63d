"""The trials as a table, as ratios against the targets, and as a plot."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.relay.relays import FIRSTSTEP, PIPECAT, SDK
from benchmarks.relay.trial import P99_LIMIT_MS, Trial, capacity

COMPARED_AT = (4, 10, 25)
_BUSY_MACHINE = 0.25


@dataclass
class Result:
    """All trials of one relay. The first has one session, and warms it up."""

    trials: list[Trial] = field(default_factory=list)

    def at(self, sessions: int) -> Trial | None:
        return next((trial for trial in self.trials if trial.sessions == sessions), None)

    def cpu_ms(self, sessions: int) -> float:
        """A relay that fills its core is not doing all the work, so it has no figure."""
        trial = self.at(sessions)
        return trial.cpu_ms if trial and not trial.is_saturated else math.nan

    @property
    def mb_per_session(self) -> float:
        """From the largest compared trial that built up no backlog."""
        steady = [n for n in COMPARED_AT if not math.isnan(self.cpu_ms(n))]
        if not (steady and (trial := self.at(steady[-1]))):
            return math.nan
        return (trial.resident_mb - self.trials[0].resident_mb) / (trial.sessions - 1)

    @property
    def limit(self) -> str:
        """What was in the way in the smallest trial above its capacity."""
        above = [trial for trial in self.trials if trial.sessions > capacity(self.trials)]
        if not above:
            return "not reached"
        trial = min(above, key=lambda trial: trial.sessions)
        if trial.other_cpu > _BUSY_MACHINE:
            return f"other programs, at {trial.sessions}"
        return f"{'relay' if trial.relay_cpu > trial.load_cpu else 'load'}, at {trial.sessions}"


def print_table(results: dict[str, Result]) -> None:
    sizes = " / ".join(map(str, COMPARED_AT))
    print(
        f"\n| Relay | CPU ms per second of audio, at {sizes} sessions "
        f"| Added ms, p50 (p99), at {sizes} | MB a session | Sessions a core | Limit |"
    )
    print("|---" * 6 + "|")
    for name, result in results.items():
        cpu = " / ".join(f"{result.cpu_ms(n):.1f}".replace("nan", "full") for n in COMPARED_AT)
        waits = " / ".join(_waits(result.at(n)) for n in COMPARED_AT)
        cells = (cpu, waits, f"{result.mb_per_session:.2f}", capacity(result.trials), result.limit)
        print("|", " | ".join(map(str, (name, *cells))), "|")


def _waits(trial: Trial | None) -> str:
    if trial is None or math.isinf(trial.p99_ms):
        return "falls behind"
    return f"{trial.p50_ms:.1f} ({trial.p99_ms:.1f})"


def print_targets(results: dict[str, Result]) -> None:
    ours, pipecat, sdk = results[FIRSTSTEP], results[PIPECAT], results[SDK]
    busiest = ours.at(25)
    at_most = {
        "CPU as a share of Pipecat's, 4 sessions": (ours.cpu_ms(4) / pipecat.cpu_ms(4), 1 / 5),
        "CPU as a share of the SDK relay's, 10 sessions": (ours.cpu_ms(10) / sdk.cpu_ms(10), 1 / 2),
        "MB a session": (ours.mb_per_session, 1),
        "Added ms at p99, 25 sessions": (busiest.p99_ms if busiest else math.nan, 25),
    }
    print()
    for name, (value, bound) in at_most.items():
        print(f"{name}: {value:.2f} (at most {bound:g}: {'met' if value <= bound else 'MISSED'})")
    times = capacity(ours.trials) / (capacity(pipecat.trials) or math.nan)
    verdict = "met" if times >= 8 else "MISSED"
    print(f"Sessions a core, as a multiple of Pipecat's: {times:.1f} (at least 8: {verdict})")
    if any(t.other_cpu > _BUSY_MACHINE for result in results.values() for t in result.trials):
        print("Other programs were busy, so latency and sessions a core are not to be trusted.")


def plot(results: dict[str, Result], path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator

    figure = Figure(figsize=(10, 4), layout="constrained")
    cpu, waits = figure.subplots(1, 2, sharex=True)
    for name, result in results.items():
        trials = sorted(result.trials[1:], key=lambda trial: trial.sessions)
        sessions, width = [trial.sessions for trial in trials], 3 if name == FIRSTSTEP else 1.25
        cpu.plot(sessions, list(map(result.cpu_ms, sessions)), "o-", label=name, linewidth=width)
        waits.plot(sessions, [min(t.p99_ms, 1000) for t in trials], "o-", linewidth=width)
    waits.axhline(P99_LIMIT_MS, color="grey", linestyle="--", linewidth=1)
    cpu.set_title("CPU per second of audio (ms)")
    waits.set_title("Added latency to first audio, p99 (ms, cut at 1,000)")
    for axes in (cpu, waits):
        axes.set(xscale="log", yscale="log", xlabel="Sessions on one core")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter("")
        axes.grid(alpha=0.25, which="both")
    cpu.legend()
    figure.savefig(path, dpi=110)
