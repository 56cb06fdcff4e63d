"""Many users on one service: each sees only their own, and can take it or delete it."""

import asyncio
import json
import time

from tests.support.manual import example
from tests.support.server import eventually

KINDS = ("tasks", "sessions", "messages", "starts", "documents")


async def live_a_day(server, user, word):
    """Leave `word` in every kind of row, and return the session's `ready`."""
    async with server.session(f"study {word}", token=user.token) as socket:
        for text in ("no", "not now", "ok, I'm starting"):
            assert (await socket.say(f"{text} {word}"))["saved"]
        await socket.send("complete")
        await socket.until("ended")
        await socket.closed()
    status, _ = await server.call("POST", "/v1/contacts", json={"name": word}, token=user.token)
    assert status == 201
    return socket.ready


async def counts(server, user):
    _, export = await server.call("GET", "/v1/export", token=user.token)
    return [len(export[kind]) for kind in KINDS]


async def test_two_users_at_once_see_only_their_own_rows(supabase, server):
    users = {"apples": supabase.sign_up(), "pears": supabase.sign_up()}
    days = await asyncio.gather(
        *(live_a_day(server, user, word) for _ in range(3) for word, user in users.items())
    )

    for (word, user), other_word, theirs in zip(
        users.items(), reversed(users), reversed(days[:2]), strict=True
    ):
        paths = ("/v1/export", "/v1/tasks", "/v1/contacts", "/v1/memory?title=study")
        views = [(await server.call("GET", path, token=user.token))[1] for path in paths]
        tables = ("tasks", "firststep_sessions", "firststep_messages", "firststep_documents")
        views += [supabase.rest(user, "GET", table).json() for table in tables]
        for view in map(json.dumps, views):
            assert word in view
            assert other_word not in view

        for method in ("GET", "DELETE"):
            status, _ = await server.call(
                method, f"/v1/tasks/{theirs['task_id']}", token=user.token
            )
            assert status == 404
        async with server.socket() as socket:
            await socket.send("resume", session_id=theirs["session_id"], token=user.token)
            assert (await socket.receive())["code"] == "session_not_found"


async def test_the_publishable_key_is_not_a_user(supabase, server):
    status, _ = await server.call("GET", "/v1/tasks", token=supabase.key)
    assert status == 401


async def test_a_user_can_export_and_delete_everything(supabase, server, user):
    neighbour = supabase.sign_up()
    await asyncio.gather(live_a_day(server, user, "apples"), live_a_day(server, neighbour, "pears"))
    assert await counts(server, user) == [1, 1, 6, 1, 1]

    async with server.session(token=user.token) as still_open:
        assert (await server.call("DELETE", "/v1/me", token=user.token))[0] == 204
        await still_open.send("text", text="no")
        assert await still_open.closed() == 4001

    assert await counts(server, user) == [0] * len(KINDS)
    assert await counts(server, neighbour) == [1, 1, 6, 1, 1]


async def test_an_operator_can_erase_one_user(supabase, server, user):
    neighbour = supabase.sign_up()
    await asyncio.gather(live_a_day(server, user, "apples"), live_a_day(server, neighbour, "pears"))
    supabase.sql(example("deployment.md", "firststep_erase").replace("<user id>", user.id))
    assert await counts(server, user) == [0] * len(KINDS)
    assert all(await counts(server, neighbour))


async def test_turns_wait_for_a_renewed_token_and_are_then_saved(supabase, server, user):
    async with server.session(token=supabase.token_for(user, 3)) as socket:
        expired_at = time.time() + 3
        assert (await socket.until("warning"))["code"] == "token_expiring"
        await socket.send("auth", token=supabase.sign_up().token)
        assert (await socket.until("error"))["code"] == "unauthorized"

        await eventually(lambda: time.time() > expired_at)
        assert not (await socket.say("no"))["saved"]
        await socket.send("auth", token=user.token)
        await socket.until("saved")
        assert (await socket.say("not now"))["saved"]
    assert (await counts(server, user))[KINDS.index("messages")] == 4
