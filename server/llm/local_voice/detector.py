"""Voice detection by Silero, which can tell a voice from a toothbrush or a keyboard."""

import numpy as np
from faster_whisper.vad import get_vad_model

from server.llm.local_voice.utterance import FRAME_BYTES

_FRAME = FRAME_BYTES // 2
_CONTEXT = 64


class Detector:
    """One microphone's state. All detectors share the model that comes with faster-whisper."""

    def __init__(self) -> None:
        self._session = get_vad_model().session
        self._state = [np.zeros((1, 1, 128), np.float32)] * 2
        self._context = bytes(2 * _CONTEXT)

    def chances(self, frames: bytes) -> list[float]:
        """How likely each frame is to hold speech."""
        audio = np.frombuffer(self._context + frames, "<i2").astype(np.float32) / 32768
        self._context = frames[-2 * _CONTEXT :]
        windows = np.lib.stride_tricks.sliding_window_view(audio, _CONTEXT + _FRAME)[::_FRAME]
        inputs = {"input": windows.copy(), "h": self._state[0], "c": self._state[1]}
        chances, *self._state = self._session.run(None, inputs)
        return [float(chance) for chance in chances.ravel()]
