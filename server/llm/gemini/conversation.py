"""What to send up a Live socket next, and what to send again on the one after it."""

import time
from collections import deque

from coach.events import SpeechEnded
from coach.model import Line, Listener, ModelError, Prompt
from prompts import Language, load
from server.llm.gemini.exchange import Exchange
from server.llm.gemini.frames import Content, Frame, ToolResult
from server.llm.gemini.microphone import Microphone
from server.llm.gemini.wire import Wire
from server.llm.speech_gate import Edge

# Speech that has drawn no transcript or reply by now was only noise.
_NOISE_AFTER_SECONDS = 3


class Conversation:
    def __init__(
        self, listener: Listener, language: Language, is_gated: bool, sends_notes: bool
    ) -> None:
        self.exchange = Exchange(listener)
        self.microphone = Microphone(is_gated, self._note_edge)
        # Nothing but the history has gone up this socket.
        self.is_on_bare_seed = False
        self._listener = listener
        self._language = language
        # Whether a tone instruction may go up by itself, or must wait for a typed turn.
        self._sends_notes = sends_notes
        self._first: deque[Content | ToolResult] = deque()
        self._note: Content | None = None
        self._sent_note: Content | None = None
        self._turn: Content | None = None
        self._turn_without_files: Content | None = None

    @property
    def is_between_turns(self) -> bool:
        exchange = self.exchange
        return exchange.is_idle and not exchange.has_unanswered_speech and not self._first

    @property
    def needs_model(self) -> bool:
        return self._turn is not None or any(isinstance(i, bytes) for i in self.microphone.held)

    @property
    def has_something_to_send(self) -> bool:
        return bool(self._next_control() or self.microphone.held)

    def ask(self, prompt: Prompt) -> None:
        words = Line("user", prompt.text)
        files = (Line("user", prompt.new_material),) if prompt.new_material else ()
        self._turn, self._turn_without_files = (
            Content((*files, words), True),
            Content((words,), True),
        )

    def steer(self, instruction: str) -> None:
        self._note = Content((Line("user", instruction),), False)

    def answer(self, call_id: str, result: str) -> None:
        name = self.exchange.call_names.pop(call_id)
        if call_id:
            self._first.append(ToolResult(call_id, name, result))

    def cut(self) -> None:
        if self._turn and self._turn != self._turn_without_files:
            # The session has handed these files over, and will not do so again.
            self._first.append(Content(self._turn.lines[:-1], False))
        self._turn = None
        self.exchange.cut()

    def take(self, frame: Frame) -> None:
        exchange, was_replying = self.exchange, self.exchange.is_replying
        exchange.take(frame)
        # A call in a cut turn never reaches the session, yet the model waits for its result.
        for call_id in list(exchange.call_names):
            self.answer(call_id, load("coaching", self._language)["stay_silent"])
        if not was_replying and (frame.audio or frame.said):
            self._sent_note = None
            self.microphone.note_answered()

    async def send_next(self, wire: Wire) -> None:
        item = self._next_control()
        self.is_on_bare_seed = False
        if item is None:
            await self.microphone.send_next(wire)
            return
        if item is self._turn:
            self._turn = None
            self.exchange.note_asked(item)
        elif item is self._note:
            self._note, self._sent_note = None, item
        elif isinstance(self._first.popleft(), Content):
            self.is_on_bare_seed = True
        elif isinstance(item, ToolResult) and not self.exchange.is_replying:
            self.exchange.unused_result = item
        await wire.send(item)

    def check_deadlines(self) -> None:
        exchange = self.exchange
        self.microphone.close_if_stalled()
        if self.microphone.is_speaking and not exchange.is_replying:
            return
        if exchange.is_idle and time.monotonic() > exchange.active_at + _NOISE_AFTER_SECONDS:
            exchange.has_unanswered_speech = False
            self.microphone.forget_utterance()
        if not exchange.is_overdue:
            return
        # A model may let speech pass on purpose, and a late transcript awaits no reply at all.
        is_stuck = exchange.is_replying or exchange.unanswered or exchange.has_unanswered_speech
        if exchange.has_unanswered_speech and self._sent_note:
            # Some models stop answering speech after a note.
            self._sends_notes = False
        error = ModelError("model_timeout", "Gemini did not answer in time. Please try again.")
        self.microphone.forget_utterance()
        exchange.fail(error.code, str(error))
        if is_stuck:
            raise error

    def begin(self, seed: Content | None) -> None:
        """A socket has opened: with a `seed` if it knows nothing, or else resumed."""
        exchange = self.exchange
        exchange.replies, exchange.active_at = 0, time.monotonic()
        if seed is not None:
            self._first = deque([seed] if seed.lines else [])
            self._note = self._note or self._sent_note
            self._turn = self._turn and self._turn_without_files
        elif exchange.unused_result:
            # A resumed model that still waits for a result would leave the next turn unanswered.
            self._first.appendleft(exchange.unused_result)
        exchange.unused_result = None

    def end(self, code: str, message: str) -> None:
        """The socket is gone. A turn of which nothing has come is asked again on the next."""
        exchange = self.exchange
        if exchange.is_replying and not exchange.unanswered:
            exchange.fail(code, message)
            return
        self._turn, exchange.unanswered = self._turn or exchange.unanswered, None
        awaits_speech_reply = (
            exchange.is_expecting and not exchange.is_discarding and not self._turn
        )
        exchange.reset()
        exchange.is_expecting = awaits_speech_reply

    def give_up(self, code: str, message: str) -> None:
        """The service rejected something, so nothing that was under way is sent again."""
        self._sent_note = None
        self.microphone.forget_utterance()
        if not self.exchange.is_idle:
            self.exchange.fail(code, message)

    def _next_control(self) -> Content | ToolResult | None:
        if self._first:
            return self._first[0]
        if self._turn and self.exchange.can_take_a_turn:
            return self._note or self._turn
        # Any content may interrupt a reply, so a note waits until there is none.
        return self._note if self._sends_notes and self.exchange.is_idle else None

    def _note_edge(self, edge: Edge) -> None:
        if edge is Edge.BEGAN:
            self.exchange.note_speech()
        else:
            self.exchange.active_at = time.monotonic()
            self._listener.notify(SpeechEnded())
