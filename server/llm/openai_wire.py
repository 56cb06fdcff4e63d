"""Reading what an OpenAI-compatible server sends: replies, model lists and failures."""

import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

import aiohttp
import orjson

from coach.model import ModelError

MAX_BODY_BYTES = 4 << 20
MAX_EVENT_BYTES = 1 << 20
# Reasoning is streamed too, at about 200 bytes a token.
MAX_STREAM_BYTES = 32 << 20
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|invalid model|not a valid model|unknown model"
    r"|\bmodel\b.{0,120}?\bnot (?:found|exist)",
    re.IGNORECASE,
)
_FILTERED = re.compile(r"content[_ ](?:filter|policy|exists risk)|data_inspection", re.IGNORECASE)
_BAD_KEY = re.compile(r"(?:invalid|incorrect|valid)[_ ]api[_ ]key", re.IGNORECASE)
_BAD_FORMAT = re.compile(r"response_format|json.schema|grammar", re.IGNORECASE)
_IDENTIFIER = re.compile(r"[a-z_]{3,40}")


class TransientError(ModelError):
    """The same request may well succeed in a moment."""


async def read_reply(response: aiohttp.ClientResponse, key: str) -> AsyncGenerator[str, None]:
    """Yield the reply's text. Fields such as `reasoning_content` are left out."""
    finished = False
    async with aclosing(_events(response)) as events:
        async for data in events:
            if data == b"[DONE]":
                return
            event = _parse(data)
            if error := _field(event, "error"):
                status = _field(error, "code")
                raise _failure(status if isinstance(status, int) else 500, event, key)
            choice = _field(event, "choices", 0)
            part = _field(choice, "delta") or _field(choice, "message")
            reason = _field(choice, "finish_reason")
            if reason == "content_filter" or _field(part, "refusal"):
                raise _blocked()
            if text := _text(_field(part, "content")):
                yield text
            finished = finished or bool(reason or _field(choice, "message"))
    if not finished:
        raise TransientError("model_unavailable", "The model's reply broke off before its end.")


async def read_first_model(response: aiohttp.ClientResponse) -> str:
    listed = _field(_parse(await _body(response)), "data")
    for model in listed if isinstance(listed, list) else []:
        # Ollama and LM Studio list embedding models too, which cannot chat.
        if isinstance(name := _field(model, "id"), str) and "embed" not in name.lower():
            return name
    message = "The server at OPENAI_BASE_URL lists no chat model. Set FIRSTSTEP_TEXT_MODEL."
    raise ModelError("model_not_found", message, fatal=True)


async def read_failure(response: aiohttp.ClientResponse, key: str) -> ModelError:
    body = await _body(response)
    try:
        return _failure(response.status, orjson.loads(body), key)
    except orjson.JSONDecodeError:
        return _failure(response.status, body.decode(errors="replace"), key)


def _failure(status: int, body: Any, key: str) -> ModelError:
    """The server's own sentence is never passed on: it can quote the key or the user's words."""
    error = _field(body, "error") or body
    said = str(error)[:2000]
    names = (str(_field(error, name) or "") for name in ("code", "type"))
    name = next((n for n in names if _IDENTIFIER.fullmatch(n) and not (key and key in n)), None)
    cause = f"HTTP {status}, {name}" if name else f"HTTP {status}"
    if status in (400, 403, 500) and _FILTERED.search(said):
        return _blocked()
    if status in (401, 403) or (status == 400 and _BAD_KEY.search(said)):
        message = f"The model server refused access ({cause}). Check OPENAI_API_KEY."
        return ModelError("model_auth", message, fatal=True)
    if status in (400, 404) and _UNKNOWN_MODEL.search(said):
        message = f"The model server has no such model ({cause}). Check FIRSTSTEP_TEXT_MODEL."
        return ModelError("model_not_found", message, fatal=True)
    if status in (404, 405) or 300 <= status < 400:
        return _wrong_address(cause)
    if status == 402 or name == "insufficient_quota":
        return ModelError("model_rate_limited", f"The model's account is out of credit ({cause}).")
    if status == 429:
        return TransientError("model_rate_limited", f"The model is over its rate limit ({cause}).")
    # llama.cpp answers 500 to a schema that it cannot turn into a grammar.
    if status == 408 or (status >= 500 and not _BAD_FORMAT.search(said)):
        return TransientError("model_unavailable", f"The model server is failing ({cause}).")
    return ModelError("model_rejected", f"The model server rejected the request ({cause}).")


def _wrong_address(cause: str) -> ModelError:
    message = (
        f"No chat model answers at OPENAI_BASE_URL ({cause}). "
        "Check that address, which usually ends in /v1, and FIRSTSTEP_TEXT_MODEL."
    )
    return ModelError("model_not_found", message, fatal=True)


def _blocked() -> ModelError:
    return ModelError("model_blocked", "The model's content filter withheld the reply.")


def _too_large() -> ModelError:
    return ModelError("model_unavailable", "The model server sent far more than a reply needs.")


async def _events(response: aiohttp.ClientResponse) -> AsyncGenerator[bytes, None]:
    """Yield each event's data, or the whole body from a server that does not stream."""
    if response.content_type == "text/html":
        raise _wrong_address("it sent a web page")
    if response.content_type == "application/json":
        yield await _body(response)
        return
    unread = b""
    async for chunk in response.content.iter_any():
        *lines, unread = (unread + chunk).split(b"\n")
        if len(unread) > MAX_EVENT_BYTES or response.content.total_bytes > MAX_STREAM_BYTES:
            raise _too_large()
        for data in filter(None, map(_data, lines)):
            yield data
    if data := _data(unread):
        yield data


def _data(line: bytes) -> bytes:
    return line[5:].strip() if line.startswith(b"data:") else b""


async def _body(response: aiohttp.ClientResponse) -> bytes:
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise _too_large()
    return bytes(body)


def _parse(data: bytes) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        message = "The server at OPENAI_BASE_URL sent something that is not JSON."
        raise ModelError("model_unavailable", message) from None


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(_text(part.get("text")) for part in content if _is_text_part(part))
    return content if isinstance(content, str) else ""


def _is_text_part(part: Any) -> bool:
    return bool(_field(part, "type") == "text")


def _field(value: Any, *path: str | int) -> Any:
    """Servers differ in what they leave out or set to null."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value
