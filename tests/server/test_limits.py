from types import SimpleNamespace

import pytest

from coach.model import ModelError
from server import bucket
from server.api.allowance import Allowances
from tests.support.accounts import Account, code_of
from tests.support.server import JWT_SECRET, make_token
from tests.support.sound import silence, stream


@pytest.fixture
def limited(serve, gemini):
    def start(**limits):
        env = {f"FIRSTSTEP_{name.upper()}": value for name, value in limits.items()}
        return serve(**gemini.env, **env, FIRSTSTEP_JWT_SECRET=JWT_SECRET)

    return start


async def refusal_of(server, **start):
    async with server.socket() as socket:
        await socket.send("start", title="run", **start)
        return (await socket.receive()).get("code"), await socket.closed()


async def test_a_socket_must_start_in_time(limited):
    async with (await limited(start_timeout_seconds=0.05)).socket() as socket:
        assert (await socket.receive())["code"] == "start_timeout"


async def test_a_full_instance_says_try_later(limited):
    server = await limited(max_sessions=1)
    async with server.session(token=make_token()):
        assert await refusal_of(server, token=make_token()) == ("server_full", 1013)


async def test_a_users_sessions_are_counted_across_instances(limited):
    here, there = await limited(max_sessions_per_user=1), await limited(max_sessions_per_user=1)
    token = make_token()
    async with here.session(token=token) as socket:
        for server in (here, there):
            assert await refusal_of(server, token=token) == ("too_many_sessions", 1008)
        await socket.send("stop")
        await socket.closed()
    async with there.session(token=token) as socket:
        assert socket.ready["saved"]


async def test_a_flood_of_messages_is_refused_by_id(limited):
    async with (await limited(max_messages_per_minute=4)).session(token=make_token()) as socket:
        await socket.say("no")
        error = await socket.say("no", id=2)
    assert (error["code"], error["fatal"], error["id"]) == ("rate_limited", False, "2")


async def test_past_the_model_allowance_nothing_is_lost_and_other_users_go_on(limited, gemini):
    server = await limited(max_model_calls_per_minute=1)
    me, other = Account(server, make_token()), Account(server, make_token())
    path = f"/v1/contacts/{(await me.ok('POST', '/v1/contacts', name='Mum'))['id']}"
    await me.ok("POST", "/v1/intents", text="the garage")

    analysis = await me.call("POST", f"{path}/analyze", json={"text": "Sunday?"})
    polish = await me.call("POST", f"{path}/polish", json={"text": "I want to kill myself"})
    draft = await me.ok("POST", "/v1/drafts", text="run now for 20 minutes")

    assert code_of(analysis) == code_of(polish) == (429, "rate_limited")
    assert (analysis[1]["saved"], polish[1]["safety"]["kind"]) == (True, "crisis")
    assert draft["description"] == "run now for 20 minutes"
    assert len(gemini.text.requests) == 1
    await other.ok("POST", "/v1/intents", text="the garage")
    assert len(gemini.text.requests) == 2


def test_an_allowance_refills_and_only_recent_users_are_remembered(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(bucket, "time", clock)
    allowances = Allowances(per_minute=4)
    for user in ("busy", "idle", "busy"):
        allowances.charge(user)
    with pytest.raises(ModelError, match="4 a minute"):
        allowances.charge("busy")
    assert len(allowances) == 2

    clock.monotonic = lambda: 16
    allowances.charge("busy")
    with pytest.raises(ModelError):
        allowances.charge("busy")
    assert len(allowances) == 1


async def test_audio_far_faster_than_it_plays_is_refused(limited):
    async with (await limited()).session(token=make_token(), mode="voice") as socket:
        await stream(socket, silence(90))
        assert (await socket.until("error"))["code"] == "audio_rate_limited"


async def test_a_session_ends_at_its_time_limit(limited):
    async with (await limited(max_session_minutes=0.002)).session(token=make_token()) as socket:
        assert (await socket.until("ended"))["reason"] == "time_limit"


async def test_voice_minutes_run_out_for_the_day_but_typing_goes_on(limited):
    server, token = await limited(max_voice_minutes_per_day=0.005), make_token()
    async with server.session(token=token, mode="voice") as voice:
        assert (await voice.until("error"))["code"] == "voice_quota"
    async with server.session(session_id=voice.ready["session_id"], token=token, mode="text") as s:
        assert (await s.say("no"))["resist_count"] == 1
    await server.call("DELETE", "/v1/me", token=token)
    assert await refusal_of(server, token=token, mode="voice") == ("voice_quota", 1008)


async def test_anonymous_users_get_no_paid_voice(limited):
    token = make_token(is_anonymous=True)
    assert (await refusal_of(await limited(), token=token, mode="voice"))[0] == "voice_unavailable"
