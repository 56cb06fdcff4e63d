import pytest


async def test_a_past_completion_keeps_its_own_zone(serve):
    server = await serve()
    task = {"id": "one", "title": "早睡", "status": "completed", "timezone": "Asia/Shanghai"}
    for _ in range(2):
        status, stored = await server.call(
            "POST", "/v1/tasks", json=task | {"completed_at": "2026-03-02T00:30:00"}
        )
    assert (status, stored["completed_at"]) == (201, "2026-03-01T16:30:00Z")
    _, memory = await server.call("GET", "/v1/memory?title=go+to+bed&timezone=America/New_York")
    assert (memory["total_completions"], memory["last_date"]) == (1, "2026-03-01")
    assert (await server.call("DELETE", "/v1/tasks/one"))[0] == 204
    assert (await server.call("GET", "/v1/tasks/one"))[1]["error"]["code"] == "task_not_found"


async def test_a_session_on_a_stored_task_takes_its_minutes_and_completes_it_once(serve):
    server = await serve()
    _, task = await server.call("POST", "/v1/tasks", json={"title": "essay", "minutes": 25})
    async with server.session(None, task_id=task["id"]) as socket:
        await socket.send("complete")
        await socket.until("ended")
    assert socket.ready["timer"]["minutes"] == 25
    async with server.socket() as again:
        await again.send("start", task_id=task["id"])
        assert (await again.receive())["code"] == "task_completed"


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "names"),
    [
        ("POST", "/v1/tasks", b"{", 400, "JSON"),
        ("POST", "/v1/tasks", b"{}", 400, "title"),
        ("POST", "/v1/tasks", b'{"title": "x", "status": "done"}', 400, "status"),
        ("POST", "/v1/tasks", b'{"title": "x", "completed_at": "0001-01-01"}', 400, "year"),
        ("POST", "/v1/tasks", b'{"title": "x", "completed_at": "2199-01-01"}', 400, "future"),
        ("GET", "/v1/memory?title=x&timezone=../etc", None, 400, "time zone"),
        ("GET", "/v1/session", None, 426, "WebSocket"),
        ("PUT", "/v1/tasks", None, 405, "PUT"),
        ("GET", "/nowhere", None, 404, "/nowhere"),
    ],
)
async def test_errors_name_their_cause(serve, method, path, body, status, names):
    got, reply = await (await serve()).call(method, path, data=body)
    assert got == status
    assert names in reply["error"]["message"]
