"""A session from the client's side, which outlives the sockets that carry it."""

import asyncio
import math
import random
import time
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress

from websockets.asyncio.client import ClientConnection
from websockets.exceptions import ConnectionClosed

from coach import commands
from coach.notices import Ended, Error, Ready, ReplyDone, Saved
from coach.options import Options
from memory.fields import new_id
from server.client.transport import SessionError, open_socket, read_from
from server.gateway.protocol import Auth, Resume, ServerMessage, Start

RECONNECT_FOR_SECONDS = 90
_LONGEST_PAUSE_SECONDS = 3
_SETTLED_AFTER_SECONDS = 5
_ENDINGS = (commands.Complete, commands.Later, commands.Stop)


class ClientSession:
    """Iterate over it for messages and reply audio, from one task at a time.

    When the socket drops, iterating resumes the session, yields its new `Ready`, and sends again
    every text that is not known to be saved. A turn is still answered, and counted, once.
    """

    ready: Ready

    def __init__(self, url: str, opening: Start | Resume) -> None:
        self._url = url
        self._opening = opening
        self._token = opening.token
        self._socket: ClientConnection | None = None
        self._unsaved: dict[str, commands.SendText] = {}
        self._answered: set[str] = set()
        self._ending: commands.Command | None = None
        self._has_ended = False
        self._reconnected_at = self._give_up_at = -math.inf
        self._pause = 0.0

    async def send(self, message: commands.Command) -> None:
        if isinstance(message, commands.SendText):
            turn_id = message.id or new_id()
            message = self._unsaved[turn_id] = message.model_copy(update={"id": turn_id})
            self._answered.discard(turn_id)
        elif isinstance(message, _ENDINGS):
            self._ending = message
        await self._write(message.model_dump_json())

    async def send_audio(self, pcm: bytes) -> None:
        """Mono 16-bit PCM at 16 kHz. It is dropped while the socket is down."""
        await self._write(pcm)

    async def renew_token(self, token: str) -> None:
        self._token = token
        await self.send(Auth(token=token))

    async def say(self, text: str) -> ReplyDone:
        """Send a turn and wait for its reply, passing over the messages in between."""
        await self.send(commands.SendText(text=text, id=(turn_id := new_id())))
        async for message in self:
            if isinstance(message, ReplyDone) and message.id == turn_id:
                return message
            if isinstance(message, Error) and message.id == turn_id:
                raise SessionError(message.code, message.message, can_retry=True)
        raise SessionError("ended", "The session ended before the reply.")

    async def finish(self, ending: commands.Complete | commands.Later | commands.Stop) -> Ended:
        await self.send(ending)
        async for message in self:
            if isinstance(message, Ended):
                return message
        raise SessionError("ended", "The session had already ended.")

    def __aiter__(self) -> "ClientSession":
        return self

    async def __anext__(self) -> ServerMessage | bytes:
        if self._has_ended:
            raise StopAsyncIteration
        while True:
            try:
                message = await self._read()
            except SessionError as error:
                if not error.can_retry:
                    raise
                message = await self._reconnect(error)
            if self._is_news(message):
                return message

    def _is_news(self, message: ServerMessage | bytes) -> bool:
        match message:
            case Ended():
                self._has_ended = True
            case Error(id=str(turn_id)):
                self._unsaved.pop(turn_id, None)
            case Saved():
                self._unsaved = {k: v for k, v in self._unsaved.items() if k not in self._answered}
                self._answered.clear()
            case ReplyDone(id=str(turn_id)):
                is_replay = turn_id in self._answered
                self._answered.add(turn_id)
                if message.saved:
                    self._unsaved.pop(turn_id, None)
                    self._answered.discard(turn_id)
                return not is_replay
        return True

    async def _reconnect(self, cause: SessionError) -> Ready | Ended:
        # A connection that drops again at once belongs to the same outage.
        if time.monotonic() > self._reconnected_at + _SETTLED_AFTER_SECONDS:
            self._pause, self._give_up_at = 0.1, time.monotonic() + RECONNECT_FOR_SECONDS
        while time.monotonic() < self._give_up_at:
            await asyncio.sleep(self._pause * random.uniform(0.5, 1))
            self._pause = min(self._pause * 2, _LONGEST_PAUSE_SECONDS)
            resume = Resume(
                session_id=self.ready.session_id, token=self._token, tone_log=self._opening.tone_log
            )
            try:
                first = await self._open(resume)
            except SessionError as error:
                if not error.can_retry:
                    raise
                cause = error
            else:
                self._reconnected_at = time.monotonic()
                for message in (*self._unsaved.values(), *filter(None, [self._ending])):
                    await self._write(message.model_dump_json())
                return first
        raise cause

    async def _open(self, opening: Start | Resume) -> Ready | Ended:
        await self._close()
        self._socket, first = await open_socket(self._url, opening)
        if isinstance(first, Ready):
            self.ready = first
        elif not isinstance(first, Ended):
            code, reason = (first.code, first.message) if isinstance(first, Error) else ("", "")
            raise SessionError(code or "unreachable", reason or "That is no Firststep server.")
        return first

    async def _read(self) -> ServerMessage | bytes:
        if self._socket is None:
            raise SessionError("unreachable", "The socket is closed.", can_retry=True)
        return await read_from(self._socket)

    async def _write(self, frame: str | bytes) -> None:
        if self._socket:
            with suppress(ConnectionClosed):
                await self._socket.send(frame)

    async def _close(self) -> None:
        socket, self._socket = self._socket, None
        if socket:
            await socket.close()


def start_session(
    url: str,
    title: str | None = None,
    options: Options | None = None,
    *,
    task_id: str | None = None,
    token: str | None = None,
    tone_log: bool = False,
) -> AbstractAsyncContextManager[ClientSession]:
    """`url` is the server's address, such as `http://127.0.0.1:8000`."""
    chosen = dict(options or Options())
    return _opened(
        url, Start(title=title, task_id=task_id, token=token, tone_log=tone_log, **chosen)
    )


def resume_session(
    url: str, session_id: str, *, token: str | None = None, tone_log: bool = False
) -> AbstractAsyncContextManager[ClientSession]:
    return _opened(url, Resume(session_id=session_id, token=token, tone_log=tone_log))


@asynccontextmanager
async def _opened(url: str, opening: Start | Resume) -> AsyncIterator[ClientSession]:
    session = ClientSession(url, opening)
    try:
        if isinstance(first := await session._open(opening), Ended):
            raise SessionError("ended", f"That session has ended ({first.reason}).")
        yield session
    finally:
        await session._close()
