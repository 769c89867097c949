"""The first level of the Python API: one function from a source to its records."""

import contextlib
import os
from collections.abc import Generator, Iterable
from pathlib import Path
from typing import Any

from streamer.errors import SourceError, UsageError
from streamer.events.records import Record
from streamer.run import Run
from streamer.settings import Settings


def annotate(
    source: str | Path | Iterable[str | Path],
    *,
    transport: str | None = None,
    cluster: str | None = None,
    **settings: Any,
) -> Generator[Record, None, None]:
    """Yield the records of the event log, as dicts, while `source` is read. Closing the generator stops the reading.

    `source` is anything that `streamer annotate` takes, or a list of such. Other keywords are the fields of `Settings`.
    A single source that fails raises SourceError; one of several gives an `error` record, and the others go on.
    """
    several = isinstance(source, Iterable) and not isinstance(source, str | bytes)
    locations: list[Any] = list(source) if several else [source]  # type: ignore[arg-type]
    if not all(isinstance(location, str | os.PathLike) for location in locations):
        raise UsageError("a source is a path, an address or a list of those; push frames to an Annotator")
    run = Run(locations, Settings.parse(settings), transport=transport, cluster=cluster)
    alone = not several and len(run.files) + len(run.plans) == 1
    return _raising(run.records()) if alone else run.records()


def _raising(records: Generator[Record, None, None]) -> Generator[Record, None, None]:
    with contextlib.closing(records):
        for record in records:
            if record["type"] == "error":
                raise SourceError(f"{record['source']}: {record['message']}")
            yield record
