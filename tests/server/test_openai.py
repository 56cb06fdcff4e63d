import json

import pytest
from pydantic import BaseModel

from coach.model import Line, ModelError, TextRequest
from coach.structured import ask_for
from server.llm import openai, openai_wire
from server.llm.openai import OpenAiText
from tests.support.openai import Failure, OpenAiSimulator, Raw, event, streamed

KEY = "sk-for-the-simulator"
LINES = (Line("user", "hi"), Line("coach", "Hello."), Line("user", "不想做"))
REQUEST = TextRequest("Be brief.", LINES)


class Step(BaseModel):
    title: str


@pytest.fixture
async def simulator(monkeypatch):
    monkeypatch.setattr(openai, "RETRY_DELAYS", tuple(0 for _ in openai.RETRY_DELAYS))
    async with OpenAiSimulator(KEY) as simulator:
        yield simulator


@pytest.fixture
async def connect(simulator):
    models = []

    def connect(url=simulator.url, key=KEY, model="large-chat"):
        models.append(OpenAiText(url, key, model))
        return models[-1]

    yield connect
    for model in models:
        await model.close()


async def reply(model):
    return "".join([piece async for piece in model.stream(REQUEST)])


async def failure(model):
    with pytest.raises(ModelError) as caught:
        await reply(model)
    return caught.value


async def test_streams_the_reply_to_the_whole_conversation(simulator, connect):
    simulator.script("[RESIST] 先站起来。")
    assert [piece async for piece in connect().stream(REQUEST)] == ["[RESI", "ST] 先", "站起来。"]
    assert simulator.requests == [
        {
            "model": "large-chat",
            "stream": True,
            "messages": [
                {"role": "system", "content": "Be brief."},
                {"role": "user", "content": "hi"},
                {"role": "assistant", "content": "Hello."},
                {"role": "user", "content": "不想做"},
            ],
        }
    ]


async def test_sends_no_authorization_without_a_key(simulator, connect):
    simulator.api_key = None
    await reply(connect(key=None))
    assert "Authorization" not in simulator.headers[0]


@pytest.mark.parametrize("ending", ["/", "/chat/completions"])
async def test_forgives_the_ending_of_the_address(simulator, connect, ending):
    assert await reply(connect(simulator.url + ending)) == "One small step."


async def test_takes_the_first_chat_model_listed(simulator, connect):
    simulator.models.insert(0, "nomic-embed-text")
    await reply(connect(model=None))
    assert simulator.requests[0]["model"] == "small-chat"


WHOLE = b"".join(streamed("好 go").chunks)
PARTS = [{"type": "thinking", "text": "hm"}, {"type": "text", "text": "好 go"}]
BODIES = {
    "cut anywhere": Raw([bytes([byte]) for byte in WHOLE]),
    "crlf and comments": Raw([b": ping\r\n\r\nevent: x\r\n", WHOLE.replace(b"\n", b"\r\n")]),
    "no space after data": Raw([WHOLE.replace(b"data: ", b"data:")]),
    "no done": Raw([event("stop", content="好 go").rstrip()]),
    "reasoning": Raw([event(reasoning_content="hm"), event(reasoning="hm", content=""), WHOLE]),
    "content in parts": Raw([event("stop", content=PARTS)]),
    "odd events": Raw([b'data: null\n\ndata: {"choices": [7]}\n\ndata: []\n\n', WHOLE]),
    "not streamed": Raw(
        [json.dumps({"choices": [{"message": {"content": "好 go"}}]}).encode()], "application/json"
    ),
}


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
async def test_reads_every_dialect(simulator, connect, body):
    simulator.script(body)
    assert await reply(connect()) == "好 go"


@pytest.mark.parametrize(
    ("formats", "sent"),
    [
        ({"json_schema"}, ["json_schema", "json_schema"]),
        ({"json_object"}, ["json_schema", "json_object", "json_object"]),
        (set(), ["json_schema", "json_object", None, None]),
    ],
)
async def test_finds_and_keeps_the_strictest_json_mode(simulator, connect, formats, sent):
    simulator.formats = formats
    model = connect()
    for _ in range(2):
        simulator.script('{"title": "Stand up"}')
        assert await ask_for(Step, model, "Plan.", "thesis") == Step(title="Stand up")
    assert [body.get("response_format", {}).get("type") for body in simulator.requests] == sent
    assert '"required":["title"]' in simulator.requests[-1]["messages"][0]["content"]


