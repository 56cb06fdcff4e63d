"""A session outlives its instance, and the database's outages."""

import asyncio
import signal

import pytest

from coach.options import Options
from server.client import Complete, Ready, ReplyDone, Saved, SendText, start_session
from tests.support.gemini.text import HANG, texts_of
from tests.support.server import PATIENCE_SECONDS, eventually

QUIET = Options(greet=False)
OUTAGE_SECONDS = 10


def stored_turns(supabase, user):
    """The user's words, each with the count that followed."""
    rows = supabase.sql(f"""
        select said.text, reply.resist_count
        from firststep_messages said join firststep_messages reply using (user_id, session_id, turn)
        where user_id = '{user.id}' and said.role = 'user' and reply.role = 'coach'
        order by turn""")
    return [(text, int(count)) for text, count in rows]


def stored_statuses(supabase, user):
    return [
        status
        for (status,) in supabase.sql(f"select status from tasks where user_id = '{user.id}'")
    ]


async def read_until(session, kind):
    messages = []
    async with asyncio.timeout(2 * PATIENCE_SECONDS):
        async for message in session:
            messages.append(message)
            if isinstance(message, kind):
                break
    return messages


def only(kind, messages):
    return [message for message in messages if isinstance(message, kind)]


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM], ids=lambda s: s.name)
async def test_a_client_moves_to_the_other_instance_in_mid_reply(
    supabase, cluster, gemini, user, ending
):
    async with start_session(cluster.url, "brush teeth", QUIET, token=user.token) as session:
        assert [(await session.say(text)).saved for text in ("no", "not now")] == [True, True]
        gemini.text.script(["[RESIST] Up you ", HANG])
        await session.send(SendText(text="I won't"))
        await eventually(lambda: len(gemini.text.requests) == 3)

        [first] = cluster.holders()
        status, messages = await asyncio.gather(first.stop(ending), read_until(session, Ready))
        if not only(ReplyDone, messages):
            messages += await read_until(session, ReplyDone)
        fourth = await session.say("still no")

        assert status == (0 if ending is signal.SIGTERM else -ending)
        assert len(cluster.holders()) == 2
        [third] = only(ReplyDone, messages)
        assert (third.resist_count, fourth.resist_count, fourth.tone) == (3, 4, "absurd_humor")
        assert texts_of(gemini.text.requests[-1])[:6:2] == ["no", "not now", "I won't"]
        assert (await session.finish(Complete())).reason == "completed"

    turns = [("no", 1), ("not now", 2), ("I won't", 3), ("still no", 4)]
    assert stored_turns(supabase, user) == turns
    assert stored_statuses(supabase, user) == ["completed"]


@pytest.mark.usefixtures("postgres_returns")
async def test_an_instance_killed_during_an_outage_loses_no_turn(supabase, cluster, user):
    async with start_session(cluster.url, "brush teeth", QUIET, token=user.token) as session:
        assert (await session.say("no")).saved
        await asyncio.to_thread(supabase.stop_postgres)
        assert not (await session.say("not now")).saved
        await cluster.holders()[0].stop(signal.SIGKILL)

        third = asyncio.create_task(session.say("I won't"))
        await eventually(
            lambda: any(e["event"] == "session_refused" for i in cluster.instances for e in i.log)
        )
        await asyncio.to_thread(supabase.start_postgres)
        assert (await asyncio.wait_for(third, PATIENCE_SECONDS)).resist_count == 3
    assert stored_turns(supabase, user) == [("no", 1), ("not now", 2), ("I won't", 3)]


@pytest.mark.usefixtures("postgres_returns")
async def test_ten_seconds_without_postgres_lose_nothing(supabase, server):
    """Meanwhile one user talks on, one completes their task, and one opens a session."""
    talker, finisher, newcomer = (supabase.sign_up() for _ in range(3))
    async with (
        start_session(server.url, "brush teeth", QUIET, token=talker.token) as talking,
        start_session(server.url, "brush teeth", QUIET, token=finisher.token) as finishing,
    ):
        assert (await talking.say("no")).saved
        await asyncio.to_thread(supabase.stop_postgres)
        completion = asyncio.create_task(finishing.finish(Complete()))
        async with start_session(server.url, "run", QUIET, token=newcomer.token) as opened_late:
            replies = [await opened_late.say("no"), await talking.say("not now")]
            await asyncio.wait([completion], timeout=OUTAGE_SECONDS)
            replies.append(await talking.say("I won't"))
            assert [(r.resist_count, r.saved) for r in replies] == [(n, False) for n in (1, 2, 3)]
            assert not completion.done()

            await asyncio.to_thread(supabase.start_postgres)
            ended = await asyncio.wait_for(completion, PATIENCE_SECONDS)
            assert (ended.reason, ended.saved) == ("completed", True)
            assert stored_statuses(supabase, finisher) == ["completed"]
            await read_until(talking, Saved)
            assert stored_turns(supabase, talker) == [("no", 1), ("not now", 2), ("I won't", 3)]
            await read_until(opened_late, Saved)
            assert stored_turns(supabase, newcomer) == [("no", 1)]


@pytest.mark.parametrize("late_word", [{"type": "text", "text": "never"}, {"type": "complete"}])
async def test_the_older_connection_can_write_no_more(supabase, serve, server, user, late_word):
    other_instance = await serve(**supabase.env)
    async with server.session(token=user.token) as older:
        await older.say("no", id="first")
        resume = {"session_id": older.ready["session_id"], "token": user.token}
        async with other_instance.session(**resume) as newer:
            older.seen.clear()
            await older.send(**late_word)
            assert await older.closed() == 4001
            assert not older.all("ended")
            assert not any(reply["saved"] for reply in older.all("reply.done"))

            assert (await newer.say("no", id="first"))["resist_count"] == 1
            assert (await newer.say("not now"))["resist_count"] == 2
    assert stored_turns(supabase, user) == [("no", 1), ("not now", 2)]
    assert stored_statuses(supabase, user) == ["pending"]


async def test_the_countdown_and_a_crisis_move_with_the_session(supabase, serve, user):
    first, second = await serve(**supabase.env), await serve(**supabase.env)
    async with first.session(token=user.token) as socket:
        await socket.say("ok, I'm starting now")
    resume = {"session_id": socket.ready["session_id"], "token": user.token}

    async with second.session(**resume) as moved:
        assert moved.ready["timer"]["deadline"] == socket.all("timer")[0]["deadline"]
        assert (await moved.say("I want to kill myself"))["saved"]
    async with first.session(**resume) as back:
        assert (back.ready["tone"], back.ready["safety"]["kind"]) == ("gentle", "crisis")
        assert (await back.say("ok, I'm starting now"))["tone"] == "gentle"
