"""CPU, added latency, memory and sessions per core of four relays. Linux only.

python -m benchmarks.relay [--plot docs/images/relay.png]
python -m benchmarks.relay --relays Firststep Floor --sessions 25     # while tuning
"""

import argparse
import gc
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

from benchmarks.relay import report
from benchmarks.relay.model import LeanLive
from benchmarks.relay.relays import NAMES, running, split_cores
from benchmarks.relay.report import COMPARED_AT, Result
from benchmarks.relay.trial import run_trial, search
from server.hosting import run
from tests.support.gemini import simulated_gemini

_WARM_UP_SECONDS = 2
_SEARCH_SECONDS = 6


async def measure(names: list[str], sizes: list[int] | None, seconds: float) -> dict[str, Result]:
    core, results = split_cores(), {name: Result() for name in names}
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        gemini = await stack.enter_async_context(simulated_gemini(folder, live=LeanLive()))
        relays = [await stack.enter_async_context(running(n, core, gemini.env)) for n in names]
        # A long collection here would be counted as the relay's latency.
        gc.freeze()
        for relay in relays:
            results[relay.name].trials.append(await run_trial(relay, 1, _WARM_UP_SECONDS))
        # Trials that are compared run back to back, as a machine's speed drifts.
        for sessions in sizes or COMPARED_AT:
            for relay in relays:
                trials = results[relay.name].trials
                if not trials[-1].is_saturated:
                    trials.append(await run_trial(relay, sessions, seconds))
        for relay in [] if sizes else relays:
            trials = results[relay.name].trials
            trials += await search(relay, trials, _SEARCH_SECONDS)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--relays", nargs="+", choices=NAMES, default=list(NAMES))
    parser.add_argument("--sessions", nargs="+", type=int, help="run only these trials")
    parser.add_argument("--seconds", type=float, default=10, help="the length of a compared trial")
    parser.add_argument("--plot", type=Path, help="draw the plot in this file")
    arguments = parser.parse_args()
    results = run(measure(arguments.relays, arguments.sessions, arguments.seconds))
    if not arguments.sessions:
        report.print_table(results)
        if len(results) == len(NAMES):
            report.print_targets(results)
    if arguments.plot:
        report.plot(results, arguments.plot)


if __name__ == "__main__":
    main()
