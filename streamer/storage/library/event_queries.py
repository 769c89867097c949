"""Reads events and visits, page by page."""

import json
import math
import time
from typing import Any

from streamer.errors import UsageError
from streamer.events.records import OPEN
from streamer.storage.library.database import LARGEST_ID, Sql, valid_id
from streamer.storage.library.filters import Filters, in_period, listed, utc

# A running camera reports every few seconds. An event that is still open after this long was left by a killed run.
SILENT_SECONDS = 60.0


def page(sql: Sql, filters: Filters, limit: int, after: str | None, oldest_first: bool) -> list[dict[str, Any]]:
    order, beyond = ("ASC", ">") if oldest_first else ("DESC", "<")
    condition, values = filters.on_events(sql)
    if after:
        values["at"], values["id"] = _parse_cursor(after)
        condition += f" AND at {beyond}= :at AND (at, id) {beyond} (:at, :id)"
    values["limit"] = limit = min(max(limit, 0), LARGEST_ID)
    found = [
        tuple(row)
        for events in in_period(condition)
        for row in sql.execute(f"SELECT at, id FROM {events} ORDER BY at {order}, id {order} LIMIT :limit", values)
    ]
    return by_ids(sql, [id for _, id in sorted(found, reverse=not oldest_first)[:limit]])


def by_ids(sql: Sql, ids: list[int]) -> list[dict[str, Any]]:
    rows = sql.execute(
        f"""SELECT events.*, name, live, run, (
                SELECT max(at + end - start) FROM stretches WHERE recording = events.recording AND events.open
            ) AS watched_until
            FROM events JOIN recordings ON recordings.id = events.recording JOIN sources ON sources.id = events.source
            WHERE events.id IN {listed("ids")}""",
        {"ids": json.dumps(ids)},
    )
    events = {row["id"]: _event(sql, row) for row in rows.fetchall()}
    return [events[id] for id in ids if id in events]


def _event(sql: Sql, row: Any) -> dict[str, Any]:
    event = {"id": row["id"], "source": row["name"]}
    event |= {
        name: row[name] for name in ("concept", "start", "end", "score", "run", "recording", "still", "at", "until")
    }
    event |= {"live": bool(row["live"]), "peak": row["still"], "reason": OPEN} | json.loads(row["details"])
    event["open"] = bool(row["open"]) and (not row["live"] or row["watched_until"] > time.time() - SILENT_SECONDS)
    if event["reason"] == OPEN and not event["open"]:
        event["reason"] = "interrupted"
    if row["track"] is not None:
        zones = list(dict.fromkeys(stay["zone"] for stay in stays_of(sql, row["id"])))
        event |= {"track": row["track"], "zones": zones, "crossings": event.get("crossings", [])}
        event.setdefault("lingered", False)
    clock = {"start_utc": utc(row["at"]), "end_utc": utc(row["until"])}
    return event | clock | {"starred": bool(row["starred"]), "cursor": f"{row['at']!r}_{row['id']}"}


def stays_of(sql: Sql, event: int) -> list[dict[str, Any]]:
    return list(map(dict, sql.execute("SELECT zone, start, end FROM stays WHERE event = ? ORDER BY start", (event,))))


def _parse_cursor(cursor: str) -> tuple[float, int]:
    try:
        at, id = cursor.split("_")
        if math.isfinite(float(at)):
            return float(at), valid_id(int(id))
    except ValueError:
        pass
    raise UsageError("after must be the cursor of an event")
