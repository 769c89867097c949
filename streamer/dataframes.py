"""Events and scores as flat pandas tables."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from streamer.errors import import_extra
from streamer.events.records import Event, Record, Scores, from_dict
from streamer.outputs.log import read_log
from streamer.outputs.tables import EVENT_COLUMNS, event_row

if TYPE_CHECKING:
    from pandas import DataFrame

Records = Iterable[dict[str, Any]] | str | Path


def events_dataframe(records: Records) -> "DataFrame":
    """A row per event, with the columns of `--format csv`. `records` are from `annotate`, or the path of a log."""
    rows = [event_row(record) for record in _typed(records) if isinstance(record, Event)]
    return import_extra("pandas", "pandas").DataFrame(rows, columns=EVENT_COLUMNS)


def scores_dataframe(records: Records) -> "DataFrame":
    """A row per second, and a column per concept. `records` are from `annotate(..., scores=True)`."""
    scores = (record for record in _typed(records) if isinstance(record, Scores))
    rows = [{"source": row.source, "start": row.start, "end": row.end, **row.scores} for row in scores]
    return import_extra("pandas", "pandas").DataFrame(rows, columns=None if rows else ["source", "start", "end"])


def _typed(records: Records) -> Iterator[Record | None]:
    return read_log(Path(records)) if isinstance(records, str | Path) else map(from_dict, records)
