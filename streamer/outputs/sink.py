"""What every output is."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:  # commands import this before they know that they will run
    from streamer.events.records import Record


class Sink:
    """Takes records one at a time, from one thread at a time, and ignores the types that it has no use for."""

    def write(self, record: Record) -> None:
        raise NotImplementedError

    def close(self) -> None:
        """Finish the output. It is called after an error, too."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
