"""Coaching goes on while the store cannot be written, and nothing is lost."""

import pytest

from server.api.operations import SERVICES
from server.gateway import connection


class Disk:
    """Capping the file's pages makes SQLite fail exactly as it does on a full disk."""

    def __init__(self, server):
        self._file = server.app[SERVICES].database._file

    async def limit(self, pages):
        await self._file.write(lambda db: db.execute(f"pragma max_page_count = {pages}").fetchall())


LONG_REFUSAL = "I don't want to. " * 400


async def test_turns_catch_up_and_a_completion_waits_for_the_store(serve):
    disk = Disk(server := await serve())
    async with server.session() as socket:
        await disk.limit(1)
        replies = [await socket.say(LONG_REFUSAL) for _ in range(3)]
        await socket.send("complete")
        await socket.send("ping")
        await socket.until("pong")
        assert socket.all("ended") == []
        await disk.limit(1_000_000)
        assert (await socket.until("ended"))["saved"]
    assert [(r["resist_count"], r["saved"]) for r in replies] == [(n, False) for n in (1, 2, 3)]
    _, everything = await server.call("GET", "/v1/export")
    assert (len(everything["messages"]), everything["tasks"][0]["status"]) == (6, "completed")


async def test_a_completion_that_cannot_be_stored_is_not_reported(serve, monkeypatch):
    monkeypatch.setattr(connection, "CATCH_UP_SECONDS", 0.1)
    monkeypatch.setattr(connection, "REPORT_WAIT_SECONDS", 0.1)
    disk = Disk(server := await serve())
    async with server.session() as socket:
        await disk.limit(1)
        await socket.say(LONG_REFUSAL)
        await socket.send("complete")
        assert await socket.closed() == 1013
    assert (socket.all("ended"), socket.all("error")[0]["code"]) == ([], "store_unavailable")


@pytest.mark.parametrize("path", ["/healthz", "/readyz"])
async def test_a_full_disk_is_a_clear_error_and_no_reason_to_restart(serve, path):
    await Disk(server := await serve()).limit(1)
    status, body = await server.call(
        "POST", "/v1/tasks", json={"title": "x", "description": LONG_REFUSAL}
    )
    assert (status, body["error"]["code"]) == (503, "store_unavailable")
    assert "full" in body["error"]["message"]
    assert (await server.call("GET", path))[0] == 200
