"""A folder with one log per file, which mirrors the files' tree and remembers which are done."""

import contextlib
import hashlib
import json
from importlib.metadata import version
from pathlib import Path

from streamer.events.records import Record
from streamer.files import open_text, replacing
from streamer.outputs.formats import FORMATS
from streamer.outputs.scores import ScoresCsv
from streamer.plan import Plan
from streamer.sources import FileInput

LEDGER = ".streamer-done"
SCORES_SUFFIX = ".scores.csv"


class Archive:
    """A file is done if its log is there and was made, whole, from the same file, models, settings and release."""

    def __init__(self, folder: Path, form: str, plan: Plan, *, scores: bool) -> None:
        self._folder, self._format, self._plan, self._scores = folder, FORMATS[form], plan, scores
        self._recipe = json.dumps([plan.header() | {"run": None}, scores, version("streamer-annotator")])
        self._fingerprints: dict[FileInput, str] = {}
        self._done: dict[str, str] = {}
        folder.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileNotFoundError):
            for line in (folder / LEDGER).read_text("ascii", "replace").splitlines():
                log, _, fingerprint = line.partition(" ")
                self._done[log] = fingerprint

    def log_of(self, file: FileInput, suffix: str | None = None) -> Path:
        return self._folder / f"{file.relative}{suffix or self._format.suffix}"

    def is_done(self, file: FileInput) -> bool:
        # Taken before the file is read, so that one that is still being recorded is read again next time.
        stamps = [(path.stat().st_size, path.stat().st_mtime_ns) for path in self._plan.files_behind(file.path)]
        self._fingerprints[file] = _digest(f"{self._recipe} {file.path} {stamps}")
        outputs = [self.log_of(file), *[self.log_of(file, SCORES_SUFFIX)] * self._scores]
        return self._done.get(self._key(file)) == self._fingerprints[file] and all(map(Path.is_file, outputs))

    def save(self, file: FileInput, records: list[Record]) -> None:
        """Write a file's log, all at once. The log of a file that can no longer be read is kept."""
        if records[0]["type"] == "error" and self.log_of(file).exists():
            return
        self._note(file, "")
        sinks = {self.log_of(file): self._format.sink}
        if self._scores:
            sinks[self.log_of(file, SCORES_SUFFIX)] = lambda stream: ScoresCsv(stream, list(self._plan.concepts))
        for path, make in sinks.items():
            with replacing(path) as partial, open_text(partial) as stream, make(stream) as sink:
                for record in records:
                    sink.write(record)
        if records[-1].get("complete"):
            self._note(file, self._fingerprints[file])

    def gather_scores(self, files: list[FileInput], path: Path) -> None:
        """Join the scores of `files`, whenever they were made, in one table."""
        with replacing(path) as partial, partial.open("wb") as table:
            for file in filter(lambda file: self.log_of(file, SCORES_SUFFIX).is_file(), files):
                with self.log_of(file, SCORES_SUFFIX).open("rb") as rows:
                    header = rows.readline()
                    table.writelines([] if table.tell() else [header])
                    table.writelines(rows)

    def _key(self, file: FileInput) -> str:
        return _digest(f"{file.relative}{self._format.suffix}")

    def _note(self, file: FileInput, fingerprint: str) -> None:
        if self._done.get(self._key(file), "") != fingerprint:
            self._done[self._key(file)] = fingerprint
            with (self._folder / LEDGER).open("a") as ledger:
                ledger.write(f"\n{self._key(file)} {fingerprint}")


def _digest(text: str) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:32]
