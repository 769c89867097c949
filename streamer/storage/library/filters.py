"""Which part of a library a query is about."""

import contextlib
import json
import math
import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any

from streamer.config.redaction import redact
from streamer.errors import UsageError, unknown
from streamer.names import sensed, slug, without_sense
from streamer.storage.library.database import Sql, storable
from streamer.storage.library.schema import LONG_EVENT

_UNITS = {
    "seconds": 1,
    "secs": 1,
    "minutes": 60,
    "mins": 60,
    "hours": 3600,
    "hrs": 3600,
    "days": 86400,
    "weeks": 604800,
}
_TIMES = (
    "today, yesterday, 'yesterday 18:00', an age such as 2h or 3d, or a date such as 2025-06-30 or '2025-06-30 18:00'"
)
LATEST = 3e10


@dataclass(frozen=True)
class Filters:
    """All must hold, and of each list, any one."""

    since: float | None = None
    until: float | None = None
    sources: Sequence[str] = ()
    """Cameras' names, and files' paths, names or folders."""
    concepts: Sequence[str] = ()
    zones: Sequence[str] = ()
    starred: bool = False

    def __post_init__(self) -> None:
        if self.since is not None and self.until is not None and self.until < self.since:
            raise UsageError("until must not be earlier than since")

    @property
    def period(self) -> tuple[float, float]:
        return -LATEST if self.since is None else self.since, LATEST if self.until is None else self.until

    @property
    def selects_events(self) -> bool:
        return bool(self.concepts or self.zones or self.starred)

    def source_ids(self, sql: Sql) -> list[int]:
        names = {storable(name) for name in self.sources}
        paths = {os.path.abspath(os.path.expanduser(name)) for name in names if "\0" not in name}
        folders = tuple(os.path.join(path, "") for path in paths)
        endings = tuple(os.sep + name for name in names)
        rows = sql.execute("SELECT id, name FROM sources")
        return [
            id
            for id, name in rows
            if name in names or name in paths or name.startswith(folders) or name.endswith(endings)
        ]

    def concept_names(self, sql: Sql) -> list[str]:
        """`dog` also stands for `dog:heard`."""
        wanted = set(map(sensed, self.concepts))
        return [name for name in distinct(sql, "events", "concept") if {name, without_sense(name)} & wanted]

    def zone_names(self, sql: Sql) -> list[str]:
        wanted = set(map(slug, self.zones))
        return [name for name in distinct(sql, "stays", "zone") if slug(name) in wanted]

    def unknown_names(self, sql: Sql) -> Iterator[str]:
        """A message for each name that the library lacks, which may be mistyped."""
        for what, missing, known in (
            (
                "source",
                [name for name in self.sources if not Filters(sources=[name]).source_ids(sql)],
                ("sources", "name"),
            ),
            (
                "concept",
                [name for name in self.concepts if not Filters(concepts=[name]).concept_names(sql)],
                ("events", "concept"),
            ),
            ("zone", [name for name in self.zones if not Filters(zones=[name]).zone_names(sql)], ("stays", "zone")),
        ):
            for name in missing:
                names = distinct(sql, *known)
                yield unknown(what, redact(name), names) if names else f"the library has no {what}s"

    def on_events(self, sql: Sql) -> tuple[str, dict[str, Any]]:
        """A condition on `events` for all but the times, and its parameters, which also hold `since` and `until`."""
        conditions, values = ["1"], dict[str, Any](zip(("since", "until"), self.period, strict=True))
        if self.sources:
            conditions.append(f"source IN {listed('sources')}")
            values["sources"] = json.dumps(self.source_ids(sql))
        if self.concepts:
            conditions.append(f"concept IN {listed('concepts')}")
            values["concepts"] = json.dumps(self.concept_names(sql))
        if self.zones:
            conditions.append(f"EXISTS (SELECT 1 FROM stays WHERE event = events.id AND +zone IN {listed('zones')})")
            values["zones"] = json.dumps(self.zone_names(sql))
        if self.starred:
            conditions.append("+events.id IN (SELECT id FROM events INDEXED BY starred_events WHERE starred)")
        return " AND ".join(conditions), values


def in_period(condition: str) -> tuple[str, str]:
    """Two FROM clauses, which between them give the events that meet `condition` and overlap the period."""
    overlapping = f"at < :until AND (until > :since OR at >= :since) AND {condition}"
    return (
        f"events INDEXED BY events_by_time WHERE at >= :since - {LONG_EVENT} AND {overlapping}",
        f"""events INDEXED BY long_events
            WHERE until - at > {LONG_EVENT} AND until > :since AND at < :since - {LONG_EVENT} AND {overlapping}""",
    )


def listed(parameter: str) -> str:
    """For `IN`, from a parameter that holds a JSON array of any length."""
    return f"(SELECT value FROM json_each(:{parameter}))"


def distinct(sql: Sql, table: str, column: str) -> list[str]:
    """The values of an indexed column, with one look-up for each."""
    rows: Iterable[Any] = sql.execute(
        f"""WITH RECURSIVE found (name) AS (
            SELECT min({column}) FROM {table}
            UNION ALL SELECT (SELECT min({column}) FROM {table} WHERE {column} > name) FROM found WHERE name NOT NULL
        ) SELECT name FROM found WHERE name NOT NULL"""
    )
    return [name for (name,) in rows]


def parse_time(given: str | float | date, *, end_of_day: bool = False) -> float:
    """Unix time. A time without a zone is local. A day alone stands for its beginning, or its end."""
    with contextlib.suppress(ValueError, OverflowError, OSError):
        if math.isfinite(moment := _parse(str(given).strip().lower(), end_of_day)) and abs(moment) <= LATEST:
            return moment
    raise UsageError(f"{str(given)[:60]!r} is not a time; give {_TIMES}")


def _parse(text: str, end_of_day: bool) -> float:
    if text == "now":
        return time.time()
    if age := re.fullmatch(r"(\d+(?:\.\d+)?) *([a-z]+)(?: ago)?", text):
        return time.time() - float(age[1]) * min([s for unit, s in _UNITS.items() if unit.startswith(age[2])])
    if re.fullmatch(r"0|-?\d{9,}(\.\d*)?|0\.0", text):  # a year or 20250630 is no Unix time
        return float(text)
    text = re.sub(r"^(?=\d?\d:)", "today ", text)
    for word, days in ("today", 0), ("yesterday", 1):
        text = text.replace(word, str(date.today() - timedelta(days)))
    text = re.sub(r" +(?=\d:)", " 0", text).upper()
    whole_day = end_of_day and bool(re.fullmatch(r"\d{4}-?\d\d-?\d\d", text))
    return (datetime.fromisoformat(text) + timedelta(days=whole_day)).timestamp()


def utc(at: float) -> str:
    """As records give a clock time."""
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=round(at, 3))
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
