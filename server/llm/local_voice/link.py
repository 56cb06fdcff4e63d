"""A voice link around any replier: it transcribes the user, and reads the reply aloud."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from coach.events import (
    LinkEvent,
    ReplyBegan,
    ReplyCut,
    ReplyEnded,
    ReplyFailed,
    ReplyText,
    SpeechBegan,
    SpeechEnded,
    Transcribed,
)
from coach.model import Listener, ModelError, Prompt, Replier
from server.llm.local_voice.hearing import Hearing
from server.llm.local_voice.sentences import Sentences
from server.llm.local_voice.speech import REPLY_RATE, Speech
from server.llm.text_link import stream_reply

BYTES_PER_SECOND = 2 * REPLY_RATE
CHUNK_BYTES = BYTES_PER_SECOND // 5
# The next sentence is rendered once the client has less than this left to play.
LEAD_SECONDS = 5

Outcome = ReplyEnded | ReplyFailed


@dataclass(slots=True)
class _Reply:
    prompt: Prompt
    # Sentences, then how the text ended. The session cuts a reply that grows too long.
    script: asyncio.Queue[str | Outcome] = field(default_factory=asyncio.Queue)
    tasks: list[asyncio.Task[None]] = field(default_factory=list)
    is_audible: bool = False
    plays_until: float = 0


class LocalVoiceLink:
    """Speech cuts a reply that can be heard. One that cannot yet is held until the speech ends,
    and then dropped only if there were words in it, so that a cough costs no answer.
    """

    def __init__(
        self,
        listener: Listener,
        replier: Replier,
        speech: Speech,
        seat: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self._listener = listener
        self._replier = replier
        self._speech = speech
        self._seat = seat
        self._hearing = Hearing(speech, self._on_heard)
        self._reply: _Reply | None = None
        self._asked = asyncio.Event()
        self._user_is_quiet = asyncio.Event()
        self._user_is_quiet.set()

    async def run(self) -> None:
        try:
            with self._seat():
                async with asyncio.TaskGroup() as tasks:
                    tasks.create_task(self._hearing.run(tasks))
                    await self._start_replies(tasks)
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    def hear(self, pcm: bytes) -> None:
        self._hearing.add(pcm)

    def ask(self, prompt: Prompt) -> None:
        self.cut()
        self._reply = _Reply(prompt)
        self._asked.set()

    def cut(self) -> None:
        reply, self._reply = self._reply, None
        for task in reply.tasks if reply else ():
            task.cancel()

    async def _start_replies(self, tasks: asyncio.TaskGroup) -> None:
        while True:
            await self._asked.wait()
            self._asked.clear()
            if reply := self._reply:
                reply.tasks = [tasks.create_task(job(reply)) for job in (self._write, self._speak)]

    def _on_heard(self, event: LinkEvent) -> None:
        reply = self._reply
        match event:
            case SpeechBegan():
                self._user_is_quiet.clear()
                self._listener.notify(event)
                if reply and reply.is_audible:
                    self._end(reply, ReplyCut())
            case Transcribed():
                if reply:
                    self._end(reply, ReplyCut())
                self._listener.notify(event)
            case SpeechEnded():
                self._user_is_quiet.set()
                self._listener.notify(event)

    async def _write(self, reply: _Reply) -> None:
        sentences = Sentences()

        def queue(ready: list[str]) -> None:
            for sentence in ready if self._speech.has_voice else ():
                reply.script.put_nowait(sentence)

        def take(piece: str) -> None:
            # A cancelled task runs on until it next waits, which a quick replier may never do.
            if self._reply is reply:
                self._listener.notify(ReplyText(piece))
                queue(sentences.feed(piece))

        try:
            await stream_reply(self._replier(self._listener.briefing(), reply.prompt), take)
        except ModelError as error:
            if error.fatal:
                raise
            reply.script.put_nowait(ReplyFailed(error.code, str(error)))
        else:
            queue(sentences.finish())
            reply.script.put_nowait(ReplyEnded())

    async def _speak(self, reply: _Reply) -> None:
        now = asyncio.get_running_loop().time
        while isinstance(line := await reply.script.get(), str):
            await asyncio.sleep(reply.plays_until - now() - LEAD_SECONDS)
            try:
                pcm = await self._speech.render(line)
            except ModelError as error:
                self._end(reply, ReplyFailed(error.code, str(error)))
                return
            await self._user_is_quiet.wait()
            reply.plays_until = max(reply.plays_until, now()) + len(pcm) / BYTES_PER_SECOND
            self._play(reply, pcm)
        await asyncio.sleep(reply.plays_until - now())
        self._end(reply, line)

    def _play(self, reply: _Reply, pcm: bytes) -> None:
        if pcm and not reply.is_audible:
            reply.is_audible = True
            self._listener.notify(ReplyBegan())
        if self._reply is reply:
            for start in range(0, len(pcm), CHUNK_BYTES):
                self._listener.play(pcm[start : start + CHUNK_BYTES])

    def _end(self, reply: _Reply, event: Outcome | ReplyCut) -> None:
        if self._reply is reply:
            self.cut()
            self._listener.notify(event)
