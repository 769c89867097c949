"""Opens a library's database, brings it up to the present format, and lends out transactions."""

import contextlib
import errno
import os
import sqlite3
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from streamer.errors import StreamerError, UsageError
from streamer.storage.library.schema import APPLICATION_ID, MIGRATIONS

FILE_NAME, CLIPS = "library.db", "clips"
BUSY_SECONDS = 30.0
LARGEST_ID = 2**63 - 1
Sql = sqlite3.Connection


class LibraryUnavailable(StreamerError):
    """The disk is full or away, or the database is locked or damaged."""


class Database:
    """For any number of threads and processes. Readers see the last commit, and never wait for a writer.

    Raises UsageError if `folder` holds no library that this release can open.
    """

    def __init__(self, folder: str | Path, *, create: bool = False) -> None:
        self.folder = Path(os.path.abspath(os.path.expanduser(folder)))
        self.path = self.folder / FILE_NAME
        self._idle: deque[Sql] = deque()
        self._closed = False
        if blocking := next(filter(os.path.isfile, (self.folder, *self.folder.parents)), None):
            raise UsageError(f"{blocking}: is a file, and a library is a folder")
        if not create and not os.path.isfile(self.path):
            raise UsageError(f"{folder}: no library is there; `streamer index FILES --library {folder}` makes one")
        try:
            with self.reading():
                pass
        except LibraryUnavailable as error:
            if not (create and _is_disk_full(error.__cause__)):  # a writer tries again when it has something to write
                raise

    def reading(self) -> contextlib.AbstractContextManager[Sql]:
        return self._transaction("BEGIN")

    def writing(self) -> contextlib.AbstractContextManager[Sql]:
        """All that the block writes is kept, or none of it."""
        return self._transaction("BEGIN IMMEDIATE")

    def shrink(self) -> None:
        """Give the room of deleted rows back to the disk."""
        with self._connection() as sql:
            sql.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        """A transaction that is begun later has a connection just for itself."""
        self._closed = True
        with contextlib.suppress(IndexError):
            while True:
                self._idle.pop().close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextlib.contextmanager
    def _transaction(self, begin: str) -> Iterator[Sql]:
        with self._connection() as sql, sql:
            sql.execute(begin)
            yield sql

    @contextlib.contextmanager
    def _connection(self) -> Iterator[Sql]:
        try:
            try:
                sql = self._idle.pop()
            except IndexError:
                sql = self._connect()
            with contextlib.ExitStack() as closing:
                closing.callback(sql.close)
                yield sql
                if not self._closed:
                    closing.pop_all()
                    self._idle.append(sql)
        except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
            raise
        except (sqlite3.DatabaseError, OSError) as error:
            raise LibraryUnavailable(f"{self.path}: {getattr(error, 'strerror', None) or error}") from error

    def _connect(self) -> Sql:
        self.folder.mkdir(parents=True, exist_ok=True)
        # SQLite could not make its shared memory file there, and no writer has.
        frozen = not os.access(self.folder, os.W_OK) and self.path.exists() and not os.path.exists(f"{self.path}-wal")
        address = self.path.as_uri() + "?immutable=1" * frozen
        sql = sqlite3.connect(address, BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True)
        try:
            self._migrate(sql)
            sql.executescript(
                "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 8000000"
            )
        except BaseException:
            sql.close()
            raise
        sql.row_factory = sqlite3.Row
        return sql

    def _migrate(self, sql: Sql) -> None:
        """In one transaction, so that a failure or a kill leaves the earlier format whole."""
        if self._format(sql) == len(MIGRATIONS):
            return
        import filelock  # slow to import

        with filelock.FileLock(self.folder / ".upgrading"):
            if (found := self._format(sql)) == 0:
                sql.executescript(
                    "PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL"
                )
            sql.executescript(
                f"""BEGIN IMMEDIATE; {";".join(MIGRATIONS[found:])};
                PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {len(MIGRATIONS)}; COMMIT"""
            )

    def _format(self, sql: Sql) -> int:
        application, version, tables = sql.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if application != APPLICATION_ID and (application or version or tables):
            raise UsageError(f"{self.path} is another program's database; choose another folder for the library")
        if version > len(MIGRATIONS):
            raise UsageError(f"{self.folder}: written by a newer release of streamer (format {version}); upgrade")
        return version


def valid_id(number: int) -> int:
    """One that SQLite could not take is no row's."""
    return number if 0 <= number <= LARGEST_ID else -1


def storable(text: str) -> str:
    """With escapes for what is not Unicode, as in some files' names."""
    return text.encode(errors="backslashreplace").decode()


def _is_disk_full(error: BaseException | None) -> bool:
    names = ("SQLITE_FULL", "SQLITE_IOERR")
    return getattr(error, "sqlite_errorname", "").startswith(names) or getattr(error, "errno", None) == errno.ENOSPC
