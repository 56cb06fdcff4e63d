"""The client's end of a session: checked messages in, and an orderly close."""

import asyncio
import math
import time
from contextlib import suppress
from dataclasses import dataclass

from aiohttp import WSCloseCode, WSMsgType, web

from coach.notices import Error
from server import metrics
from server.bucket import Bucket
from server.errors import RefusalError
from server.gateway.limits import Rates
from server.gateway.outbox import Outbox
from server.gateway.protocol import MAX_FRAME_BYTES, ClientMessage, Ping, Pong, client_id_in, parse

SUPERSEDED = 4001
HEARTBEAT_SECONDS = 20
# A frame up to this size is read and refused. A larger one closes the socket with 1009.
_LARGEST_FRAME_READ = 4 * MAX_FRAME_BYTES
_CLOSE_DEADLINE_SECONDS = 2
_REFUSALS_PER_SECOND, _REFUSALS_BURST = 20, 1000


@dataclass(frozen=True, slots=True)
class Closing:
    code: int
    error: RefusalError | None = None

    @classmethod
    def refusing(cls, error: RefusalError) -> "Closing":
        """The close code tells a client whether trying again can help."""
        can_retry = error.status == 503
        return cls(
            WSCloseCode.TRY_AGAIN_LATER if can_retry else WSCloseCode.POLICY_VIOLATION, error
        )


class Peer:
    def __init__(self, request: web.Request, rates: Rates | None) -> None:
        self._request = request
        self._rates = rates
        self._socket = web.WebSocketResponse(
            heartbeat=HEARTBEAT_SECONDS,
            timeout=_CLOSE_DEADLINE_SECONDS,
            compress=False,
            max_msg_size=_LARGEST_FRAME_READ,
        )
        self.outbox = Outbox(self._socket)
        self._refusals = Bucket(_REFUSALS_PER_SECOND, _REFUSALS_BURST)
        self._audio_refused: tuple[str, float] = ("", -math.inf)

    async def accept(self) -> web.WebSocketResponse:
        if not self._socket.can_prepare(self._request):
            raise RefusalError("upgrade_required", "This route is a WebSocket.", 426)
        await self._socket.prepare(self._request)
        return self._socket

    async def receive(self) -> ClientMessage | bytes | None:
        """The next good message or audio, or None once the client has gone. The bad are refused."""
        while not self.outbox.overflowed.is_set():
            frame = await self._socket.receive()
            if frame.type is WSMsgType.BINARY:
                try:
                    return self._check_audio(frame.data)
                except RefusalError as error:
                    self.refuse_audio(error)
            elif frame.type is WSMsgType.TEXT:
                try:
                    message = self._check_message(frame.data)
                except RefusalError as error:
                    self.refuse(error, client_id_in(frame.data))
                    continue
                if not isinstance(message, Ping):
                    return message
                self.outbox.send(Pong())
            else:
                break
        return None

    def refuse(self, error: RefusalError, client_id: str | None = None) -> None:
        metrics.ERRORS.labels(error.code).inc()
        self.outbox.send(Error(code=error.code, message=str(error), id=client_id))
        if not self._refusals.take():
            self.outbox.overflowed.set()

    def refuse_audio(self, error: RefusalError) -> None:
        """Fifty frames a second may share a fault, so it is named once a second."""
        code, at = self._audio_refused
        if code != error.code or time.monotonic() > at + 1:
            self._audio_refused = (error.code, time.monotonic())
            self.refuse(error)

    async def close(self, closing: Closing) -> None:
        if error := closing.error:
            metrics.ERRORS.labels(error.code).inc()
            self.outbox.send(Error(code=error.code, message=str(error), fatal=True))
        with suppress(TimeoutError):
            async with asyncio.timeout(2 * _CLOSE_DEADLINE_SECONDS):
                if not self._socket.closed:
                    await self.outbox.drained()
                await self._socket.close(code=closing.code)
                return
        if transport := self._request.transport:
            transport.abort()

    def _check_audio(self, pcm: bytes) -> bytes:
        _check_size(len(pcm))
        if len(pcm) % 2:
            message = f"Audio is 16-bit PCM, so its byte count cannot be odd ({len(pcm)})."
            message += " JSON goes in a text frame." if pcm.startswith(b"{") else ""
            raise RefusalError("invalid_audio", message)
        if self._rates:
            self._rates.charge_audio(len(pcm))
        return pcm

    def _check_message(self, text: str) -> ClientMessage:
        if self._rates:
            self._rates.charge_message()
        _check_size(len(encoded := text.encode()))
        return parse(encoded)


def _check_size(size: int) -> None:
    if size > MAX_FRAME_BYTES:
        message = f"The frame is too large: {size:,} bytes, and the limit is 1 MiB."
        raise RefusalError("frame_too_large", message, 413)
