"""Runs a source through its analysis. Files, streams and devices all take this path."""

import contextlib
import dataclasses
import itertools
import threading
from collections.abc import Callable, Generator, Iterable, Iterator

from streamer.analysis import Analysis
from streamer.errors import SourceError
from streamer.events.records import Record, error_record
from streamer.media.second import SAMPLE_RATE, Gap, Second
from streamer.media.source import Item, Source, ahead
from streamer.plan import Plan

# Enough to keep the decoder busy while the networks load or a costly second is scored.
SECONDS_AHEAD = 12

Observer = Callable[[Source, Item, Analysis], None]
"""Called after each item has been analysed, on the thread that analysed it."""


def run(
    source: Source, plan: Plan, *, stop: threading.Event | None = None, observers: Iterable[Observer] = ()
) -> Generator[Record, None, None]:
    """Give one source's records. A failure of the source becomes an `error` record. Setting `stop` ends it early."""
    analysis = Analysis(plan, source.name, source.facts, live=source.live)
    # A live source has its own thread, and a queue that sheds work where this one would wait.
    items = plan.read(source) if source.live else ahead(plan.read(source), SECONDS_AHEAD)
    begun = stopped = False
    problem = None
    try:
        with contextlib.closing(items):  # type: ignore[type-var]
            first = [] if source.live else list(itertools.islice(items, 1))  # a file's facts are known once it is open
            yield analysis.header()
            begun = True
            for item, last in _within(itertools.chain(first, items), plan.settings.duration):
                yield from analysis.push(item)
                for observe in observers:
                    observe(source, item, analysis)
                if stopped := last or (not source.live and stop is not None and stop.is_set()):
                    problem = None if last else "stopped before the end"
                    break
            else:
                problem, stopped = source.facts.problem, source.live and stop is not None and stop.is_set()
    except SourceError as error:
        problem = str(error)
        yield error_record(source.name, problem)
    if begun:
        yield from analysis.finish(stopped=stopped, problem=problem)


def _within(items: Iterator[Item], duration: float | None) -> Iterator[tuple[Item, bool]]:
    """Each item, cut off at `duration`, and whether it reaches that far."""
    for item in items:
        if duration is None or not isinstance(item, Second | Gap) or item.end < duration:
            yield item, False
        elif isinstance(item, Second) and item.sound is not None:
            samples = max(round((duration - item.start) * SAMPLE_RATE), 1)
            yield dataclasses.replace(item, end=duration, sound=item.sound[:samples]), True
        else:
            yield dataclasses.replace(item, end=duration), True
