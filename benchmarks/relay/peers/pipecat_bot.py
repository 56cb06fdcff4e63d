"""The pipeline of Pipecat's Gemini Live example, with no local voice detector, tools or debug log.

It runs in an environment of its own, which `pipecat.txt` describes.
"""

import json
import os
import socket
import sys

import uvicorn
from fastapi import FastAPI, WebSocket
from google.genai.types import HttpOptions
from loguru import logger
from pipecat.frames.frames import Frame, InputAudioRawFrame, LLMRunFrame, OutputAudioRawFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair
from pipecat.serializers.base_serializer import FrameSerializer
from pipecat.services.google.gemini_live.llm import GeminiLiveLLMService
from pipecat.transports.websocket.fastapi import FastAPIWebsocketParams, FastAPIWebsocketTransport
from pipecat.workers.runner import WorkerRunner

BASE_URL = os.environ["GOOGLE_GEMINI_BASE_URL"]
app = FastAPI()


class BarePcm(FrameSerializer):
    async def serialize(self, frame: Frame) -> bytes | None:
        return frame.audio if isinstance(frame, OutputAudioRawFrame) else None

    async def deserialize(self, data: str | bytes) -> Frame | None:
        return InputAudioRawFrame(data, 16_000, 1) if isinstance(data, bytes) else None


@app.websocket("/v1/session")
async def relay(caller: WebSocket) -> None:
    await caller.accept()
    audio = FastAPIWebsocketParams(
        audio_in_enabled=True, audio_out_enabled=True, serializer=BarePcm()
    )
    transport = FastAPIWebsocketTransport(caller, audio)
    model = GeminiLiveLLMService(
        api_key=os.environ["GEMINI_API_KEY"],
        http_options=HttpOptions(base_url=BASE_URL, api_version="v1beta"),
        file_api_base_url=f"{BASE_URL}/v1beta/files",
        inference_on_context_initialization=False,
    )
    heard, said = LLMContextAggregatorPair(LLMContext(), realtime_service_mode=True)
    worker = PipelineWorker(
        Pipeline([transport.input(), heard, model, transport.output(), said]),
        params=PipelineParams(enable_metrics=True, enable_usage_metrics=True),
    )

    @transport.event_handler("on_client_connected")
    async def begin(*_: object) -> None:
        await worker.queue_frame(LLMRunFrame())

    @transport.event_handler("on_client_disconnected")
    async def end(*_: object) -> None:
        await worker.cancel()

    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    await runner.run()


if __name__ == "__main__":
    logger.remove()
    logger.add(sys.stderr, level="WARNING")
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    print(json.dumps({"event": "listening", "url": url}), file=sys.stderr)
    uvicorn.Server(uvicorn.Config(app, loop="uvloop", log_level="warning")).run([listener])
