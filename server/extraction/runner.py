"""Runs the workers, so that the worst a file can do is to end one of them."""

import asyncio
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import structlog

from server.extraction import worker
from server.extraction.faults import UnreadableError

MAX_WORKERS = 2
DEADLINE_SECONDS = 30

# A worker parses strangers' files, so it gets what Python needs to start and no keys.
_INHERITED = ("PATH", "SYSTEMROOT", "PYTHONHOME", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
_ENDING = re.compile(r"\.([a-z][a-z0-9]{0,9}|7z)$")
_UNCAUGHT_EXCEPTION = 1

# Threads wait for the workers, because uvloop would fork the whole server on the event loop.
_waiters = ThreadPoolExecutor(MAX_WORKERS, thread_name_prefix="extraction")
log = structlog.get_logger()


async def extract(name: str, data: bytes | bytearray, max_chars: int) -> str:
    """The first `max_chars` of the file's text, or `UnreadableError`. Callers bound the queue."""
    ending = _ENDING.search(name.lower())
    arguments = (ending[1] if ending else "", str(max_chars))
    return await asyncio.get_running_loop().run_in_executor(_waiters, _run, arguments, data)


def _run(arguments: tuple[str, ...], data: bytes | bytearray) -> str:
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", worker.__name__, *arguments],
            input=data,
            stdout=subprocess.PIPE,
            # A parser's complaints may quote the file.
            stderr=subprocess.DEVNULL,
            env=environment | {"PYTHONPATH": os.pathsep.join(sys.path)},
            timeout=DEADLINE_SECONDS,
            creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
        )
    except subprocess.TimeoutExpired:
        raise UnreadableError("file_too_complex") from None
    if done.returncode == 0:
        return done.stdout.decode()
    if done.returncode == worker.REFUSED:
        raise UnreadableError(done.stdout.decode())
    log.warning("extraction_ended", status=done.returncode, size=len(data))
    crashed = done.returncode == _UNCAUGHT_EXCEPTION
    raise UnreadableError("file_damaged" if crashed else "file_too_complex")
