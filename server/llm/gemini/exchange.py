"""Where a Live conversation stands: turns the service's frames into the session's events."""

import math
import time

from coach import events
from coach.model import Listener
from coach.signals import Signal
from server.llm.gemini.frames import Content, Frame, ToolResult
from server.llm.gemini.generations import LABELS

REPLY_DEADLINE_SECONDS = 15
_REPLY_BYTES_PER_SECOND = 48_000
# How long a new turn waits behind a cut one of which nothing has come yet.
_CUT_TURN_WAIT_SECONDS = 2


class Exchange:
    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        # The typed turn or cue that was sent and has no reply yet.
        self.unanswered: Content | None = None
        # The tool result that was sent and has led to no reply yet.
        self.unused_result: ToolResult | None = None
        self.call_names: dict[str, str] = {}
        self.has_unanswered_speech = False
        self.is_expecting = False
        self.is_replying = False
        self.is_discarding = False
        self.empty_turns = 0
        self.replies = 0
        self.active_at = time.monotonic()
        self._cut_at = -math.inf
        self._audio_bytes = 0
        self._odd_byte = b""
        self._was_interrupted = False

    @property
    def is_idle(self) -> bool:
        return not (self.is_expecting or self.is_replying)

    @property
    def can_take_a_turn(self) -> bool:
        """Until a cut turn shows itself, its reply could not be told from the new turn's."""
        is_hidden = self.is_discarding and not self.is_replying
        return not is_hidden or time.monotonic() > self._cut_at + _CUT_TURN_WAIT_SECONDS

    @property
    def is_overdue(self) -> bool:
        """The service completes a turn only when it reckons that the audio has been played."""
        playback = self._audio_bytes / _REPLY_BYTES_PER_SECOND
        late = time.monotonic() > self.active_at + playback + REPLY_DEADLINE_SECONDS
        return late and not self.is_idle

    def note_asked(self, content: Content) -> None:
        self.is_discarding = self.is_discarding and self.is_replying
        self.unanswered, self.is_expecting, self.active_at = content, True, time.monotonic()

    def note_speech(self) -> None:
        self.is_discarding = self.is_discarding and self.is_replying
        self.has_unanswered_speech, self.active_at = True, time.monotonic()
        self._listener.notify(events.SpeechBegan())

    def cut(self) -> None:
        self.unanswered = None
        if not self.is_idle:
            self.is_discarding, self._cut_at = True, time.monotonic()

    def fail(self, code: str, message: str) -> None:
        was_wanted = not self.is_discarding or self.unanswered is not None
        self.unanswered, self.has_unanswered_speech = None, False
        self.reset()
        if was_wanted:
            self._listener.notify(events.ReplyFailed(code, message))

    def reset(self) -> None:
        self.is_expecting = self.is_replying = self.is_discarding = self._was_interrupted = False
        self._audio_bytes, self._odd_byte, self.active_at = 0, b"", time.monotonic()

    def take(self, frame: Frame) -> None:
        if frame.activity == "ACTIVITY_START":
            self.note_speech()
        elif frame.activity == "ACTIVITY_END":
            self._listener.notify(events.SpeechEnded())
        if frame.is_interrupted:
            self._take_interruption()
        if frame.heard:
            self.is_expecting, self.active_at = self.is_expecting or self.is_idle, time.monotonic()
            self._listener.notify(events.Overheard(frame.heard))
        for call in frame.calls:
            self.is_expecting, self.active_at = True, time.monotonic()
            self.call_names[call.id] = call.name
            if not self.is_discarding:
                label = LABELS.get(call.signal, Signal.NONE)
                self._listener.notify(events.SignalReported(call.id, label))
        if frame.said or frame.audio:
            self._take_content(frame)
        if frame.is_turn_complete:
            self._take_turn_end()

    def _take_content(self, frame: Frame) -> None:
        self.active_at = time.monotonic()
        if self._was_interrupted and not self.is_expecting:
            return
        if not self.is_replying:
            self.is_replying, self._was_interrupted = True, False
            self.is_expecting = self.has_unanswered_speech = False
            self.unanswered = self.unused_result = None
        if frame.said and not self.is_discarding:
            self._listener.notify(events.ReplyText(frame.said))
        if frame.audio:
            if not self._audio_bytes and not self.is_discarding:
                self._listener.notify(events.ReplyBegan())
            self._audio_bytes += len(frame.audio)
            # Either event above may have made the session cut the reply.
            if not self.is_discarding:
                self._play(frame.audio)

    def _play(self, audio: bytes) -> None:
        if self._odd_byte or len(audio) % 2:
            audio = self._odd_byte + audio
            whole = len(audio) - len(audio) % 2
            audio, self._odd_byte = audio[:whole], audio[whole:]
        if audio:
            self._listener.play(audio)

    def _take_interruption(self) -> None:
        # Our own text interrupts whatever came before it. That is no barge-in.
        is_ours = self.unanswered is not None and not self.has_unanswered_speech
        was_wanted = not self.is_discarding or self.unanswered is not None
        still_expecting = is_ours or (self.is_expecting and not self.is_replying and was_wanted)
        self.reset()
        self.is_expecting, self._was_interrupted = still_expecting, True
        if not is_ours:
            self.unanswered = None
            if was_wanted:
                self._listener.notify(events.ReplyCut())

    def _take_turn_end(self) -> None:
        if self._was_interrupted:
            # It ends the turn that was cut, not the one that is awaited.
            self._was_interrupted = False
            return
        was_cut, had_reply, was_expecting = self.is_discarding, self.is_replying, self.is_expecting
        if not had_reply and self.unused_result and not was_cut:
            # Some models complete a turn around a tool call, and reply in the next.
            self.unused_result = None
            return
        self.reset()
        if was_cut:
            self.is_expecting = self.unanswered is not None
            return
        self.unanswered = self.unused_result = None
        self.replies += had_reply
        self.empty_turns = 0 if had_reply else self.empty_turns + was_expecting
        if had_reply or was_expecting:
            self._listener.notify(events.ReplyEnded())
