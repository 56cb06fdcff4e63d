"""Text to speech, by Piper."""

import json
import re
from pathlib import Path

import numpy as np
import onnxruntime
import soxr
from piper import PiperConfig, PiperVoice, SynthesisConfig

from server.llm.local_voice.downloads import find_voice, loading

SENTENCE_GAP_SECONDS = 0.15
# Piper takes [[this]] for raw phonemes, and refuses a NUL.
_UNSAFE = re.compile(r"[\[\0]")
# Piper peaks at full scale, and resampling overshoots a little.
_VOLUME = 0.85
_NATURAL = SynthesisConfig(volume=_VOLUME)
_STEADY = SynthesisConfig(volume=_VOLUME, noise_scale=0, noise_w_scale=0)


class Speaker:
    def __init__(self, voice: str, models_dir: Path) -> None:
        options = onnxruntime.SessionOptions()
        # Idle threads would otherwise spin on the cores that Whisper and the event loop need.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        with loading(f"the Piper voice {voice}"):
            path = find_voice(voice, models_dir)
            config = PiperConfig.from_dict(json.loads(Path(f"{path}.json").read_bytes()))
            session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
            self._voice = PiperVoice(session, config, download_dir=models_dir)
            self.render("OK.", config.sample_rate)

    def render(self, text: str, rate: int, *, steady: bool = False) -> bytes:
        """A `steady` rendering has none of the random variation that makes speech sound alive."""
        gap = np.zeros(round(SENTENCE_GAP_SECONDS * rate), np.float32)
        line = _UNSAFE.sub(" ", text).strip()
        # Piper slurs the end of a line that has no full stop.
        line += "." if line[-1:].isalnum() else ""
        chunks = self._voice.synthesize(line, _STEADY if steady else _NATURAL)
        sentences = (soxr.resample(c.audio_float_array, c.sample_rate, rate) for c in chunks)
        return b"".join(
            (np.clip(np.concatenate([audio, gap]), -1, 1) * 32767).astype("<i2").tobytes()
            for audio in sentences
        )
