"""Takes event logs, and the clips that go with them, into a library."""

import os
import threading
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from streamer.errors import StreamerError
from streamer.events.records import Header, Record
from streamer.outputs.log import read_log
from streamer.outputs.log_media import LogClips, find_media
from streamer.storage.library.clip_rows import ClipFile, add_clips
from streamer.storage.library.file_rows import FROM_LOG, FileVersion, find_source
from streamer.storage.library.recorder import Recorder
from streamer.storage.library.store import Store

RECORDS_AT_ONCE = 2000


def add_log(
    store: Store,
    path: Path,
    clips: Path | None = None,
    *,
    skip_run: str | None = None,
    stop: threading.Event | None = None,
) -> bool:
    """False if the library had it already. No record is taken twice, and a file that was indexed stays as it is.

    Clips are looked for in `clips`, and where the records say. Raises StreamerError.
    """
    try:
        status = path.stat()
        key = (
            os.fsencode(os.path.abspath(path)),
            ascii([status.st_size, status.st_mtime_ns, clips and os.path.abspath(clips)]),
        )
        with store.reading() as sql:
            if sql.execute("SELECT 1 FROM logs WHERE path = ? AND stamp = ?", key).fetchone():
                return False
        files: dict[str, FileVersion] = {}
        names: dict[str, str] = {}
        recorder, found = Recorder(store, files, names, embeds=False), LogClips(path, clips)
        records = _new_records(store, path, files, names, skip_run)
        while batch := list(islice(records, RECORDS_AT_ONCE)):
            if stop and stop.is_set():
                return True
            recorder.write(batch)
            for record in batch:
                found.add(record)
        add_clips(store, [ClipFile(*clip) for clip in found.clips()], own=False)
    except OSError as error:
        raise StreamerError(f"{path}: {error.strerror}") from None
    except (ValueError, OverflowError) as error:
        raise StreamerError(f"{path}: a record is damaged: {error}") from None
    with store.writing() as sql:
        sql.executemany("INSERT OR REPLACE INTO logs VALUES (?, ?)", [] if skip_run else [key])
    return True


def _new_records(
    store: Store, path: Path, files: dict[str, FileVersion], names: dict[str, str], skip_run: str | None
) -> Iterator[Record]:
    """Fills in `files` and `names` as it meets the headers."""
    skipped: dict[str, bool] = {}
    records: Iterable[Record] = read_log(path)
    for record in records:
        if isinstance(record, Header):
            media = None if record.live else find_media(record, path)
            if file := media and FileVersion.of(Path(os.path.abspath(media)), FROM_LOG):
                files[record.source], names[record.source] = file, record.source if record.path else str(file.path)
            skipped[record.source] = record.run == skip_run or bool(
                file and _is_indexed(store, names[record.source], file)
            )
        if not skipped.get(record.source):
            yield record


def _is_indexed(store: Store, name: str, file: FileVersion) -> bool:
    with store.reading() as sql:
        row = find_source(sql, name, file.path)
    return bool(row and row["recipe"] not in (None, FROM_LOG))
