"""The first level of the Python API: one function from a source to its records."""

from collections.abc import Generator, Iterable
from pathlib import Path
from typing import Any

from streamer import pipeline
from streamer.errors import SourceError
from streamer.events.records import Record
from streamer.plan import Plan
from streamer.settings import Settings
from streamer.sources import find_files


def annotate(source: str | Path | Iterable[str | Path], **settings: Any) -> Generator[Record, None, None]:
    """Yield the records of the event log, as dicts, while `source` is read.

    `source` is anything that `streamer annotate` takes, or a list of such. The keywords are the fields of `Settings`.
    A single source that fails raises SourceError; one of several gives an `error` record, and the others go on.
    """
    locations = [source] if isinstance(source, str | Path) else list(source)
    plan = Plan(Settings(**settings))
    files = find_files(locations)
    alone = isinstance(source, str | Path) and files[0].path == Path(source).expanduser()
    for file in files:
        for record in pipeline.run(file.source(plan.settings), plan):
            if alone and record["type"] == "error":
                raise SourceError(f"{record['source']}: {record['message']}")
            yield record
