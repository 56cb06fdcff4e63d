"""The Python client, which is public."""

import pytest

from coach.session import Session
from server.client import Complete, SessionError, resume_session, start_session
from server.client import session as client


async def test_a_dropped_socket_costs_no_turn_and_no_completion(serve):
    server = await serve()
    async with start_session(server.url, "brush teeth") as session:
        for count in (1, 2, 3):
            session._socket.transport.abort()
            assert (await session.say("no")).resist_count == count
        session._socket.transport.abort()
        assert (await session.finish(Complete(mood="proud"))).reason == "completed"
    with pytest.raises(SessionError, match="has ended"):
        async with resume_session(server.url, session.ready.session_id):
            pass


async def test_a_client_that_was_taken_over_does_not_fight_back(serve):
    url = (await serve()).url
    async with start_session(url, "run") as older, resume_session(url, older.ready.session_id):
        with pytest.raises(SessionError) as refusal:
            await older.say("no")
    assert refusal.value.code == "superseded"


async def test_a_turn_that_crashes_the_server_is_not_resent_for_ever(serve, monkeypatch):
    monkeypatch.setattr(client, "RECONNECT_FOR_SECONDS", 0.3)
    async with start_session((await serve()).url, "run") as session:
        monkeypatch.setattr(Session, "_on_command", None)
        with pytest.raises(SessionError) as failure:
            await session.say("no")
    assert failure.value.code == "internal_error"
