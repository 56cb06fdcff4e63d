"""Gemini's streaming text, for typed chat: Live models do not answer in text."""

import asyncio
import random
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import cast

import aiohttp
from google import genai
from google.genai import errors, types

from coach.model import ModelError, TextRequest
from server import metrics
from server.llm.gemini.client import model_error, unreachable

DEFAULT_MODEL = "gemini-3.5-flash-lite"
RETRY_AFTER_SECONDS = (0.4, 1.2)
# Thinking counts against this, so it is far above the length of any reply.
_MAX_OUTPUT_TOKENS = 4096
_PASSING = ("model_rate_limited", "model_unavailable")
_UNBLOCKED = (None, types.FinishReason.STOP, types.FinishReason.MAX_TOKENS)


class GeminiText:
    def __init__(self, client: genai.Client, model: str | None) -> None:
        self._client = client
        self._model = model or DEFAULT_MODEL

    async def stream(self, request: TextRequest) -> AsyncGenerator[str, None]:
        for delay in (*RETRY_AFTER_SECONDS, None):
            has_begun = False
            try:
                async with aclosing(self._attempt(request)) as pieces:
                    async for piece in pieces:
                        has_begun = True
                        yield piece
                return
            except ModelError as error:
                if has_begun or delay is None or error.fatal or error.code not in _PASSING:
                    raise
                await asyncio.sleep(delay * random.uniform(0.75, 1.25))

    async def _attempt(self, request: TextRequest) -> AsyncGenerator[str, None]:
        usage = None
        try:
            stream = await self._client.aio.models.generate_content_stream(
                model=self._model, contents=request.lines[-1].text, config=_config(request)
            )
            chunks = cast("AsyncGenerator[types.GenerateContentResponse, None]", stream)
            async with aclosing(chunks):
                async for chunk in chunks:
                    usage = chunk.usage_metadata or usage
                    if text := _text_of(chunk):
                        yield text
                    _raise_if_blocked(chunk)
        except errors.APIError as error:
            raise model_error(error.code, error.message or "", "FIRSTSTEP_TEXT_MODEL") from None
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise unreachable(error) from None
        finally:
            if usage:
                metrics.MODEL_TOKENS.labels("text", "prompt").inc(usage.prompt_token_count or 0)
                metrics.MODEL_TOKENS.labels("text", "reply").inc(usage.candidates_token_count or 0)


def _contents(request: TextRequest) -> list[dict[str, object]]:
    return [
        {"role": "user" if line.role == "user" else "model", "parts": [{"text": line.text}]}
        for line in request.lines
    ]


def _config(request: TextRequest) -> types.GenerateContentConfig:
    return types.GenerateContentConfig(
        # This replaces `contents`, where each line would cost the SDK's models half a millisecond.
        http_options=types.HttpOptions(extra_body={"contents": _contents(request)}),
        system_instruction=request.system,
        max_output_tokens=_MAX_OUTPUT_TOKENS,
        response_mime_type="application/json" if request.schema else None,
        response_json_schema=request.schema,
        automatic_continuation=False,
        automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
    )


def _text_of(chunk: types.GenerateContentResponse) -> str:
    content = chunk.candidates[0].content if chunk.candidates else None
    parts = (content.parts if content else None) or []
    return "".join(part.text for part in parts if part.text and not part.thought)


def _raise_if_blocked(chunk: types.GenerateContentResponse) -> None:
    finish = chunk.candidates[0].finish_reason if chunk.candidates else None
    block = chunk.prompt_feedback.block_reason if chunk.prompt_feedback else None
    if reason := block or (finish if finish not in _UNBLOCKED else None):
        raise ModelError("model_blocked", f"Gemini blocked the reply ({reason.value}).")
