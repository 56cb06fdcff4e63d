"""A loopback server that speaks the OpenAI chat completions API."""

import json
from collections import deque
from dataclasses import dataclass

from aiohttp import web
from aiohttp.test_utils import TestServer


@dataclass
class Failure:
    status: int
    message: str = "Something went wrong."
    code: str | None = None


@dataclass
class Raw:
    """A body sent exactly as given, one write for each chunk."""

    chunks: list[bytes]
    content_type: str = "text/event-stream"
    then_drop: bool = False


def event(finish_reason=None, **delta):
    chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}
    return f"data: {json.dumps(chunk, ensure_ascii=False)}\n\n".encode()


def streamed(text):
    pieces = [event(content=text[start : start + 5]) for start in range(0, len(text), 5)]
    usage = b'data: {"choices": [], "usage": {"total_tokens": 9}}\n\n'
    opening = event(role="assistant", content=None)
    return Raw([opening, *pieces, event("stop"), usage, b"data: [DONE]\n\n"])


class OpenAiSimulator:
    """Use it with `async with`. Each request takes the next answer given to `script`."""

    def __init__(self, api_key=None):
        self.api_key = api_key
        self.models = ["small-chat", "large-chat"]
        self.formats = {"json_schema", "json_object"}
        self.requests = []
        self.headers = []
        self._answers = deque()
        app = web.Application()
        app.router.add_get("/v1/models", self._list_models)
        app.router.add_post("/v1/chat/completions", self._complete)
        self._server = TestServer(app, host="127.0.0.1")

    async def __aenter__(self):
        await self._server.start_server()
        self.url = str(self._server.make_url("/v1"))
        self.env = {"OPENAI_BASE_URL": self.url}
        if self.api_key:
            self.env["OPENAI_API_KEY"] = self.api_key
        return self

    async def __aexit__(self, *_):
        await self._server.close()

    def script(self, *answers):
        """Queue texts, `Failure`s and `Raw` bodies."""
        self._answers.extend(answers)

    async def _list_models(self, request):
        if failure := self._check_key(request):
            return _refuse(failure)
        return web.json_response({"object": "list", "data": [{"id": m} for m in self.models]})

    async def _complete(self, request):
        body = await request.json()
        self.requests.append(body)
        self.headers.append(request.headers)
        answer = self._check_key(request) or self._check_body(body) or self._next_answer()
        if isinstance(answer, Failure):
            return _refuse(answer)
        return await _send(request, streamed(answer) if isinstance(answer, str) else answer)

    def _next_answer(self):
        return self._answers.popleft() if self._answers else "One small step."

    def _check_key(self, request):
        given = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.api_key and given != self.api_key:
            return Failure(401, f"Incorrect API key provided: {given}", "invalid_api_key")
        return None

    def _check_body(self, body):
        if body["model"] not in self.models:
            return Failure(404, f"model '{body['model']}' not found")
        if "response_format" in body and body["response_format"]["type"] not in self.formats:
            return Failure(400, "This response_format type is unavailable now")
        return None


def _refuse(failure):
    error = {"message": failure.message, "code": failure.code}
    return web.json_response({"error": error}, status=failure.status)


async def _send(request, raw):
    response = web.StreamResponse(headers={"Content-Type": raw.content_type})
    await response.prepare(request)
    try:
        for chunk in raw.chunks:
            await response.write(chunk)
    except ConnectionError:
        return response
    if raw.then_drop:
        request.transport.close()
    return response
