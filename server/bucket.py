"""A token bucket: a steady rate, with room for a burst."""

import time
from typing import Self


class Bucket:
    def __init__(self, per_second: float, burst: float) -> None:
        self._per_second = per_second
        self._burst = self._level = burst
        self._filled_at = time.monotonic()

    @classmethod
    def of(cls, per_minute: int) -> Self:
        """Half of a minute's allowance may be spent at once."""
        return cls(per_minute / 60, max(1, per_minute / 2))

    @property
    def is_full(self) -> bool:
        self._refill()
        return self._level >= self._burst

    def take(self, amount: float = 1) -> bool:
        self._refill()
        if amount > self._level:
            return False
        self._level -= amount
        return True

    def _refill(self) -> None:
        now = time.monotonic()
        self._level = min(self._burst, self._level + (now - self._filled_at) * self._per_second)
        self._filled_at = now
