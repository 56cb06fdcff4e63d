"""Voice with no key: Silero, Whisper and Piper around any text link. It needs the extra `voice`.

Only `engines` and what it imports need the extra, and they load when they are first used.
"""

import os

from server.llm.local_voice.service import (
    DEFAULT_VOICES,
    DEFAULT_WHISPER,
    LocalVoice,
    is_installed,
    synthesise,
)

__all__ = ["DEFAULT_VOICES", "DEFAULT_WHISPER", "LocalVoice", "is_installed", "synthesise"]

# Both libraries report usage unless these are set before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
