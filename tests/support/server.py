"""A real server in this process, and a bare socket for talking to it."""

import asyncio
import json
import time
from contextlib import asynccontextmanager
from uuid import uuid4

import jwt
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

JWT_SECRET = "a-secret-for-tests-only-0123456789abcdef"
PATIENCE_SECONDS = 20


def make_token(user_id=None, secret=JWT_SECRET, algorithm="HS256", headers=None, **claims):
    """A claim given as None is left out."""
    usual = {"aud": "authenticated", "role": "authenticated", "exp": int(time.time()) + 3600}
    whole = usual | {"sub": user_id or str(uuid4())} | claims
    return jwt.encode({k: v for k, v in whole.items() if v is not None}, secret, algorithm, headers)


async def eventually(condition):
    """Wait for something that happens on the far side of a socket."""
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not (result := condition()):  # noqa: ASYNC110
            await asyncio.sleep(0.005)
    return result


class Socket:
    def __init__(self, connection):
        self.connection = connection
        # Everything received so far: dicts, and bytes for audio.
        self.seen = []
        self.ready = None

    async def send(self, type, **fields):
        await self.connection.send(json.dumps({"type": type, **fields}))

    async def receive(self):
        async with asyncio.timeout(PATIENCE_SECONDS):
            frame = await self.connection.recv()
        self.seen.append(frame if isinstance(frame, bytes) else json.loads(frame))
        return self.seen[-1]

    async def until(self, *types):
        """The next message of one of these types. `audio` stands for a binary frame."""
        while True:
            message = await self.receive()
            if ("audio" if isinstance(message, bytes) else message["type"]) in types:
                return message

    async def say(self, text, **fields):
        await self.send("text", text=text, **fields)
        return await self.until("reply.done", "error", "ended")

    async def closed(self):
        """Read to the end, and return the close code."""
        try:
            while True:
                await self.receive()
        except ConnectionClosed:
            return self.connection.close_code

    def all(self, type):
        return [m for m in self.seen if isinstance(m, dict) and m["type"] == type]

    @property
    def audio(self):
        return b"".join(m for m in self.seen if isinstance(m, bytes))


class Server:
    def __init__(self, url, http, app=None):
        self.url, self.http, self.app = url, http, app

    async def call(self, method, path, *, token=None, headers=None, **request):
        """Return the status and the body, decoded if it is JSON."""
        headers = (headers or {}) | ({"Authorization": f"Bearer {token}"} if token else {})
        async with self.http.request(method, self.url + path, headers=headers, **request) as reply:
            is_json = reply.content_type == "application/json"
            return reply.status, await (reply.json() if is_json else reply.text())

    @asynccontextmanager
    async def socket(self, **options):
        address = self.url.replace("http", "ws", 1) + "/v1/session"
        async with connect(address, proxy=None, max_size=None, close_timeout=0.2, **options) as c:
            yield Socket(c)

    @asynccontextmanager
    async def session(self, title="brush teeth", **fields):
        """Start a session with no greeting, or resume the one named by `session_id`."""
        async with self.socket() as socket:
            if "session_id" in fields:
                await socket.send("resume", **fields)
            else:
                await socket.send("start", **{"title": title, "greet": False} | fields)
            socket.ready = await socket.receive()
            assert socket.ready["type"] == "ready", socket.ready
            yield socket
