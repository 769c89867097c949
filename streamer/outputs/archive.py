"""A folder with one log per file, which mirrors the files' tree and remembers which are done."""

import contextlib
import io
import itertools
import json
import logging
import os
import re
import threading
from collections.abc import Generator, Iterator
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from streamer.config.outputs import OutputSettings
from streamer.events.records import Error, Kinds, Record, Scores, is_failure, to_dict
from streamer.files import (
    SAMPLE_BYTES,
    has_content,
    head_of,
    locked,
    may_replace,
    open_text,
    replacing,
    sample_of,
    tail_of,
)
from streamer.outputs.dispatcher import Dispatcher
from streamer.outputs.formats import FORMATS
from streamer.outputs.log import records_in
from streamer.outputs.manifest import DONE, Manifest, Origin, digest
from streamer.outputs.tables import SCORES, ScoresCsv
from streamer.pipeline import batch
from streamer.pipeline.job import Job
from streamer.sources.inputs import FileInput

log = logging.getLogger(__name__)

SCORES_SUFFIX = ".scores.csv"
RELEASE_WITHOUT_ORIGINS = "0.1.0"
LOCK_WAIT = 60.0


class Archive:
    """A file is done if its log is there and was made, whole, from the same file, models, settings and release.

    Files of the same name take turns at the stems `NAME`, `NAME.2`..., to which each output adds its ending.
    """

    def __init__(self, folder: Path, form: str, job: Job, settings: OutputSettings) -> None:
        self._folder, self._format, self._job, self._settings = folder, FORMATS[form], job, settings
        self._writer = self._format.writer(job.recordings, objects=job.tracks_objects)
        self._kinds = {self._format.suffix: self._format.kind} | ({SCORES_SUFFIX: SCORES} if settings.scores else {})
        self._config = _config(to_dict(job.pipeline.header), bool(settings.scores), version("streamer-annotator"))
        self._fingerprints: dict[FileInput, str] = {}
        self._origins: dict[FileInput, Origin] = {}
        folder.mkdir(parents=True, exist_ok=True)
        self._clips = self._place(Path(settings.clips)) if settings.clips else None
        self._manifest = Manifest(folder)

    def update(self, wanted: Kinds, dispatcher: Dispatcher, stop: threading.Event) -> Generator[Record, None, None]:
        """Give the records of the files that are not done yet, and save each file's once they have been delivered."""
        files, scores = self._job.files, self._settings.scores
        due = [file for file in files if not self.is_done(file, again=bool(self._settings.overlay))]
        if len(due) < len(files):
            log.info("%d of %d files are done already", len(files) - len(due), len(files))
        wanted += (Scores,) * bool(scores)
        with contextlib.closing(batch.annotate_files(due, self._job.pipeline, wanted, stop, in_order=False)) as done:
            for file, records in done:
                yield from records
                clipped = bool(self._clips) and dispatcher.has_written(file.name)
                if not stop.is_set():
                    self.save(file, records, clipped=clipped)
        if scores and not stop.is_set():
            self.gather_scores(files, Path(scores))

    def is_done(self, file: FileInput, *, again: bool = False) -> bool:
        # Taken before the file is read, so that one that is still being recorded is read again next time.
        self._fingerprints[file] = self._fingerprint(file, self._config)
        if stem := self._unchanged_stem(file):
            origin = self._manifest.origin(self._log(stem))
            has_clips = not self._clips or origin is None or origin.clips == self._clips
            if has_clips and not again and all(self._is_whole(stem, suffix) for suffix in self._kinds):
                return True
        size = file.path.stat().st_size if os.path.isfile(file.path) else 0
        self._origins[file] = Origin(self._place(file.path), size, sample_of(file.path, size))
        return False

    def save(self, file: FileInput, records: list[Record], *, clipped: bool = False) -> None:
        """Write a file's log, all at once. A log that says more, or is of another recording, is kept."""
        fingerprint, origin = self._fingerprints[file], self._origins[file]
        unread, complete = isinstance(records[0], Error), not is_failure(records[-1])
        with locked(self._folder / DONE, wait=LOCK_WAIT):
            self._manifest.refresh()
            own = self._own_stem(file)
            stem = own or self._stem_at_its_place(file) or self._free_stem(file)
            if self._is_whole(stem, self._format.suffix):
                if unread or (own and not complete and self._manifest.fingerprint(self._log(stem))):
                    log.warning("%s is left as it was, since its file was not read to the end", self._path(stem))
                    return
                if not own:
                    self._move(stem, self._free_stem(file))
            elif not own and stem != str(file.relative):
                log.info("%s: its log is %s, since another file has the usual name", file.name, self._path(stem))
            origin = replace(origin, size=0, sample=sample_of(file.path, 0)) if unread else origin
            self._manifest.put(self._log(stem), "", origin)
            if SCORES_SUFFIX not in self._kinds and self._has_scores(stem):
                self._path(stem, SCORES_SUFFIX).unlink()  # they would pass for this run's
            written = {suffix: self._write(stem, suffix, records) for suffix in self._kinds}
            origin = replace(origin, written=written, clips=self._clips if clipped else None)
            self._manifest.put(self._log(stem), fingerprint if complete else "", origin)

    def gather_scores(self, files: list[FileInput], path: Path) -> None:
        """Join the scores of `files`, whenever they were made, in one table."""
        stems = filter(None, (self._own_stem(file) or self._stem_at_its_place(file) for file in files))
        tables = [self._path(stem, SCORES_SUFFIX) for stem in stems if self._is_whole(stem, SCORES_SUFFIX)]
        ScoresCsv(empty := io.StringIO(), self._job.concepts)
        header = empty.getvalue().encode(errors="backslashreplace")
        # A file that failed keeps its scores, which may be of other concepts.
        tables = [table for table in tables if head_of(table).startswith(header[:SAMPLE_BYTES])]
        if has_content(path) and all(table.stat().st_size == len(header) for table in tables):
            log.warning("%s is left as it was, since no file was scored", path)
            return
        with replacing(path) as partial, partial.open("wb") as joined:
            joined.write(header)
            joined.writelines(table.read_bytes()[len(header) :] for table in tables)

    def _write(self, stem: str, suffix: str, records: list[Record]) -> int:
        path, concepts = self._path(stem, suffix), self._job.concepts
        with (
            replacing(path) as partial,
            open_text(partial) as stream,
            ScoresCsv(stream, concepts) if suffix == SCORES_SUFFIX else self._writer(stream) as sink,
        ):
            for record in records:
                if type(record) in sink.takes:
                    sink.write(record)
        return path.stat().st_size

    def _move(self, stem: str, to: str) -> None:
        log.info("%s is of another recording than is there now, and is kept as %s", self._path(stem), self._path(to))
        self._manifest.put(
            self._log(to), self._manifest.fingerprint(self._log(stem)), self._manifest.origin(self._log(stem))
        )
        self._path(stem).replace(self._path(to))
        scores, moved = self._path(stem, SCORES_SUFFIX), self._path(to, SCORES_SUFFIX)
        if self._has_scores(stem) and not has_content(moved):
            scores.replace(moved)

    def _has_scores(self, stem: str) -> bool:
        scores = self._path(stem, SCORES_SUFFIX)
        return scores.is_file() and SCORES.recognises(scores)

    def _own_stem(self, file: FileInput) -> str | None:
        """That of the log of this very recording."""
        described = (stem for stem in self._writable_stems(file) if self._describes(stem, file))
        return self._unchanged_stem(file) or next(described, None)

    def _unchanged_stem(self, file: FileInput) -> str | None:
        """The same, where that can be told without opening the file."""
        stems = self._writable_stems(file)
        return next(
            (one for one in stems if self._manifest.fingerprint(self._log(one)) == self._fingerprints[file]), None
        )

    def _stem_at_its_place(self, file: FileInput) -> str | None:
        """That of the log of what was at the file's path before: another card in the same reader, or an older edit."""
        for stem in self._writable_stems(file):
            if origin := self._manifest.origin(self._log(stem)):
                if origin.place == self._place(file.path):
                    return stem
            elif self._header(stem).get("source", file.name) == file.name:
                return stem
        return None

    def _free_stem(self, file: FileInput) -> str:
        return next(stem for stem in _stems(file) if not has_content(self._path(stem)) and self._may_write(stem))

    def _writable_stems(self, file: FileInput) -> Iterator[str]:
        def in_use(stem: str) -> bool:
            noted = self._manifest.origin(self._log(stem))
            return bool(noted) or any(self._path(stem, suffix).exists() for suffix in self._kinds)

        return filter(self._may_write, itertools.takewhile(in_use, _stems(file)))

    def _describes(self, stem: str, file: FileInput) -> bool:
        fingerprint, seen = self._manifest.fingerprint(self._log(stem)), self._origins.get(file)
        if seen is None:
            return False
        if origin := self._manifest.origin(self._log(stem)):
            if origin.place == seen.place:  # it may have grown
                return origin.sample == (seen.sample if seen.size == origin.size else sample_of(file.path, origin.size))
            moved = not os.path.exists(self._folder.resolve() / origin.place)
            return moved and seen.size > 0 and (origin.size, origin.sample) == (seen.size, seen.sample)
        # The log's own header tells what the fingerprint would have been, had it been made from this file.
        configs = (_config(self._header(stem), scores, RELEASE_WITHOUT_ORIGINS) for scores in (False, True))
        return any(fingerprint == self._fingerprint(file, one) for one in configs)

    def _may_write(self, stem: str) -> bool:
        def is_stub(path: Path) -> bool:
            """Too little may be left of a cut log to recognise it by."""
            return bool(self._manifest.fingerprint(self._log(stem))) and b"\n" not in head_of(path)[2:]

        outputs = ((self._path(stem, suffix), kind) for suffix, kind in self._kinds.items())
        return all(may_replace(path, kind, force=self._settings.force) or is_stub(path) for path, kind in outputs)

    def _is_whole(self, stem: str, suffix: str) -> bool:
        path, origin = self._path(stem, suffix), self._manifest.origin(self._log(stem))
        if origin and origin.written.get(suffix) == 0 and path.is_file() and not has_content(path):
            return True  # a table of no tracks
        if not has_content(path) or path.stat().st_size < (origin.written.get(suffix, 0) if origin else 0):
            return False
        ending = r"\n" if suffix == SCORES_SUFFIX else self._format.ending
        return self._kinds[suffix].recognises(path) and bool(re.search(rf"{ending}\Z".encode(), tail_of(path, 8192)))

    def _fingerprint(self, file: FileInput, config: str) -> str:
        stamps = [(path.stat().st_size, path.stat().st_mtime_ns) for path in self._job.pipeline.files_behind(file.path)]
        return digest(f"{config} {file.path} {stamps}")

    def _header(self, stem: str) -> dict[str, Any]:
        return next(records_in(self._path(stem), "source"), {}) if self._path(stem).is_file() else {}

    def _place(self, path: Path) -> str:
        path, folder = Path(os.path.realpath(path)), self._folder.resolve()
        return os.path.relpath(path, folder) if path.drive == folder.drive else str(path)

    def _log(self, stem: str) -> str:
        return stem + self._format.suffix

    def _path(self, stem: str, suffix: str | None = None) -> Path:
        return self._folder / (stem + (suffix or self._format.suffix))


def _config(header: dict[str, Any], scores: bool, release: str) -> str:
    """All but the file that a log depends on. Stored fingerprints hold this, so its form must not change."""
    described = {key: header.get(key) for key in ("schema", "run", "models", "settings")}
    return json.dumps([described | {"run": None}, scores, release])


def _stems(file: FileInput) -> Iterator[str]:
    yield str(file.relative)
    yield from (f"{file.relative}.{number}" for number in itertools.count(2))
