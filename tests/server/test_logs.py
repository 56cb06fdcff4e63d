import errno
import io
import logging
import sys

import pytest
import structlog

from server import logs


class FullDisk(io.StringIO):
    refused = 0

    def write(self, text):
        self.refused += 1
        raise OSError(errno.ENOSPC, "No space left on device")


@pytest.fixture
def logging_restored(monkeypatch):
    before, root = structlog.get_config().copy(), logging.getLogger()
    monkeypatch.setattr(root, "handlers", [])
    monkeypatch.setattr(root, "level", root.level)
    yield
    structlog.configure(**before)


async def test_a_log_that_cannot_be_written_ends_no_session(serve, monkeypatch, logging_restored):
    server = await serve()
    monkeypatch.setattr(sys, "stderr", disk := FullDisk())
    logs.configure("json")
    async with server.session() as socket:
        await socket.say("no")
        assert (await socket.say("no"))["resist_count"] == 2
    assert disk.refused
