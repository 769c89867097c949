"""What was watched without a gap, and what the clock said then."""

import json
from collections.abc import Iterable
from typing import Any

from streamer.storage.library.database import Sql
from streamer.storage.library.filters import Filters, listed

# The clock may drift by this much before a new stretch begins.
LARGEST_DRIFT = 1.0


def advance(sql: Sql, recording: int, time: float, origin: float) -> None:
    last = sql.execute(
        "SELECT start, end, at FROM stretches WHERE recording = ? AND start <= ? ORDER BY start DESC LIMIT 1",
        (recording, time),
    ).fetchone()
    if last and last["end"] < time:
        stepped = abs(last["at"] - last["start"] - origin) > LARGEST_DRIFT
        start, at = (last["end"], origin + last["end"]) if stepped else (last["start"], last["at"])
        sql.execute("INSERT OR REPLACE INTO stretches VALUES (?, ?, ?, ?)", (recording, start, time, at))


def break_off(sql: Sql, recording: int, start: float, end: float, origin: float) -> None:
    """Rotated logs may come in any order, so a gap can split a stretch."""
    advance(sql, recording, start, origin)
    holding = "recording = ?1 AND start <= ?2 AND end > ?2"
    (reached,) = sql.execute(
        f"SELECT coalesce(max(end), 0) FROM stretches WHERE {holding}", (recording, start)
    ).fetchone()
    sql.execute(f"UPDATE stretches SET end = ?2 WHERE {holding}", (recording, start))
    sql.execute(
        "INSERT OR IGNORE INTO stretches VALUES (?, ?, ?, ?)", (recording, end, max(end, reached), origin + end)
    )


def overlapping(sql: Sql, filters: Filters) -> Iterable[Any]:
    """Those of the chosen sources that overlap the period."""
    since, until = filters.period
    return sql.execute(
        f"""SELECT name, recording, start, end, at, kept_from FROM stretches
            JOIN recordings ON recordings.id = recording JOIN sources ON sources.id = source
            WHERE at < :until AND at + end - start >= :since AND (:all OR source IN {listed("sources")})""",
        {
            "since": since,
            "until": until,
            "all": not filters.sources,
            "sources": json.dumps(filters.source_ids(sql) if filters.sources else []),
        },
    )


def clock_time(sql: Sql, recording: int, time: float) -> float:
    """The Unix time of a second of a recording, by the clock as it was then."""
    row = sql.execute(
        """SELECT coalesce(
            (SELECT at - start FROM stretches WHERE recording = ?1 AND start <= ?2 ORDER BY start DESC LIMIT 1),
            (SELECT at - start FROM stretches WHERE recording = ?1 ORDER BY start LIMIT 1), 0)""",
        (recording, time),
    ).fetchone()
    return round(row[0] + time, 3)
