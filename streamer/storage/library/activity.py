"""How much happened when: a timeline, counts, and what was watched."""

import json
import math
from collections import defaultdict
from typing import Any

from streamer.errors import UsageError
from streamer.storage.library.database import Sql
from streamer.storage.library.filters import Filters, in_period, listed
from streamer.storage.library.stretches import overlapping

MOST_STEPS = 10_000


def timeline(sql: Sql, filters: Filters, resolution: float) -> list[dict[str, Any]]:
    if not resolution > 0:
        raise UsageError("the resolution must be more than zero seconds")
    condition, values = filters.on_events(sql)
    lanes = defaultdict(list)
    for events in in_period(condition):
        for source, concept, *span in sql.execute(
            f"""SELECT source, concept, min(at), max(until), count(*) FROM {events}
                GROUP BY CAST(at / :resolution AS INTEGER), source, concept""",
            values | {"resolution": resolution},
        ):
            lanes[source, concept].append(span)
    return _by_name(sql, "spans", {lane: _merged(spans, resolution, filters) for lane, spans in lanes.items()})


def counts(sql: Sql, filters: Filters, step: float) -> list[dict[str, Any]]:
    since, until = filters.period
    if not step > 0 or (until - since) / step > MOST_STEPS:
        raise UsageError(f"counts need since and until, at most {MOST_STEPS:,} steps apart")
    condition, values = filters.on_events(sql)
    lanes: dict[tuple[int, str], list[int]] = defaultdict(lambda: [0] * math.ceil((until - since) / step))
    for source, concept, index, count in sql.execute(
        f"""SELECT source, concept, CAST((at - :since) / :step AS INTEGER) AS step, count(*)
            FROM events INDEXED BY events_by_time WHERE at >= :since AND at < :until AND {condition}
            GROUP BY step, source, concept""",
        values | {"step": float(step)},
    ):
        lanes[source, concept][index] = count
    return _by_name(sql, "counts", lanes)


def coverage(sql: Sql, filters: Filters) -> dict[str, list[list[float]]]:
    spans = defaultdict(list)
    for row in overlapping(sql, filters):
        origin, start = row["at"] - row["start"], max(row["start"], row["kept_from"])
        if row["end"] > start and origin + start < filters.period[1]:
            spans[row["name"]].append([origin + start, origin + row["end"], 1])
    return {name: [span[:2] for span in _merged(found, 0.01, filters)] for name, found in spans.items()}


def _merged(spans: list[list[float]], resolution: float, filters: Filters) -> list[list[float]]:
    since, until = filters.period
    merged: list[list[float]] = []
    for start, end, count in sorted(spans):
        if merged and start - merged[-1][1] < resolution:
            merged[-1][1:] = max(merged[-1][1], min(end, until)), merged[-1][2] + count
        else:
            merged.append([max(start, since), min(end, until), count])
    return merged


def _by_name(sql: Sql, key: str, lanes: dict[tuple[int, str], Any]) -> list[dict[str, Any]]:
    ids = json.dumps([source for source, _ in lanes])
    names = dict(sql.execute(f"SELECT id, name FROM sources WHERE id IN {listed('ids')}", {"ids": ids}).fetchall())
    rows = [{"source": names[source], "concept": concept, key: value} for (source, concept), value in lanes.items()]
    return sorted(rows, key=lambda row: (row["source"], row["concept"]))
