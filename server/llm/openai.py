"""A text model behind the OpenAI chat completions API: Ollama, llama.cpp, vLLM, DeepSeek."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

import aiohttp
import orjson

from coach.model import ModelError, TextRequest
from server.llm import openai_wire as wire

RETRY_DELAYS = (0.2, 0.6)
MAX_CONNECTIONS = 256
CONNECT_SECONDS = 5
MAX_REPLY_CHARS = 32_000
_ROLES = {"user": "user", "coach": "assistant"}
# Strictest first. A server that refuses one is asked with the next.
_JSON_MODES = ("json_schema", "json_object", None)


class OpenAiText:
    """With no `model`, it takes the first that the server lists."""

    def __init__(self, base_url: str, api_key: str | None, model: str | None) -> None:
        self._base_url = base_url.rstrip("/").removesuffix("/chat/completions")
        self._api_key = (api_key or "").strip()
        self._model = model
        self._json_modes: tuple[str | None, ...] = _JSON_MODES
        self._session: aiohttp.ClientSession | None = None

    async def stream(self, request: TextRequest) -> AsyncGenerator[str, None]:
        delays, length = list(RETRY_DELAYS), 0
        while True:
            try:
                async with aclosing(self._attempt(request)) as pieces:
                    async for piece in pieces:
                        yield piece[: MAX_REPLY_CHARS - length]
                        length += len(piece)
                        if length >= MAX_REPLY_CHARS:
                            break
                return
            except wire.TransientError:
                if length or not delays:
                    raise
            await asyncio.sleep(delays.pop(0))

    async def close(self) -> None:
        if self._session:
            await self._session.close()
            self._session = None

    async def _attempt(self, request: TextRequest) -> AsyncGenerator[str, None]:
        try:
            response = await self._post(request)
            async with response, aclosing(wire.read_reply(response, self._api_key)) as pieces:
                async for piece in pieces:
                    yield piece
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            # The error's own text can hold the address, and a password in it.
            message = f"The connection to OPENAI_BASE_URL failed ({type(error).__name__})."
            raise wire.TransientError("model_unavailable", message) from None

    async def _post(self, request: TextRequest) -> aiohttp.ClientResponse:
        self._model = self._model or await self._first_model()
        body = {"model": self._model, "messages": _messages(request), "stream": True}
        if request.schema is None:
            return await self._call("POST", "/chat/completions", body)
        modes = self._json_modes
        while True:
            asked = body | _response_format(modes[0], request.schema)
            try:
                response = await self._call("POST", "/chat/completions", asked)
            except ModelError as error:
                modes = modes[1:]
                if error.code != "model_rejected" or not modes:
                    raise
            else:
                self._json_modes = modes
                return response

    async def _first_model(self) -> str:
        async with await self._call("GET", "/models") as response:
            return await wire.read_first_model(response)

    async def _call(
        self, method: str, path: str, body: dict[str, Any] | None = None
    ) -> aiohttp.ClientResponse:
        self._session = self._session or self._open_session()
        response = await self._session.request(
            method, self._base_url + path, json=body, allow_redirects=False
        )
        if response.status == 200:
            return response
        async with response:
            raise await wire.read_failure(response, self._api_key)

    def _open_session(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=MAX_CONNECTIONS),
            headers={"Authorization": f"Bearer {self._api_key}"} if self._api_key else None,
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            # A hosted service may lie beyond HTTPS_PROXY. A local server must not be sent there.
            trust_env=self._base_url.startswith("https:"),
        )


def _messages(request: TextRequest) -> list[dict[str, str]]:
    system = request.system
    if request.schema is not None:
        # Most servers enforce a schema without showing it to the model, and some ignore it.
        system += f"\n\nJSON Schema:\n{orjson.dumps(request.schema).decode()}"
    lines = [{"role": _ROLES[line.role], "content": line.text} for line in request.lines]
    return [{"role": "system", "content": system}, *lines]


def _response_format(mode: str | None, schema: dict[str, Any]) -> dict[str, Any]:
    if mode == "json_schema":
        return {"response_format": {"type": mode, mode: {"name": "answer", "schema": schema}}}
    return {"response_format": {"type": mode}} if mode else {}
