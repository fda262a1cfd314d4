"""Paces the requests to a server: all back off together after a refusal, and speed up again with each success."""

import random

LONGEST_WAIT = 600.0
_FIRST_BACKOFF = 0.5
_LONGEST_BACKOFF = 60.0
_MAX_PAUSES = 12


def backoff(tries: int) -> float:
    """Return the seconds to wait after this many earlier retries. The wait doubles up to a cap, with some jitter."""
    return min(_FIRST_BACKOFF * 2.0 ** min(tries, 10), _LONGEST_BACKOFF) * random.uniform(0.75, 1)


class Pacer:
    """Keeps one server's limit on concurrent requests, and the time at which its pause ends."""

    def __init__(self, ceiling: int) -> None:
        self._ceiling = ceiling
        self._limit = float(ceiling)
        self._slowed_at = float("-inf")
        self._pauses = 0
        self.resume_at = float("-inf")

    def allows(self, active: int, now: float) -> bool:
        """Tell whether another request may start now, beside the `active` ones."""
        return active < int(self._limit) and now >= self.resume_at

    def succeeded(self) -> None:
        """Raise the limit a little after a reply, and forget the pauses."""
        self.start_afresh()
        self._limit = min(self._ceiling, self._limit + max(1 / self._limit, 0.2))

    def start_afresh(self) -> None:
        """Start the count of pauses afresh."""
        self._pauses = 0

    def refused(self, sent_at: float, now: float, retry_after: float | None) -> bool:
        """Pause after a rate limit or an overload. Return False if the wait is too long or the pauses too many.

        The limit on concurrent requests is halved too, unless this request was sent before the last halving.
        """
        if sent_at > self._slowed_at:  # requests that left before the last slowdown say nothing new
            self._limit, self._slowed_at = max(1.0, self._limit / 2), now
            self._pauses += 1
        wait = backoff(self._pauses - 1) if retry_after is None else retry_after
        if self._pauses > _MAX_PAUSES // 2:
            wait = max(wait, backoff(self._pauses - _MAX_PAUSES // 2))  # its Retry-After was too hopeful
        if wait > LONGEST_WAIT or self._pauses > _MAX_PAUSES:
            return False
        self.resume_at = max(self.resume_at, now + wait)
        return True
