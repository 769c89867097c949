"""Keeps cameras' history within an age and a size, by deleting the oldest. What is known of files is not touched."""

import logging
import math
import time

from streamer.storage.library.clip_rows import own_files
from streamer.storage.library.database import CLIPS, Database
from streamer.storage.library.forgetting import forget

log = logging.getLogger(__name__)

DAY = 86400
# One transaction deletes at most this much of a recording, so that other writers do not wait long.
LONGEST_STEP = 6 * 3600.0
STEPS_IN_HISTORY, SHORTEST_STEP = 200, 5.0
# A clip is still being written for a while after its event.
YOUNGEST = 60.0

_CAMERAS = "stretches JOIN recordings ON recordings.id = recording JOIN sources ON sources.id = source WHERE live"
# A stretch's clock says nothing of later ones: it may have been set only since.
_NEXT_START = """(SELECT min(start) FROM stretches AS later
                  WHERE later.recording = stretches.recording AND later.start > stretches.start)"""


class Retention:
    def __init__(self, database: Database, days: float | None, cap: int | None) -> None:
        self._database, self._days, self._cap = database, days, cap
        self._cutoff: float | None = None
        """The Unix time before which all is deleted."""
        self._warned = False

    def enforce(self) -> None:
        """Raises LibraryUnavailable."""
        if not (self._days or self._cap):
            return
        now = time.time()
        cutoff = began = self._oldest(now) if self._cutoff is None else self._cutoff
        due = now - self._days * DAY if self._days else -math.inf
        while cutoff < due:
            cutoff = self._forget_before(min(max(cutoff, self._oldest(now, after=cutoff)) + LONGEST_STEP, due))
        while self._cap and self.size() > self._cap and cutoff < now - YOUNGEST:
            cutoff = self._oldest(now, after=cutoff)
            step = min(max((now - cutoff) / STEPS_IN_HISTORY, SHORTEST_STEP), LONGEST_STEP)
            cutoff = self._forget_before(min(cutoff + step, now - YOUNGEST))
        if cutoff > began:
            self._cutoff = cutoff
            self._database.shrink()
        if self._cap and not self._warned and self.size() > self._cap:
            self._warned = True
            log.warning("the library stays over --library-cap with only starred events, files and the last minute left")

    def size(self) -> int:
        with self._database.reading() as sql:
            return sql.execute(
                """SELECT (page_count - freelist_count) * page_size + (SELECT total(size) FROM clips)
                   FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
            ).fetchone()[0]

    def _oldest(self, now: float, after: float = -math.inf) -> float:
        """The first time from `after` on at which a camera was watched."""
        with self._database.reading() as sql:
            (oldest,) = sql.execute(
                f"SELECT min(at + max(kept_from - start, 0)) FROM {_CAMERAS} AND at + end - start >= ?", (after,)
            ).fetchone()
        return max(now if oldest is None else oldest, after)

    def _forget_before(self, cutoff: float) -> float:
        with self._database.writing() as sql:
            due = sql.execute(
                f"""SELECT recording, max(min(start + ?1 - at, coalesce({_NEXT_START}, 1e10)))
                    FROM {_CAMERAS} AND at < ?1 GROUP BY recording""",
                (cutoff,),
            )
            clips = [clip for recording, before in due.fetchall() for clip in forget(sql, recording, before)]
            # Before the commit, since a file that has lost its row would never be deleted.
            for clip in (self._database.folder / clip for clip in clips):
                for file in own_files(clip) if clip.parent == self._database.folder / CLIPS else ():
                    try:
                        file.unlink(missing_ok=True)
                    except OSError as error:
                        log.warning("%s: cannot be deleted to make room: %s", file, error.strerror)
        return cutoff
