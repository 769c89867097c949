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
    stop = stop or threading.Event()
    analysis = Analysis(plan, source.name, source.facts, live=source.live)
    begun = timed_out = False
    try:
        # A live source has its own thread, and a queue that sheds work where this one would wait.
        items = plan.read(source) if source.live else ahead(plan.read(source), SECONDS_AHEAD, stop, plan.preload)
        with contextlib.closing(items):  # type: ignore[type-var]
            first = [] if source.live else list(itertools.islice(items, 1))  # a file's facts are known once it is open
            plan.fetch_networks()
            yield analysis.header()
            begun = True
            for item, timed_out in _within(itertools.chain(first, items), plan.settings.duration):
                yield from analysis.push(item)
                for observe in observers:
                    observe(source, item, analysis)
                if timed_out:
                    break
        if source.live:
            problem = source.facts.problem
        else:  # what the reader met beyond `duration` is of no concern
            problem = None if timed_out else "stopped before the end" if stop.is_set() else source.facts.problem
    except SourceError as error:
        problem = str(error)
        yield error_record(source.name, problem)
    if begun:
        yield from analysis.finish(stopped=timed_out or stop.is_set(), problem=problem)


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
