"""What a library remembers of each file: where it is, and which version of it was read, and how."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from streamer.files import sample_of
from streamer.storage.library.database import Sql, storable
from streamer.storage.library.forgetting import forget

FROM_LOG = "log"


@dataclass(frozen=True)
class FileVersion:
    """Taken before a file is read, so that one that is still being recorded is read again next time."""

    path: Path
    size: int
    modified: int
    """In nanoseconds."""
    recipe: str
    """Stands for all else that the results depend on."""
    options: str | None = None
    """The settings among that, as JSON."""

    @classmethod
    def of(cls, path: Path, recipe: str, options: str | None = None) -> Self | None:
        try:
            status = path.stat()
        except OSError:
            return None
        return cls(path, status.st_size, status.st_mtime_ns, recipe, options) if os.path.isfile(path) else None

    def is_as(self, row: Any) -> bool:
        return (self.size, self.modified) == (row["size"], row["modified"])

    def begins_as(self, row: Any) -> bool:
        """Whether it is the recording that `row` describes, though it may have grown."""
        return self.size >= row["size"] and sample_of(self.path, row["size"]) == row["sample"]


def find_source(sql: Sql, name: str, path: Path | None) -> Any:
    return sql.execute(
        "SELECT * FROM sources WHERE name = ? AND path IS ? AND (path NOT NULL OR size IS NULL)",
        (storable(name), path and os.fsencode(path)),
    ).fetchone()


def begin_reading(sql: Sql, name: str, file: FileVersion) -> int:
    """The id of the source. Of another recording that was at this path, only the starred events are kept."""
    row = find_source(sql, name, file.path)
    if row and not file.begins_as(row):
        displace(sql, row["id"])
        row = None
    return sql.execute(
        """INSERT INTO sources VALUES (?1, ?2, 0, 0, ?3, ?4, ?5, ?6, NULL, 0, ?7)
           ON CONFLICT DO UPDATE SET gone = 0, size = ?4, modified = ?5, sample = ?6, recipe = NULL,
           options = coalesce(options, ?7) RETURNING id""",
        (
            row and row["id"],
            storable(name),
            os.fsencode(file.path),
            file.size,
            file.modified,
            sample_of(file.path, file.size),
            file.options,
        ),
    ).fetchall()[0][0]


def finish_reading(sql: Sql, source: int, recording: int, file: FileVersion, *, whole: bool, embedded: bool) -> None:
    """The new recording takes the place of the earlier ones, and their stars where it has the same events."""
    earlier = sql.execute("SELECT id FROM recordings WHERE source = ? AND id != ?", (source, recording)).fetchall()
    for (old,) in earlier:
        for event in sql.execute("SELECT * FROM events WHERE recording = ? AND starred", (old,)).fetchall():
            if sql.execute(
                """UPDATE events SET starred = 1 WHERE id = (
                   SELECT id FROM events WHERE recording = :new AND concept = :concept
                   AND start <= :end AND end >= :start AND (track IS NULL) = (:track IS NULL)
                   ORDER BY abs(start - :start) + abs(end - :end) LIMIT 1)""",
                {**event, "new": recording},
            ).rowcount:
                sql.execute("UPDATE events SET starred = 0 WHERE id = ?", (event["id"],))
        forget(sql, old, keep_starred_moments=False)
    read = file.recipe if whole else None, file.options, embedded, source
    sql.execute("UPDATE sources SET recipe = ?, options = ?, embedded = ? WHERE id = ?", read)


def displace(sql: Sql, source: int) -> None:
    """Forget a file, but for its starred events."""
    sql.execute("UPDATE sources SET path = NULL, gone = 1, size = coalesce(size, 0) WHERE id = ?", (source,))
    for (recording,) in sql.execute("SELECT id FROM recordings WHERE source = ?", (source,)).fetchall():
        forget(sql, recording, keep_starred_moments=False)


def move(sql: Sql, source: int, file: FileVersion) -> None:
    sql.execute(
        "UPDATE sources SET name = ?, path = ?, modified = ?, gone = 0 WHERE id = ?",
        (storable(str(file.path)), os.fsencode(file.path), file.modified, source),
    )
