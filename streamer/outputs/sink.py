"""What every output is."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:  # commands import this before they know that they will run
    from streamer.events.records import Record


class Sink:
    """Takes records one at a time, from one thread at a time, and ignores the types that it has no use for."""

    takes_scores = False
    """Whether it wants the `scores` records, which far outnumber the rest."""

    def write(self, record: Record) -> None:
        raise NotImplementedError

    def amend(self, record: Record) -> Record:
        """Add its own figures to a `status` or `summary` record, before any sink gets it. Called on another thread."""
        return record

    def blocked_for(self) -> float:
        """For how many seconds it has been waiting for another program to read. Called on another thread."""
        return 0.0

    def warn(self, message: str) -> None:
        logging.getLogger(__name__).warning("%s: %s", type(self).__name__, message)

    def commit(self) -> None:
        """Called before `close` if the run got to its end, and this sink took every record."""

    def close(self) -> None:
        """Finish the output. It is called after an error, too."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
