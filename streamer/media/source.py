"""What the pipeline asks of a source, and how a source gets ahead of it."""

import contextlib
import dataclasses
import queue
import threading
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol, TypeVar

from streamer.media.second import SAMPLE_RATE, Gap, Needs, Outage, Second
from streamer.media.threads import MediaThread, is_cancelled

Item = Second | Gap | Outage | dict[str, Any]
"""What flows from a source to its analysis. A dict is a record for the log."""
T = TypeVar("T")
STOP_POLL_SECONDS = 0.1


@dataclass
class Facts:
    """What a source has found out so far."""

    started: datetime | None = None
    """The clock time of second 0."""
    media: dict[str, Any] = field(default_factory=dict)
    """Fields for the `source` record."""
    losses: dict[str, Any] = field(default_factory=dict)
    """Fields for the `summary` record."""
    problem: str | None = None
    """Why the source was not fully read."""


class Source(Protocol):
    name: str
    live: bool
    facts: Facts

    def read(self, needs: Needs) -> Iterator[Item]:
        """Give the timeline in order, with a Gap wherever seconds are left out. Raises SourceError."""
        ...


def ahead(
    items: Iterator[T], limit: int, stop: threading.Event | None = None, meanwhile: Callable[[], None] = lambda: None
) -> Generator[T, None, None]:
    """Run `items` on a thread of its own, at most `limit` ahead of the reader. It is also closed on that thread.

    Setting `stop` ends the reader's wait, even if `items` is blocked. `meanwhile` is called once the thread runs.
    """
    ready: queue.Queue[tuple[T] | BaseException | None] = queue.Queue(limit)
    abandoned = threading.Event()

    def produce() -> None:
        outcome = None
        try:
            for item in items:
                if not abandoned.is_set():
                    ready.put((item,))
                if abandoned.is_set():
                    break
        except BaseException as error:
            outcome = error
        if isinstance(items, Generator):
            items.close()
        if not abandoned.is_set():
            ready.put(outcome)

    def abandon() -> None:
        abandoned.set()
        with contextlib.suppress(queue.Empty):
            while True:
                ready.get_nowait()

    thread = MediaThread("reader", produce, abandon)
    try:
        meanwhile()
        while not (stop and stop.is_set()):
            try:
                entry = ready.get(timeout=STOP_POLL_SECONDS)
            except queue.Empty:
                if not (thread.cancelled or is_cancelled()):
                    continue
            if thread.cancelled or is_cancelled():
                raise SystemExit  # ends a thread quietly, where returning would pass for the end of the items
            if entry is None:
                return
            if isinstance(entry, BaseException):
                raise entry
            yield entry[0]
    finally:
        thread.cancel()
        thread.join(timeout=0.5)  # longer only if a read is blocked


def within(items: Iterator[Item], duration: float | None) -> Generator[Item, None, None]:
    """The items up to `duration`, with the last cut off there."""
    with contextlib.closing(items):  # type: ignore[type-var]
        for item in items:
            if duration is None or not isinstance(item, Second | Gap) or item.end < duration:
                yield item
                continue
            if isinstance(item, Second) and item.sound is not None:
                samples = max(round((duration - item.start) * SAMPLE_RATE), 1)
                item = dataclasses.replace(item, sound=item.sound[:samples])
            yield dataclasses.replace(item, end=duration)
            return
