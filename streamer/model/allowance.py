"""A token bucket that fills with the source's own time, so that what it allows never depends on the machine."""


class Allowance:
    def __init__(self, *, per_second: float, most: float) -> None:
        self._per_second, self._most, self._saved = per_second, most, most

    def pass_second(self) -> None:
        self._saved = min(self._saved + self._per_second, self._most)

    def pay(self, price: float, *, keeping: float = 0.0) -> bool:
        """Take `price`, if that leaves at least `keeping`."""
        if affordable := self._saved - price >= keeping:
            self._saved -= price
        return affordable
