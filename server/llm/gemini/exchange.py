"""Where a Live conversation stands: turns the service's frames into the session's events."""

import math
import time
from enum import Enum, auto

from coach import events
from coach.model import Listener
from coach.signals import Signal
from server.llm.gemini.frames import Content, Frame, ToolCall, ToolResult
from server.llm.gemini.generations import LABELS

REPLY_DEADLINE_SECONDS = 15
_REPLY_BYTES_PER_SECOND = 48_000
# How long a new turn waits behind a cut one of which nothing has come yet.
_CUT_TURN_WAIT_SECONDS = 2
# Some models complete a turn around a tool call, and reply in the next.
_SECOND_TURN_WAIT_SECONDS = 2


class Stream(Enum):
    """The reply that is arriving."""

    NONE = auto()
    PLAYING = auto()
    # The session cut it, and the service does not know.
    DROPPED = auto()
    # The service cut it. Stray pieces may still come, and then its `turnComplete`.
    INTERRUPTED = auto()


class Awaited(Enum):
    """The reply that has not begun."""

    NONE = auto()
    WANTED = auto()
    UNWANTED = auto()


class Exchange:
    def __init__(self, listener: Listener) -> None:
        self.stream = Stream.NONE
        self.awaited = Awaited.NONE
        # The typed turn or cue, and the tool result, that were sent and have led to no reply yet.
        self.unanswered: Content | None = None
        self.unused_result: ToolResult | None = None
        # Since the last reply began, or the last typed turn was sent.
        self.has_new_speech = False
        self.open_calls: dict[str, str] = {}
        self.empty_turns = self.replies = 0
        self._listener = listener
        self._due_at = self._cut_at = -math.inf
        self._ignores_turn_end = False
        self._audio_bytes = 0
        self._odd_byte = b""

    @property
    def is_replying(self) -> bool:
        return self.stream is Stream.PLAYING or self.stream is Stream.DROPPED

    @property
    def is_idle(self) -> bool:
        return self.awaited is Awaited.NONE and not self.is_replying

    @property
    def can_take_a_note(self) -> bool:
        """Any content may interrupt a reply, so a note waits while one is wanted."""
        return self.awaited is not Awaited.WANTED and not self.is_replying

    @property
    def can_take_a_turn(self) -> bool:
        """Until a cut turn shows itself, its reply could not be told from the new turn's."""
        is_hidden = self.awaited is Awaited.UNWANTED
        return not is_hidden or time.monotonic() > self._cut_at + _CUT_TURN_WAIT_SECONDS

    @property
    def is_overdue(self) -> bool:
        """The service completes a turn only when it reckons that the audio has been played."""
        playback = self._audio_bytes / _REPLY_BYTES_PER_SECOND
        return not self.is_idle and time.monotonic() > self._due_at + playback

    def note_asked(self, content: Content) -> None:
        self.awaited, self.unanswered, self.has_new_speech = Awaited.WANTED, content, False
        self._allow(REPLY_DEADLINE_SECONDS)

    def note_result(self, result: ToolResult) -> None:
        if self.awaited is Awaited.WANTED and not self.is_replying:
            self.unused_result = result

    def note_speech(self) -> None:
        self.has_new_speech = True
        if self.awaited is Awaited.UNWANTED:
            self.awaited = Awaited.NONE
        self._listener.notify(events.SpeechBegan())

    def note_speech_going_on(self) -> None:
        """No reply to speech is due before it ends. Other replies are, however noisy the room."""
        if self.unanswered is None and not self.is_replying:
            self._allow(REPLY_DEADLINE_SECONDS)

    def cut(self) -> None:
        self.unanswered = self.unused_result = None
        if self.stream is Stream.PLAYING:
            self.stream = Stream.DROPPED
        if self.awaited is Awaited.WANTED:
            self.awaited, self._cut_at = Awaited.UNWANTED, time.monotonic()

    def fail(self, code: str, message: str) -> None:
        was_wanted = self.stream is Stream.PLAYING or self.awaited is Awaited.WANTED
        self._end_stream()
        self._stop_awaiting()
        if was_wanted:
            self._listener.notify(events.ReplyFailed(code, message))

    def lose_socket(self, code: str, message: str) -> Content | None:
        """A reply that had begun has failed. Return the turn to ask again, if one had not."""
        if self.stream is Stream.PLAYING:
            self.fail(code, message)
        again, self.unanswered = self.unanswered, None
        self._end_stream()
        if again or self.awaited is Awaited.UNWANTED:
            self.awaited = Awaited.NONE
        return again

    def gain_socket(self) -> ToolResult | None:
        """Return the tool result that the last socket may not have delivered."""
        result, self.unused_result, self.replies = self.unused_result, None, 0
        self._allow(REPLY_DEADLINE_SECONDS)
        return result

    def take(self, frame: Frame) -> None:
        if frame.activity == "ACTIVITY_START":
            self.note_speech()
        elif frame.activity == "ACTIVITY_END":
            self._listener.notify(events.SpeechEnded())
        if frame.is_interrupted:
            self._take_interruption()
        if frame.heard:
            self._take_transcript(frame.heard)
        for call in frame.calls:
            self._take_call(call)
        if frame.said or frame.audio:
            self._take_content(frame)
        if frame.is_turn_complete:
            self._take_turn_end()

    def _take_transcript(self, text: str) -> None:
        if not self.is_replying:
            self.has_new_speech = self.has_new_speech or self.unanswered is not None
        if self.awaited is Awaited.NONE and (self.has_new_speech or not self.is_replying):
            self.awaited = Awaited.WANTED
        self.note_speech_going_on()
        self._tell(events.Overheard(text))

    def _take_call(self, call: ToolCall) -> None:
        self.open_calls[call.id] = call.name
        self._allow(REPLY_DEADLINE_SECONDS)
        if self.awaited is Awaited.NONE and not self.is_replying:
            self.awaited = Awaited.WANTED
        if self.stream is Stream.PLAYING or (
            self.awaited is Awaited.WANTED and not self.is_replying
        ):
            self._tell(events.SignalReported(call.id, LABELS.get(call.signal, Signal.NONE)))

    def _take_content(self, frame: Frame) -> None:
        if self.stream is not Stream.PLAYING and not self._begin_stream():
            return
        self._allow(REPLY_DEADLINE_SECONDS)
        if frame.said and self.stream is Stream.PLAYING:
            self._listener.notify(events.ReplyText(frame.said))
        if frame.audio and not self._audio_bytes and self.stream is Stream.PLAYING:
            self._listener.notify(events.ReplyBegan())
        self._audio_bytes += len(frame.audio)
        # Either event above may have made the session cut the reply.
        if self.stream is Stream.PLAYING:
            self._play(frame.audio)

    def _begin_stream(self) -> bool:
        """Return False for a stray piece of a reply that is over."""
        if self.stream is Stream.INTERRUPTED and self.awaited is Awaited.NONE:
            return False
        if self.stream is not Stream.DROPPED:
            self.stream = Stream.DROPPED if self.awaited is Awaited.UNWANTED else Stream.PLAYING
            self._ignores_turn_end = False
            self._stop_awaiting()
        return True

    def _play(self, audio: bytes) -> None:
        if self._odd_byte or len(audio) % 2:
            audio = self._odd_byte + audio
            whole = len(audio) - len(audio) % 2
            audio, self._odd_byte = audio[:whole], audio[whole:]
        if audio:
            self._listener.play(audio)

    def _take_interruption(self) -> None:
        # Our own text interrupts whatever came before it. That is no barge-in.
        is_ours = self.unanswered is not None and not self.has_new_speech
        was_replying, was_dropped = self.is_replying, self.stream is Stream.DROPPED
        self._end_stream()
        self._ignores_turn_end = True
        if was_replying:
            self.stream = Stream.INTERRUPTED
        elif self.awaited is Awaited.UNWANTED:
            self.awaited = Awaited.NONE
        if not is_ours and (self.unanswered or not was_dropped):
            self.unanswered = self.unused_result = None
            self._tell(events.ReplyCut())

    def _take_turn_end(self) -> None:
        stream, awaited, is_ignored = self.stream, self.awaited, self._ignores_turn_end
        self._end_stream()
        if stream is Stream.PLAYING:
            self.replies, self.empty_turns = self.replies + 1, 0
            self._tell(events.ReplyEnded())
        elif stream is Stream.DROPPED or is_ignored:
            pass  # It ends the turn that was cut, not the one that is awaited.
        elif self.unused_result:
            self.unused_result, self.has_new_speech = None, False
            self._allow(_SECOND_TURN_WAIT_SECONDS)
        else:
            self._stop_awaiting()
            if awaited is Awaited.WANTED:
                self.empty_turns += 1
                self._tell(events.ReplyEnded())

    def _tell(self, event: events.LinkEvent) -> None:
        """The session decides which turn an event belongs to, and so whether a reply is due."""
        self._listener.notify(event)
        if self.awaited is Awaited.WANTED and not self._listener.has_open_turn:
            self.awaited = Awaited.NONE

    def _allow(self, seconds: float) -> None:
        self._due_at = time.monotonic() + seconds

    def _end_stream(self) -> None:
        self.stream, self._ignores_turn_end = Stream.NONE, False
        self._audio_bytes, self._odd_byte = 0, b""
        self._allow(REPLY_DEADLINE_SECONDS)

    def _stop_awaiting(self) -> None:
        self.awaited, self.has_new_speech = Awaited.NONE, False
        self.unanswered = self.unused_result = None
