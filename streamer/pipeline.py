"""Runs a source through its analysis. Files, streams and devices all take this path."""

import contextlib
import itertools
import threading
from collections.abc import Callable, Generator, Iterable

from streamer.analysis import Analysis
from streamer.errors import SourceError
from streamer.events.records import FAILED, Record, error_record
from streamer.media.source import Item, Source, ahead
from streamer.plan import Plan
from streamer.views.base import describing

# Enough to keep the decoder busy while the networks load or a costly second is scored.
SECONDS_AHEAD = 6

Observer = Callable[[Source, Item, Analysis], None]
"""Called after each item has been analysed, on the thread that analysed it."""


def run(
    source: Source, plan: Plan, *, stop: threading.Event | None = None, observers: Iterable[Observer] = ()
) -> Generator[Record, None, None]:
    """Give one source's records. A failure of the source becomes an `error` record. Setting `stop` ends it early."""
    stop = stop or threading.Event()
    analysis = Analysis(plan, source.name, source.facts, live=source.live)
    begun = False
    try:
        with contextlib.closing(_flow(source, plan, stop)) as items:
            first = [] if source.live else list(itertools.islice(items, 1))  # a file's facts are known once it is open
            plan.fetch_networks()
            yield analysis.header()
            begun = True
            for item in itertools.chain(first, items):
                yield from analysis.push(item)
                for observe in observers:
                    observe(source, item, analysis)
        problem = source.facts.problem
    except SourceError as error:
        problem = FAILED
        yield error_record(source.name, str(error))
    else:
        if not source.live and analysis.reached == plan.settings.duration:
            problem = None  # what the reader met further on is of no concern
        elif not source.live and stop.is_set():
            problem = "stopped before the end"
    if begun:
        yield from analysis.finish(stopped=analysis.reached == plan.settings.duration or stop.is_set(), problem=problem)


def _flow(source: Source, plan: Plan, stop: threading.Event) -> Generator[Item, None, None]:
    """A file is read on one thread and described on another, while the caller's scores it."""
    items = plan.read(source)
    if source.live:  # it has its own thread, and a queue that sheds work where these would wait
        return items

    def described() -> Generator[Item, None, None]:
        with contextlib.closing(ahead(items, SECONDS_AHEAD, stop, plan.load_kernels)) as read:
            yield from describing(read, plan.steady_views, plan.runtime)

    return ahead(described(), SECONDS_AHEAD, stop, plan.load_networks)
