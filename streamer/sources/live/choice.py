"""Which of a machine's webcams or microphones is meant."""

from streamer.errors import SourceError


class Choice:
    """Goes by `number` at first, and then by name: numbers shift when another device is unplugged."""

    def __init__(self, kind: str, number: int | None) -> None:
        self._kind, self._number = kind, number
        self._name: str | None = None

    def among(self, names: list[str], default: int = 0) -> int:
        number = default if self._number is None else self._number
        if self._name is None:
            if number >= len(names):
                raise SourceError(f"there is no {self._kind} {number}; `streamer devices` lists those that there are")
            self._name = names[number]
        if self._name not in names:
            raise SourceError(f"the {self._kind} {self._name!r} is unplugged")
        return number if names[number : number + 1] == [self._name] else names.index(self._name)
