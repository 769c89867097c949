"""Adds rows to a labels file and takes them out again. The user may edit it, or save it from Excel, in between."""

import contextlib
import csv
import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from streamer.files import OutputKind, locked, replacing
from streamer.names import sensed
from streamer.training.table import layout, parse_time, read_text

COLUMNS = ("path", "labels", "absent", "unsure", "start", "end")
LOCK_WAIT = 10.0

# Rows are only added to it, whoever wrote it. Reading any other file raises LabelsError, which says what is wrong.
LABELS = OutputKind("a labels file", lambda path: _Sheet(path) is not None)


@dataclass(frozen=True)
class Label:
    """That a concept is there, or is not, during a span. It says nothing of other concepts."""

    concept: str
    start: float
    end: float
    present: bool


class LabelsFile:
    """Every method reads the file afresh, and raises LabelsError if it is no longer a labels file."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self) -> list[tuple[Path, Label]]:
        """The rows that a page could have written."""
        sheet = _Sheet(self.path)
        return [entry for row in sheet.body if (entry := self._parse(sheet.cells(row)))]

    def add(self, media: Path, label: Label) -> None:
        cells = {
            "path": self._path_cell(media),
            "labels" if label.present else "absent": label.concept,
            "unsure": "*",
            "start": str(label.start),
            "end": str(label.end),
        }
        with self._editing() as sheet:
            sheet.append(cells)

    def remove(self, media: Path, label: Label) -> None:
        with self._editing() as sheet:
            sheet.body = [row for row in sheet.body if self._parse(sheet.cells(row)) != (media.resolve(), label)]

    @contextlib.contextmanager
    def _editing(self) -> Iterator["_Sheet"]:
        """Other processes may be adding to the same file."""
        with locked(self.path, wait=LOCK_WAIT):
            yield (sheet := _Sheet(self.path))
            sheet.save()

    def _path_cell(self, media: Path) -> str:
        media, folder = media.resolve(), self.path.parent.resolve()
        if not media.is_relative_to(folder):
            return str(media)
        relative = media.relative_to(folder).as_posix()
        return relative if relative[0].isalnum() else f"./{relative}"  # a spreadsheet would take "=x" for a formula

    def _parse(self, cells: Mapping[str, str]) -> tuple[Path, Label] | None:
        present, absent = cells.get("labels", ""), cells.get("absent", "")
        concept = present or absent
        if cells.get("unsure") != "*" or bool(present) == bool(absent) or set(concept) & set(";,\n"):
            return None
        try:
            start, end = (parse_time(cells.get(edge, "").replace(",", ".")) for edge in ("start", "end"))
            media = (self.path.parent / cells.get("path", "")).resolve()
        except ValueError:
            return None
        return media, Label(sensed(concept), start, end, bool(present))


class _Sheet:
    """All the rows of the file, with whatever title, separator and further columns it has."""

    def __init__(self, path: Path) -> None:
        self._path = path
        text = read_text(path) if path.exists() and path.stat().st_size else ",".join(COLUMNS)
        self._delimiter, header_at, self._columns = layout(path, text)
        rows = list(csv.reader(io.StringIO(text), delimiter=self._delimiter, skipinitialspace=True))
        self._top, self.body = rows[: header_at + 1], rows[header_at + 1 :]

    def cells(self, row: list[str]) -> dict[str, str]:
        return {column: cell.strip() for column, cell in zip(self._columns, row, strict=False)}

    def append(self, cells: Mapping[str, str]) -> None:
        lacking = [column for column in cells if column not in self._columns]
        self._top[-1] += lacking
        self._columns = [*self._columns, *lacking]
        self.body.append([cells.get(column, "") for column in self._columns])

    def save(self) -> None:
        # With the byte-order mark, Excel reads it as UTF-8.
        with replacing(self._path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as stream:
            csv.writer(stream, delimiter=self._delimiter, lineterminator="\n").writerows(self._top + self.body)
