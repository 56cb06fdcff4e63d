"""Frames recorded from the real service, replayed through the link."""

import base64

import pytest
import yaml

from tests.support.gemini.live import Habits
from tests.support.server import eventually


def received_frames(path):
    interactions = yaml.safe_load(path.read_text())["interactions"]
    frames = [step["data"] for step in interactions if step.get("direction") == "received"]
    return [frame for frame in frames if "setupComplete" not in frame]


@pytest.mark.parametrize(
    "name",
    [
        "audio_in_server_vad_turn",
        "history_seeding_parity_3.1",
        "text_in_audio_out_turn",
        "text_tool_round_parity_3.1",
        "tool_call_round",
    ],
)
async def test_a_recorded_turn_arrives_whole(public_data, serve, gemini, name):
    frames = received_frames(public_data / "live-recordings" / f"{name}.yaml")
    contents = [frame.get("serverContent", {}) for frame in frames]
    heard, said = (
        "".join(content.get(key, {}).get("text", "") for content in contents).strip()
        for key in ("inputTranscription", "outputTranscription")
    )
    parts = [part for content in contents for part in content.get("modelTurn", {}).get("parts", [])]
    audio = b"".join(base64.b64decode(p["inlineData"]["data"]) for p in parts if "inlineData" in p)
    calls = [call["id"] for f in frames for call in f.get("toolCall", {}).get("functionCalls", [])]

    gemini.live.habits = Habits(reply="never")
    async with (await serve(**gemini.env)).session(mode="voice") as socket:
        connection = await eventually(lambda: gemini.live.connections and gemini.live.current)
        if not heard:
            await socket.send("text", text="hello")
            await eventually(lambda: connection.contents)
        for frame in frames:
            await connection.send(frame)
        done = await socket.until("reply.done")
        await eventually(lambda: [result["id"] for result in connection.tool_results] == calls)

    assert (done["text"], done["resist_count"]) == (said, 0)
    assert socket.audio == audio[: len(audio) // 2 * 2]
    assert [m["text"] for m in socket.all("transcript")][-1:] == ([heard] if heard else [])
