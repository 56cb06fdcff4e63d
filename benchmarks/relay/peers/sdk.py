"""The obvious relay: aiohttp in front, and the SDK's public calls behind. It carries only audio."""

import asyncio
import json
import os
import socket
import sys

import uvloop
from aiohttp import web
from google import genai
from google.genai import types
from google.genai.live import AsyncSession

OPTIONS = types.HttpOptions(base_url=os.environ["GOOGLE_GEMINI_BASE_URL"], api_version="v1beta")
CONFIG = types.LiveConnectConfig(response_modalities=[types.Modality.AUDIO])
client = genai.Client(api_key=os.environ["GEMINI_API_KEY"], vertexai=False, http_options=OPTIONS)


async def relay(request: web.Request) -> web.WebSocketResponse:
    caller = web.WebSocketResponse(compress=False)
    await caller.prepare(request)
    await caller.receive()
    async with client.aio.live.connect(model="gemini-3.8-live", config=CONFIG) as model:
        playing = asyncio.create_task(play(model, caller))
        async for frame in caller:
            audio = types.Blob(data=frame.data, mime_type="audio/pcm;rate=16000")
            await model.send_realtime_input(audio=audio)
        playing.cancel()
    return caller


async def play(model: AsyncSession, caller: web.WebSocketResponse) -> None:
    while True:
        async for message in model.receive():
            if audio := message.data:
                await caller.send_bytes(audio)


if __name__ == "__main__":
    app = web.Application()
    app.router.add_get("/v1/session", relay)
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    print(json.dumps({"event": "listening", "url": url}), file=sys.stderr)
    web.run_app(app, sock=listener, access_log=None, loop=uvloop.new_event_loop())
