"""How many requests may be out, and when: everyone backs off together, and speeds up again with each success."""

import random

LONGEST_WAIT = 600.0
_FIRST_BACKOFF = 0.5
_LONGEST_BACKOFF = 60.0
_FRUITLESS_PAUSES = 12


def backoff(tries: int) -> float:
    return min(_FIRST_BACKOFF * 2.0 ** min(tries, 10), _LONGEST_BACKOFF) * random.uniform(0.75, 1)


class Pacer:
    def __init__(self, ceiling: int) -> None:
        self._ceiling = ceiling
        self._limit = float(ceiling)
        self._slowed_at = float("-inf")
        self._pauses = 0
        self.resume_at = float("-inf")

    def allows(self, out: int, now: float) -> bool:
        return out < int(self._limit) and now >= self.resume_at

    def succeeded(self) -> None:
        self._pauses = 0
        self._limit = min(self._ceiling, self._limit + max(1 / self._limit, 0.2))

    def refused(self, sent_at: float, now: float, retry_after: float | None) -> bool:
        """Slow down after a 429 or a 503. False when waiting has stopped being of use."""
        if sent_at > self._slowed_at:  # requests that left before the last slowdown say nothing new
            self._limit, self._slowed_at = max(1.0, self._limit / 2), now
            self._pauses += 1
        wait = backoff(self._pauses - 1) if retry_after is None else retry_after
        if self._pauses > _FRUITLESS_PAUSES // 2:
            wait = max(wait, backoff(self._pauses - _FRUITLESS_PAUSES // 2))  # its Retry-After was too hopeful
        if wait > LONGEST_WAIT or self._pauses > _FRUITLESS_PAUSES:
            return False
        self.resume_at = max(self.resume_at, now + wait)
        return True
