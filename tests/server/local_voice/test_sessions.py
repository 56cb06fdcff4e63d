"""Real speech through a real server, with no key."""

from server.llm.local_voice import DEFAULT_VOICES, synthesise
from tests.support.local_voice import MODELS_DIR, needs_voice_extra
from tests.support.openai import OpenAiSimulator
from tests.support.process import firststep
from tests.support.speech import silence, speak

pytestmark = needs_voice_extra


async def say_aloud(socket, line):
    await socket.connection.send(synthesise(line, DEFAULT_VOICES["en"], MODELS_DIR) + silence(1))


async def test_the_action_scenario_passes_aloud(tmp_path):
    arguments = ("scenario", "action", "--mode", "voice", "--language", "en")
    async with OpenAiSimulator() as model:
        # Short replies with no marker: playback is brief, and the transcripts decide every signal.
        model.script(*["Go."] * 4)
        status, out, errors = await firststep(tmp_path, *arguments, with_voice=True, **model.env)
    assert status == 0, out + errors
    assert out.count("heard> ") == 4


async def test_a_scenario_is_spoken_to_gemini_live_too(tmp_path, gemini):
    gemini.live.transcripts.extend(["I don't want to", "Please end the session"])
    arguments = ("scenario", "stop", "--mode", "voice", "--language", "en")
    status, out, errors = await firststep(tmp_path, *arguments, with_voice=True, **gemini.env)
    assert status == 0, out + errors
    assert "Signals came from: tool 1," in out


async def test_speech_cuts_the_greeting_and_is_answered_aloud(serve):
    server = await serve(with_voice=True, FIRSTSTEP_MAX_LOCAL_VOICE_USERS=1)
    async with server.session(mode="voice", greet=True) as socket:
        await socket.until("audio")
        await say_aloud(socket, "I don't want to.")
        cut = await socket.until("interrupted")
        heard = await socket.until("transcript", "audio")
        assert (heard["text"], heard["turn"]) == ("I don't want to.", cut["turn"] + 1)
        await socket.until("audio")
        await socket.send("interrupt")
        done = await socket.until("reply.done")
        assert (done["signal"], done["resist_count"], done["voiced"]) == ("resist", 1, True)

        async with server.socket() as second:
            await second.send("start", title="read", mode="voice")
            refusal = await second.until("error")
        assert (refusal["code"], refusal["fatal"]) == ("voice_busy", True)


async def test_chinese_is_heard_and_left_for_the_page_to_speak(serve):
    server = await serve(with_voice=True)
    async with server.session("刷牙", mode="voice", language="zh") as socket:
        await socket.connection.send(speak("不想做", "zh"))
        done = await socket.until("reply.done")
    assert (done["signal"], done["voiced"], socket.audio) == ("resist", False, b"")