async def test_a_request_refused_in_every_mode_does_not_weaken_the_next(simulator, connect):
    model = connect()
    simulator.script(*[Failure(400, "too long")] * 3, '{"title": "Go"}')
    with pytest.raises(ModelError, match="rejected"):
        await ask_for(Step, model, "Plan.", "thesis")
    await ask_for(Step, model, "Plan.", "thesis")
    asked = simulator.requests[-1]["response_format"]
    assert asked["json_schema"]["schema"] == Step.model_json_schema()


async def test_retries_twice_before_any_text(simulator, connect):
    simulator.script(Failure(429), Failure(503), "Third time.")
    assert await reply(connect()) == "Third time."


@pytest.mark.parametrize(
    ("answer", "code", "requests"),
    [
        (Failure(429), "model_rate_limited", 3),
        (Failure(429, code="insufficient_quota"), "model_rate_limited", 1),
        (Failure(402), "model_rate_limited", 1),
        (Failure(500), "model_unavailable", 3),
        (Failure(400, f"{KEY} cannot say 不想做", KEY), "model_rejected", 1),
        (Failure(400, code="content_filter"), "model_blocked", 1),
        (Raw([event("content_filter")]), "model_blocked", 1),
        (Raw([b'data: {"error": {"code": 429}}\n\n']), "model_rate_limited", 3),
        (Raw([event(content="Half")]), "model_unavailable", 1),
        (Raw([event(content="Half")], then_drop=True), "model_unavailable", 1),
        (Raw([event(content="Half"), b'data: {"error": "oom"}\n\n']), "model_unavailable", 1),
        (Raw([b"data: {nonsense\n\n"]), "model_unavailable", 1),
        (Raw([b"data: " + b"x" * 2 * openai_wire.MAX_EVENT_BYTES]), "model_unavailable", 1),
    ],
)
async def test_a_failed_turn_names_its_cause(simulator, connect, answer, code, requests):
    simulator.script(*[answer] * 4)
    error = await failure(connect())
    assert (error.code, error.fatal, len(simulator.requests)) == (code, False, requests)
    assert KEY not in str(error)
    assert "不想做" not in str(error)


async def test_a_wrong_setting_is_fatal_and_named(simulator, connect):
    async def check(model, code, setting):
        error = await failure(model)
        assert (error.code, error.fatal) == (code, True)
        assert setting in str(error)
        assert "sk-" not in str(error)

    await check(connect(key="sk-wrong"), "model_auth", "OPENAI_API_KEY")
    await check(connect(key="sk-wrong", model=None), "model_auth", "OPENAI_API_KEY")
    await check(connect(model="huge-chat"), "model_not_found", "FIRSTSTEP_TEXT_MODEL")
    await check(connect(simulator.url.removesuffix("/v1")), "model_not_found", "OPENAI_BASE_URL")
    simulator.script(Raw([b"<html>"], "text/html"), Failure(400, "Model Not Exist"))
    await check(connect(), "model_not_found", "OPENAI_BASE_URL")
    await check(connect(), "model_not_found", "FIRSTSTEP_TEXT_MODEL")
    simulator.models = []
    await check(connect(model=None), "model_not_found", "FIRSTSTEP_TEXT_MODEL")


async def test_a_server_that_has_stopped_is_unavailable(connect):
    async with OpenAiSimulator() as stopped:
        model = connect(stopped.url)
    error = await failure(model)
    assert (error.code, error.fatal) == ("model_unavailable", False)
    assert "OPENAI_BASE_URL" in str(error)


async def test_an_endless_reply_is_cut(simulator, connect):
    simulator.script(Raw([event(content="again " * 500)] * 100))
    assert len(await reply(connect())) == openai.MAX_REPLY_CHARS
