"""Lets speech through and withholds the silence around it, cheaply enough for every frame."""

import math
import struct
from collections import deque
from enum import Enum, auto

import webrtcvad

SAMPLE_RATE = 16_000
FRAME_SECONDS = 0.02
FRAME_BYTES = 640

# Every fourth sample, and its neighbour, is enough to judge a frame's level.
_SAMPLES = struct.Struct("<" + "h6x" * 80)
_NEIGHBOURS = struct.Struct("<" + "2xh4x" * 80)
_FULL_SCALE = 32768 * math.sqrt(80)
_INAUDIBLE = _FULL_SCALE * 10 ** (-66 / 20)
_LOUDEST_ROOM = _FULL_SCALE * 10 ** (-35 / 20)
_RISE = 1.6
_BLOCK_FRAMES = 25
_BLOCKS = 5
_ONSET_FRAMES = 3


class Edge(Enum):
    BEGAN = auto()
    ENDED = auto()


class _Background:
    """The room's level, taken as the lowest of the last few seconds: speech always has gaps."""

    def __init__(self) -> None:
        self._level: float | None = None
        self._lowest = math.inf
        self._frames = 0
        self._blocks = deque([_LOUDEST_ROOM], maxlen=_BLOCKS)
        self._floor = _LOUDEST_ROOM

    def is_exceeded_by(self, level: float) -> bool:
        level = self._level = level if self._level is None else (self._level + level) / 2
        if level < self._lowest:
            self._lowest = level
            self._floor = min(self._floor, level)
        self._frames += 1
        if self._frames == _BLOCK_FRAMES:
            self._blocks.append(self._lowest)
            self._floor, self._lowest, self._frames = min(self._blocks), math.inf, 0
        return level > _INAUDIBLE and level > self._floor * _RISE


class SpeechGate:
    """Takes 16 kHz PCM in chunks of any even size. Each sample comes out once or not at all."""

    def __init__(self, trailing_seconds: float = 1.0, pre_roll_seconds: float = 0.5) -> None:
        self.speaking = False
        self._trailing_frames = max(1, round(trailing_seconds / FRAME_SECONDS))
        self._pre_roll: deque[bytes] = deque(maxlen=round(pre_roll_seconds / FRAME_SECONDS))
        self._vad = webrtcvad.Vad(1)
        self._low, self._high = _Background(), _Background()
        self._partial_frame = b""
        self._voiced_run = 0
        self._quiet_run = 0

    def feed(self, pcm: bytes) -> list[bytes | Edge]:
        """Return `BEGAN`, the pre-roll, the speech, the trailing silence and `ENDED` as they come.

        While the gate is open nothing is held back, not even part of a frame.
        """
        out: list[bytes | Edge] = []
        audio = self._partial_frame + pcm
        unsent = len(self._partial_frame)
        whole = len(audio) - len(audio) % FRAME_BYTES
        for end in range(FRAME_BYTES, whole + 1, FRAME_BYTES):
            frame = audio[end - FRAME_BYTES : end]
            self._judge(frame)
            if self.speaking:
                if self._quiet_run >= self._trailing_frames:
                    self.speaking = False
                    out += (audio[unsent:end], Edge.ENDED)
            elif self._voiced_run >= _ONSET_FRAMES:
                self.speaking, unsent = True, end
                out += (Edge.BEGAN, b"".join((*self._pre_roll, frame)))
                self._pre_roll.clear()
            else:
                self._pre_roll.append(frame)
        if self.speaking and unsent < len(audio):
            out.append(audio[unsent:])
        self._partial_frame = audio[whole:]
        return out

    def flush(self) -> list[bytes | Edge]:
        """Close the gate because the audio has stopped coming. Return `ENDED` if it was open."""
        was_speaking, self.speaking = self.speaking, False
        self._partial_frame, self._voiced_run = b"", 0
        self._pre_roll.clear()
        return [Edge.ENDED] if was_speaking else []

    def _judge(self, frame: bytes) -> None:
        samples = _SAMPLES.unpack(frame)
        low = self._low.is_exceeded_by(math.hypot(*samples))
        high = self._high.is_exceeded_by(math.dist(samples, _NEIGHBOURS.unpack(frame)))
        if (low or high) and self._vad.is_speech(frame, SAMPLE_RATE):
            self._voiced_run += 1
            self._quiet_run = 0
        else:
            self._voiced_run = 0
            self._quiet_run += 1
