"""Deletes what a library holds of a recording, but never a starred event or what shows it."""

import math
import os

from streamer.storage.library.blocks import delete_embeddings
from streamer.storage.library.database import Sql


def forget(sql: Sql, recording: int, before: float = math.inf, *, keep_starred_moments: bool = True) -> list[str]:
    """Delete what had ended by second `before`. Returns those of the library's own clips that are now to be deleted."""
    values = {"recording": recording, "before": before, "keep": keep_starred_moments}

    def old(table: str, start: str = "start", end: str = "end") -> str:
        return f"""FROM {table} AS old WHERE recording = :recording AND {start} <= :before AND {end} <= :before
            AND NOT (:keep AND EXISTS (
                SELECT 1 FROM events AS star INDEXED BY starred_events WHERE starred AND star.recording = :recording
                AND star.start <= old.{end} AND star.end >= old.{start}))"""

    sql.execute(
        """DELETE FROM events INDEXED BY events_by_recording
           WHERE recording = :recording AND start <= :before AND end <= :before AND NOT starred""",
        values,
    )
    sql.execute(f"DELETE {old('words')}", values)
    delete_embeddings(sql, [id for (id,) in sql.execute(f"SELECT id {old('embeddings')}", values)])
    sql.execute(
        f"""DELETE {old("thumbnails", "time", "time")} AND time NOT IN (
            SELECT still FROM events WHERE recording = :recording AND start <= :before
            UNION ALL SELECT start FROM embeddings WHERE recording = :recording AND start <= :before)""",
        values,
    )
    clips = sql.execute(f"DELETE {old('clips')} RETURNING path, own", values).fetchall()
    _drop_if_empty(sql, recording, before)
    return [os.fsdecode(path) for path, own in clips if own]


def _drop_if_empty(sql: Sql, recording: int, before: float) -> None:
    sql.execute("UPDATE recordings SET kept_from = max(kept_from, ?) WHERE id = ?", (before, recording))
    sql.execute(
        """DELETE FROM stretches WHERE recording = ?1 AND end < ?2
           AND start < (SELECT max(start) FROM stretches WHERE recording = ?1)
           AND NOT EXISTS (SELECT 1 FROM events WHERE recording = ?1
                           AND start <= stretches.end AND end >= stretches.start)""",
        (recording, before),
    )

    def holds(table: str, condition: str = "1") -> bool:
        query = f"SELECT 1 FROM {table} WHERE recording = :id AND {condition} LIMIT 1"
        return bool(sql.execute(query, {"id": recording, "before": before}).fetchone())

    tables = "events", "words", "embeddings", "thumbnails", "clips"
    if holds("stretches", "end > :before") or any(map(holds, tables)):
        return
    for (source,) in sql.execute("DELETE FROM recordings WHERE id = ? RETURNING source", (recording,)).fetchall():
        sql.execute(
            "DELETE FROM sources WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM recordings WHERE source = ?1)", (source,)
        )
