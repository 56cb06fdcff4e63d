"""A made-up utterance that voice detectors take for speech, so that tests need no synthesiser."""

import math
import struct
from functools import cache


def silence(seconds):
    return bytes(int(seconds * 16_000) * 2)


@cache
def vowel(seconds=0.4, pitch=140):
    count = int(seconds * 16_000)

    def sample(n):
        harmonics = sum(math.sin(2 * math.pi * pitch * k * n / 16_000) / k for k in range(1, 12))
        return int(5000 * math.sin(math.pi * n / count) ** 0.3 * harmonics)

    return struct.pack(f"<{count}h", *map(sample, range(count)))


def utterance(pitch=140):
    return silence(0.2) + vowel(pitch=pitch) + silence(1.5)


async def stream(socket, pcm):
    for at in range(0, len(pcm), 640):
        await socket.connection.send(pcm[at : at + 640])


async def speak(socket):
    """Say one utterance, and return the end of its reply."""
    await stream(socket, utterance())
    return await socket.until("reply.done", "error")
