"""A token bucket that fills with the source's own time, so that what it allows never depends on the machine."""

from collections.abc import Callable


class TokenBucket:
    def __init__(self, *, per_second: float, capacity: float) -> None:
        self._per_second, self._capacity, self._tokens = per_second, capacity, capacity

    def refill(self) -> None:
        """Add one second's tokens."""
        self._tokens = min(self._tokens + self._per_second, self._capacity)

    def take(self, tokens: float, *, keeping: float = 0.0, provided: Callable[[], bool] = lambda: True) -> bool:
        """Take `tokens`, if that leaves at least `keeping`. Only then is `provided` asked."""
        if enough := self._tokens - tokens >= keeping and provided():
            self._tokens -= tokens
        return enough
