"""A token bucket that fills with the source's own time, so that what it allows never depends on the machine."""


class TokenBucket:
    def __init__(self, *, per_second: float, capacity: float) -> None:
        self._per_second, self._capacity, self._tokens = per_second, capacity, capacity

    def refill(self) -> None:
        """Add one second's tokens."""
        self._tokens = min(self._tokens + self._per_second, self._capacity)

    def take(self, tokens: float, *, keeping: float = 0.0) -> bool:
        """Take `tokens`, if that leaves at least `keeping`."""
        if enough := self._tokens - tokens >= keeping:
            self._tokens -= tokens
        return enough
