"""The wait from the last audible sample of an utterance to the first audio of the reply.

python -m benchmarks.local_voice [--users 2]

Each user speaks in real time to `firststep serve`, which runs the built-in coach.
"""

import argparse
import asyncio
import os
import statistics
import subprocess
from tempfile import TemporaryDirectory

from coach.options import Options
from server.client import start_session
from server.client.player import Outcome, play_step
from server.client.scenario import Step
from server.llm.local_voice import DEFAULT_VOICES, synthesise
from tests.support.local_voice import MODELS_DIR
from tests.support.process import server_process
from tests.support.speech import trimmed

LINES = (
    "No.",
    "I don't want to.",
    "How long will this take?",
    "Maybe after one more video.",
    "It is too cold out there, and the bed is warm.",
    "Not now.",
    "I have been thinking about it all morning, and I still do not know where to begin.",
    "I'll do it tomorrow.",
    "I feel really sad today.",
    "All right, I'm getting up.",
)


async def talk(url: str, spoken: dict[str, bytes]) -> list[Outcome]:
    async with start_session(url, "brush teeth", Options(mode="voice", greet=False)) as session:
        return [await play_step(session, Step(say=line), spoken.__getitem__) for line in LINES]


def resident_megabytes(pid: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024


async def measure(users: int, spoken: dict[str, bytes]) -> None:
    settings = {"FIRSTSTEP_MODELS_DIR": MODELS_DIR, "FIRSTSTEP_MAX_LOCAL_VOICE_USERS": users}
    with TemporaryDirectory() as folder:
        async with server_process(folder, with_voice=True, **settings) as server:
            talks = await asyncio.gather(*(talk(server.url, spoken) for _ in range(users)))
            megabytes = resident_megabytes(server.pid)
    waits = []
    for outcome in (outcome for outcomes in talks for outcome in outcomes):
        if outcome.first_audio_at is None:
            raise SystemExit(f"A turn got no audio: {outcome.failure}")
        waits.append(outcome.first_audio_at - outcome.said_at)
        print(f"{waits[-1]:5.2f} s  {outcome.heard}")
    print(
        f"{len(waits)} turns, {users} at once: median {statistics.median(waits):.2f} s,",
        f"longest {max(waits):.2f} s; {megabytes:.0f} MB;",
        f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, choices=range(1, 9), default=1)
    users = parser.parse_args().users
    spoken = {line: trimmed(synthesise(line, DEFAULT_VOICES["en"], MODELS_DIR)) for line in LINES}
    asyncio.run(measure(users, spoken))


if __name__ == "__main__":
    main()
