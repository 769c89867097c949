"""The interface of every output."""

import logging
from typing import Self

from streamer.events.records import LOGGED, Kinds, Record


class Sink:
    """Is given records one at a time, from one thread at a time. Sinks are the only way out of the pipeline."""

    takes: Kinds = LOGGED
    """The kinds of record that it is given. Those that are not logged are made only if a sink takes them."""
    amends: Kinds = ()
    """The kinds that `amend` is given. They too are made for it."""

    def write(self, record: Record) -> None:
        raise NotImplementedError

    def amend(self, record: Record) -> None:
        """Add its own fields, before any sink gets the record. Called on another thread, which it must not hold up."""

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
