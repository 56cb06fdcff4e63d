"""What a link needs from the speech models."""

from typing import Protocol

REPLY_RATE = 24_000


class Speech(Protocol):
    """The models for one session, in its language. Each call raises `ModelError` if it fails."""

    @property
    def has_voice(self) -> bool: ...

    async def detect(self, frames: bytes) -> list[float]:
        """How likely each whole frame is to hold speech."""

    async def transcribe(self, pcm: bytes) -> str: ...

    async def render(self, sentence: str) -> bytes:
        """Return 16-bit PCM at `REPLY_RATE`."""
