"""The streaming text endpoint."""

import asyncio
import json
from collections import deque
from dataclasses import dataclass

from aiohttp import web

from tests.support.gemini.rules import API_KEY, BAD_KEY, TEXT_MODELS, camel_keys, reply_for


@dataclass
class Status:
    code: int


@dataclass
class Raw:
    """A chunk exactly as given."""

    chunk: dict


HANG = object()
DROP = object()
BLOCKED = Raw({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}})


def texts_of(request):
    return [part["text"] for turn in request["contents"] for part in turn["parts"]]


class TextService:
    def __init__(self):
        self.requests = []
        self._script = deque()

    def script(self, *replies):
        """Answer the next requests with these, and later ones as an obedient model would.

        A reply is a `Status`, one piece, or a list of pieces. A piece is text, `Raw`, `HANG`,
        `DROP`, or an `asyncio.Event` to wait for.
        """
        self._script.extend(replies)

    async def handle(self, request):
        body = camel_keys(await request.json())
        self.requests.append(body)
        if refusal := _refusal(request, body):
            return refusal
        last = texts_of(body)[-1]
        obedient = reply_for(last.rpartition("\n\n")[2], last, marked=True)
        reply = self._script.popleft() if self._script else [obedient[:4], obedient[4:]]
        if isinstance(reply, Status):
            return _error(reply.code, "Simulated failure.")

        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        usage = {"promptTokenCount": 100, "candidatesTokenCount": 10}
        finish = Raw({"candidates": [{"finishReason": "STOP"}], "usageMetadata": usage})
        for piece in [*(reply if isinstance(reply, list) else [reply]), finish]:
            if piece is DROP:
                request.transport.abort()
                break
            if piece is HANG or isinstance(piece, asyncio.Event):
                await (asyncio.Event() if piece is HANG else piece).wait()
                continue
            content = {"content": {"role": "model", "parts": [{"text": piece}]}}
            chunk = piece.chunk if isinstance(piece, Raw) else {"candidates": [content]}
            await response.write(f"data: {json.dumps(chunk)}\r\n\r\n".encode())
        return response


def _refusal(request, body):
    roles = [turn.get("role") for turn in body["contents"]]
    if request.headers.get("x-goog-api-key") != API_KEY:
        return _error(400, BAD_KEY)
    if (model := request.match_info["model"]) not in TEXT_MODELS:
        return _error(404, f"models/{model} is not found")
    if roles != ["user", "model"] * (len(roles) // 2) + ["user"] or not all(texts_of(body)):
        return _error(400, "Turns must alternate, end with the user, and not be empty.")
    return None


def _error(code, message):
    return web.json_response({"error": {"code": code, "message": message}}, status=code)
