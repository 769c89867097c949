"""The parts of recordings that a search's filters leave."""

from typing import Self

import numpy as np

from streamer.arrays import Array
from streamer.storage.library import stretches
from streamer.storage.library.database import Sql
from streamer.storage.library.filters import Filters, in_period, listed

# All recordings are laid on one line, this many seconds apart: about four years.
APART = 2.0**27


class Spans:
    """Sorted, and apart from each other."""

    def __init__(self, rows: Array) -> None:
        """From rows of recording, start and end."""
        starts, ends = _on_line(*np.reshape(rows, (-1, 3)).T)
        order = starts.argsort()
        starts, ends = starts[order], np.maximum.accumulate(ends[order])
        opens = np.r_[True, starts[1:] > ends[:-1]][: len(starts)]
        # The last is beyond all recordings, so that a look-up always finds one.
        self._starts, self._ends = np.r_[starts[opens], np.inf], np.r_[ends[np.roll(opens, -1)], np.inf]

    @classmethod
    def of(cls, sql: Sql, filters: Filters) -> Self | None:
        """None if the filters leave everything."""
        if not (filters.sources or filters.selects_events) and filters.since is None and filters.until is None:
            return None
        since, until = filters.period
        if filters.selects_events:
            rows = _event_rows(sql, filters)
        else:
            rows = [
                (row["recording"], row["start"], row["end"], row["at"]) for row in stretches.overlapping(sql, filters)
            ]
        recordings, starts, ends, at = np.array(rows, np.float64).reshape(-1, 4).T
        starts, ends = starts + (since - at).clip(0), np.minimum(ends, starts + until - at)
        return cls(np.c_[recordings, starts, ends][starts < ends])

    def overlap(self, recordings: Array, starts: Array, ends: Array) -> Array:
        starts, ends = _on_line(recordings, starts, ends)
        return np.asarray(self._starts[self._ends.searchsorted(starts, "right")] < ends)

    def clip(self, recording: int, span: tuple[float, float], seed: tuple[float, float]) -> tuple[float, float]:
        """Of the parts of a span that are left, the one that holds most of `seed`."""
        zero = recording * APART
        touching = slice(self._ends.searchsorted(zero + seed[0]), self._starts.searchsorted(zero + seed[1], "right"))
        starts, ends = self._starts[touching] - zero, self._ends[touching] - zero
        best = (ends.clip(max=seed[1]) - starts.clip(seed[0])).argmax()
        return max(span[0], float(starts[best])), min(span[1], float(ends[best]))


def _event_rows(sql: Sql, filters: Filters) -> list[tuple[float, ...]]:
    """With zones, only the time that was spent in them."""
    condition, values = filters.on_events(sql)
    cursor = sql.cursor()
    cursor.row_factory = None
    if filters.zones:
        return cursor.execute(
            f"""SELECT recording, stays.start, coalesce(stays.end, events.end), at + stays.start - events.start
                FROM stays CROSS JOIN events ON id = event WHERE zone IN {listed("zones")} AND {condition}""",
            values,
        ).fetchall()
    tables = [f"events WHERE {condition}"] if filters.since is None and filters.until is None else in_period(condition)
    return [
        row for events in tables for row in cursor.execute(f"SELECT recording, start, end, at FROM {events}", values)
    ]


def _on_line(recordings: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
    zeros = np.asarray(recordings, np.float64) * APART
    return zeros + starts, zeros + ends
