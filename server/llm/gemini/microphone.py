"""The microphone's way to a Live socket: gated, and held while there is no socket."""

import time
from collections import deque
from collections.abc import Callable

from server import metrics
from server.llm.gemini.frames import AudioStreamEnd
from server.llm.gemini.wire import Wire
from server.llm.speech_gate import Edge, SpeechGate

# Past this much held audio the oldest is dropped, and counted.
MAX_HELD_BYTES = 30 * 32_000
_MAX_UTTERANCE_BYTES = 15 * 32_000
_STALLED_AFTER_SECONDS = 1
_LOUD_SAMPLE = 1000


class Microphone:
    def __init__(
        self, is_gated: bool, on_edge: Callable[[Edge], None], on_sound: Callable[[], None]
    ) -> None:
        self.is_gated = is_gated
        # Where audio may go at once; None makes it wait in `held`.
        self.wire: Wire | None = None
        self.held: deque[bytes | AudioStreamEnd] = deque()
        self._on_edge = on_edge
        self._gate = SpeechGate()
        self._held_bytes = 0
        # Speech that was sent and not yet answered, to send again if the socket drops.
        self._utterance: bytearray | None = None
        self._heard_at = self._answered_at = 0.0
        self._on_sound = on_sound
        self._awaits_sound = True
        self._has_detected_speech = False

    @property
    def is_speaking(self) -> bool:
        return self._gate.speaking

    def hear(self, pcm: bytes) -> None:
        self._heard_at = time.monotonic()
        self._pass_on(self._gate.feed(pcm))
        if not self.is_gated:
            # Ungated, the model may answer what our detector does not call speech.
            if self._awaits_sound and (not self._has_detected_speech or _is_loud(pcm)):
                self._awaits_sound = False
                self._on_sound()
            self._send(pcm)

    def listen_for_sound(self, *, was_interrupted: bool) -> None:
        """A reply is over. If audio came during it and cut it, that is the next turn's sound."""
        self._awaits_sound = True
        if was_interrupted and not self._has_detected_speech and self._heard_at > self._answered_at:
            self._on_sound()

    def close_if_stalled(self) -> None:
        """A muted client sends no silence, so the end of its speech has to be noticed here."""
        if self.is_speaking and time.monotonic() - self._heard_at > _STALLED_AFTER_SECONDS:
            self._pass_on(self._gate.flush())

    def note_answered(self) -> None:
        """The model took the utterance as over, so any speech from here on is a new one."""
        self._utterance, self._answered_at = None, time.monotonic()
        self._awaits_sound = False
        self._pass_on(self._gate.flush())

    def hold_again(self) -> None:
        """Queue the unanswered utterance in front of what is held."""
        if self._utterance:
            self.held.appendleft(bytes(self._utterance))
            self._held_bytes += len(self._utterance)
            if self.is_gated and not self.is_speaking:
                self.held.append(AudioStreamEnd())
            self._utterance.clear()

    def forget_utterance(self) -> None:
        self._utterance = None

    async def send_next(self, wire: Wire) -> None:
        """An item leaves `held` only once it is sent, so a failed send loses nothing."""
        item = self.held[0]
        await wire.send(item)
        if self.held and self.held[0] is item:
            self.held.popleft()
            if isinstance(item, bytes):
                self._held_bytes -= len(item)
                self._keep(item)

    def _pass_on(self, pieces: list[bytes | Edge]) -> None:
        for piece in pieces:
            if isinstance(piece, bytes):
                if self.is_gated:
                    self._send(piece)
                continue
            if piece is Edge.BEGAN:
                self._utterance, self._has_detected_speech = bytearray(), True
                self._awaits_sound = False
            elif self.is_gated:
                self.held.append(AudioStreamEnd())
            self._on_edge(piece)

    def _send(self, pcm: bytes) -> None:
        if self.wire and not self.held and self.wire.send_audio_now(pcm):
            self._keep(pcm)
            return
        self.held.append(pcm)
        self._held_bytes += len(pcm)
        while self._held_bytes > MAX_HELD_BYTES and len(self.held) > 1:
            if isinstance(oldest := self.held.popleft(), bytes):
                self._held_bytes -= len(oldest)
                metrics.DROPPED_AUDIO.inc(len(oldest))

    def _keep(self, pcm: bytes) -> None:
        if self._utterance is not None:
            self._utterance += pcm
            if len(self._utterance) > _MAX_UTTERANCE_BYTES:
                self._utterance = None


def _is_loud(pcm: bytes) -> bool:
    return max(memoryview(pcm).cast("h")[::31], default=0) > _LOUD_SAMPLE
