"""The least a relay can do in Python: audio both ways, with no SDK and no features."""

import asyncio
import os
import socket
import sys

import aiohttp
import orjson
import pybase64
import uvloop
from aiohttp import web

PATH = "/ws/google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent"
AUDIO = b'{"realtimeInput":{"audio":{"data":"%b","mimeType":"audio/pcm;rate=16000"}}}'


async def relay(request: web.Request) -> web.WebSocketResponse:
    caller = web.WebSocketResponse(compress=False)
    await caller.prepare(request)
    await caller.receive()
    address = os.environ["GOOGLE_GEMINI_BASE_URL"] + PATH
    async with aiohttp.ClientSession() as http, http.ws_connect(address) as model:
        await model.send_json({"setup": {"model": "models/gemini-3.8-live"}})
        await model.receive()
        playing = asyncio.create_task(play(model, caller))
        async for frame in caller:
            await model.send_frame(AUDIO % pybase64.b64encode(frame.data), aiohttp.WSMsgType.TEXT)
        playing.cancel()
    return caller


async def play(model: aiohttp.ClientWebSocketResponse, caller: web.WebSocketResponse) -> None:
    async for frame in model:
        if turn := orjson.loads(frame.data)["serverContent"].get("modelTurn"):
            await caller.send_bytes(pybase64.b64decode(turn["parts"][0]["inlineData"]["data"]))


if __name__ == "__main__":
    app = web.Application()
    app.router.add_get("/v1/session", relay)
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    print(orjson.dumps({"event": "listening", "url": url}).decode(), file=sys.stderr)
    web.run_app(app, sock=listener, access_log=None, loop=uvloop.new_event_loop())
