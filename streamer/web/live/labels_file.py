"""The labels file, which is all that is known of labels. The user may edit it, or save it from Excel, at any time."""

import contextlib
import csv
import functools
import hashlib
import io
import os
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from streamer.files import OutputKind, locked, replacing
from streamer.names import sensed
from streamer.outputs.tables import text_cell
from streamer.training.table import LabelsError, layout, parse_time, read_text

COLUMNS = ("path", "labels", "absent", "unsure", "start", "end")
LOCK_WAIT = 10.0

# Rows are only added to it, whoever wrote it. Reading any other file raises LabelsError, which says what is wrong.
LABELS = OutputKind("a labels file", lambda path: Sheet(path) is not None)


@dataclass(frozen=True)
class Label:
    """That a concept is there, or is not, during a span."""

    concept: str
    start: float
    end: float | None
    present: bool
    event: str = ""
    """Names the event that this is a verdict on, if any."""


@dataclass(frozen=True)
class ClipOrigin:
    """Where a camera's clip was cut from."""

    source: str
    run: str
    start: float
    """The second of the run that is the clip's time 0."""
    start_utc: str = ""


@dataclass(frozen=True)
class SavedLabel:
    media: Path
    label: Label
    """On the timeline of `media`."""
    origin: ClipOrigin | None = None

    @property
    def id(self) -> str:
        """Changes with what the label says, so that a page cannot remove what it has not shown."""
        return hashlib.sha256(repr(self).encode()).hexdigest()[:16]


class LabelsFile:
    """Every method reads the file afresh, and raises LabelsError if it is no longer a labels file."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def version(self) -> str:
        """Changes whenever anyone writes the file."""
        try:
            found = self.path.stat()
        except OSError:
            return "none"
        return f"{found.st_ino}-{found.st_mtime_ns}-{found.st_size}"

    def read(self) -> list[SavedLabel]:
        return Sheet(self.path).labels()

    @contextlib.contextmanager
    def editing(self) -> Iterator["Sheet"]:
        """Keeps other processes out. Nothing is written until the sheet's `save`."""
        with locked(self.path, wait=LOCK_WAIT):
            yield Sheet(self.path)


class Sheet:
    """All the rows of the file, with whatever title, separator and further columns it has."""

    def __init__(self, path: Path) -> None:
        self._path = path
        text = read_text(path) if path.exists() and path.stat().st_size else ",".join(COLUMNS)
        self._delimiter, header_at, self._columns = layout(path, text)
        try:
            rows = list(csv.reader(io.StringIO(text), delimiter=self._delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise LabelsError(f"{path}: {error}; is a quote left open?") from None
        self._top, self._body = rows[: header_at + 1], rows[header_at + 1 :]
        self._media = functools.cache(self._find_media)

    def labels(self) -> list[SavedLabel]:
        """One for each concept that a row names."""
        return list(dict.fromkeys(saved for row in self._body for _, saved in self._labels_in(row)))

    def files(self) -> set[Path]:
        """Those that any row names, also one that makes no sense otherwise."""
        return {self._media(self._cells(row).get("path", "")) for row in self._body}

    def add(self, saved: SavedLabel) -> None:
        """A row that says nothing of other concepts."""
        label, origin = saved.label, saved.origin
        cells = {
            "path": self._path_cell(saved.media),
            "labels" if label.present else "absent": label.concept,
            "unsure": "*",
            "start": str(label.start),
            "end": str(label.end),
        }
        if label.event:
            cells["event"] = label.event
        if origin:
            cells |= {"source": source_cell(origin.source), "run": text_cell(origin.run)}
            cells |= {"clip_start": str(origin.start), "clip_start_utc": origin.start_utc}
        lacking = [column for column in cells if column not in self._columns]
        self._top[-1] += lacking
        self._columns = [*self._columns, *lacking]
        self._body.append([cells.get(column, "") for column in self._columns])

    def remove(self, labels: Collection[SavedLabel]) -> None:
        """A row goes with the last concept that it names."""
        kept = []
        for row in self._body:
            named = self._labels_in(row)
            staying = [(item, saved) for item, saved in named if saved not in labels]
            if 0 < len(staying) < len(named):
                for column, present in ("labels", True), ("absent", False):
                    if column in self._cells(row):
                        items = (item for item, saved in staying if saved.label.present == present)
                        row[self._columns.index(column)] = ";".join(items)
            if staying or not named:
                kept.append(row)
        self._body = kept

    def save(self) -> None:
        # With the byte-order mark, Excel reads it as UTF-8.
        with replacing(self._path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as stream:
            csv.writer(stream, delimiter=self._delimiter, lineterminator="\n").writerows(self._top + self._body)

    def _cells(self, row: list[str]) -> dict[str, str]:
        return {column: cell.strip() for column, cell in zip(self._columns, row, strict=False)}

    def _labels_in(self, row: list[str]) -> list[tuple[str, SavedLabel]]:
        """Each with its concept as the row spells it."""
        cells = self._cells(row)
        try:
            start, end = _seconds(cells.get("start")) or 0.0, _seconds(cells.get("end"))
        except ValueError:
            return []
        media, event, origin = self._media(cells.get("path", "")), cells.get("event", ""), _origin(cells)
        return [
            (item.strip(), SavedLabel(media, Label(sensed(item), start, end, present, event), origin))
            for column, present in (("labels", True), ("absent", False))
            for item in re.split("[;,\n]", cells.get(column, ""))
            if sensed(item)
        ]

    def _find_media(self, cell: str) -> Path:
        """As `train` finds it."""
        places = [
            self._path.parent / os.path.expanduser(one.replace("\0", "")) for one in (cell, cell.replace("\\", "/"))
        ]
        return Path(os.path.realpath(next(filter(os.path.isfile, places), places[0])))

    def _path_cell(self, media: Path) -> str:
        media, folder = media.resolve(), self._path.parent.resolve()
        if not media.is_relative_to(folder):
            return str(media)
        relative = media.relative_to(folder).as_posix()
        return relative if relative[0].isalnum() else f"./{relative}"  # a spreadsheet would take "=x" for a formula


def source_cell(name: str) -> str:
    """A camera's name as the file gives it back."""
    return text_cell(" ".join(name.encode(errors="backslashreplace").decode().split()))


def _seconds(cell: str | None) -> float | None:
    return parse_time(cell.replace(",", ".")) if cell else None


def _origin(cells: Mapping[str, str]) -> ClipOrigin | None:
    with contextlib.suppress(ValueError):
        if cells.get("source") and (start := _seconds(cells.get("clip_start"))) is not None:
            return ClipOrigin(cells["source"], cells.get("run", ""), start, cells.get("clip_start_utc", ""))
    return None
