"""Events, objects and scores as flat pandas tables."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from streamer.errors import import_extra
from streamer.events.records import Header, ObjectEvent, Record, Scores, from_dict, to_dict
from streamer.outputs.log import read_log
from streamer.outputs.rows import EVENT_COLUMNS, OBJECT_COLUMNS, EventRows

if TYPE_CHECKING:
    from pandas import DataFrame

Records = Iterable[dict[str, Any]] | str | Path

_SIDES = ("left", "top", "right", "bottom")
_RECORD_COLUMNS = (
    *("source", "type", "track", "concept", "time", "zone", "line", "direction", "stayed", "reason", "moved", "score"),
    *(*_SIDES, "time_utc", "run"),
)


def events_dataframe(records: Records) -> "DataFrame":
    """The rows and columns of `--format csv`. `records` are from `annotate`, or the path of a log."""
    events, rows, objects = EventRows(), [], False
    for record in _typed(records):
        objects |= isinstance(record, ObjectEvent) or (isinstance(record, Header) and "objects" in record.settings)
        if row := events.of(record):
            rows.append(row)
    return import_extra("pandas", "pandas").DataFrame(rows, columns=EVENT_COLUMNS + OBJECT_COLUMNS * objects)


def objects_dataframe(records: Records) -> "DataFrame":
    """A row per `enter`, `cross`, `linger` and `leave` record, in the order given, with the box in four columns."""
    found = (record for record in _typed(records) if isinstance(record, ObjectEvent))
    rows = [to_dict(record) | dict(zip(_SIDES, record.box or (), strict=False)) for record in found]
    return import_extra("pandas", "pandas").DataFrame(rows, columns=_RECORD_COLUMNS)


def scores_dataframe(records: Records) -> "DataFrame":
    """A row per second, and a column per concept. `records` are from `annotate(..., scores=True)`."""
    scores = (record for record in _typed(records) if isinstance(record, Scores))
    rows = [{"source": row.source, "start": row.start, "end": row.end, **row.scores} for row in scores]
    return import_extra("pandas", "pandas").DataFrame(rows, columns=None if rows else ["source", "start", "end"])


def _typed(records: Records) -> Iterator[Record | None]:
    return read_log(Path(records)) if isinstance(records, str | Path) else map(from_dict, records)
