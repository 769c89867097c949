"""What the user says is in each file: from a CSV, a folder per concept, or Label Studio's export."""

import logging
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from streamer.errors import unknown
from streamer.names import RESERVED, SENSE_NAMES, sensed, slug
from streamer.paths import is_media, media_in
from streamer.training.label_studio import read_label_studio
from streamer.training.table import MAX_ROWS, LabelsError, parse_time, read_table

log = logging.getLogger(__name__)

SENSES = ("seen", "heard")
UNLABELLED_FOLDERS = frozenset({"unlabelled", "unlabeled"})


@dataclass(frozen=True)
class Row:
    """A file, or a span of one, and what is known about it."""

    path: Path
    where: str = ""
    """How messages name this row."""
    present: Mapping[str, str | None] = field(default_factory=dict)
    """For each concept, "seen" or "heard" if only those views are to learn it."""
    absent: frozenset[str] = frozenset()
    unsure: frozenset[str] = frozenset()
    complete: bool = False
    """Whether the concepts that the row does not name are absent."""
    start: float = 0.0
    end: float | None = None
    text: str = ""
    group: str = ""
    split: str = ""
    fold: str = ""

    @property
    def labelled(self) -> bool:
        return self.complete or bool(self.present or self.absent)

    @property
    def whole(self) -> bool:
        return self.start == 0 and self.end is None

    def truth(self, concept: str, sense: str | None = None) -> bool | None:
        """Whether `concept` is present, for the views of `sense` or for any; None where that is not known."""
        if ":" in concept:
            return self.truth(*concept.split(":", 1))
        if f"{concept}:{sense}" in self.absent:
            return False
        if concept in self.present:
            return True if sense not in SENSES or self.present[concept] in (None, sense) else None
        if concept in self.absent or (self.complete and concept not in self.unsure):
            return False
        return None


Labels = str | Path | Sequence[Row]


def rows_of(labels: Labels, *, unlabelled: bool = False) -> list[Row]:
    return read_labels(labels, unlabelled=unlabelled) if isinstance(labels, str | Path) else list(labels)


def read_labels(path: str | Path, *, unlabelled: bool = False) -> list[Row]:
    """Read labels of any form, and check that their files exist. With `unlabelled`, media alone will do."""
    path = Path(path)
    if unlabelled and path.is_file() and is_media(path):
        return parse_rows([(str(path), {"path": str(path)})], Path())
    if (path / "labels.csv").is_file():
        path = path / "labels.csv"
        log.info("reading %s", path)
    read = read_label_studio if path.suffix.lower() == ".json" else read_table
    rows = _read_folder(path, unlabelled) if path.is_dir() else parse_rows(read(path), path.parent)
    if not rows:
        raise LabelsError(f"{path}: holds no examples")
    _check_splits(rows)
    return rows


def parse_rows(table: Iterable[tuple[str, Mapping[str, str]]], folder: Path) -> list[Row]:
    """Make rows of each one's name and its cells by column. Paths are relative to `folder`."""
    rows = []
    for where, cells in table:
        try:
            rows.append(_parse_row(where, cells, folder))
        except ValueError as error:
            raise LabelsError(f"{where}: {error}") from None
    return rows


def concepts_of(rows: Sequence[Row]) -> list[str]:
    """The concepts that are present in some row."""
    return sorted({concept for row in rows for concept in row.present})


def _parse_row(where: str, cells: Mapping[str, str], folder: Path) -> Row:
    path = _find_file(cells.get("path", ""), folder)
    present: dict[str, str | None] = {}
    for item in _items(cells.get("labels", "")):
        name, colon, sense = item.partition(":")
        if colon and slug(sense) not in SENSE_NAMES:
            raise ValueError(f"in {item!r}, {unknown('sense', sense.strip(), SENSE_NAMES)}")
        concept = "none" if slug(name) == "none" else _concept(name)
        only = slug(sense) or None
        present[concept] = only if present.get(concept, only) == only else None
    if "none" in present and len(present) > 1:
        raise ValueError("'none' stands beside other labels")
    unsure = _items(cells.get("unsure", ""))
    complete = bool(present) and "*" not in unsure
    present.pop("none", None)
    absent = frozenset(sensed(item) for item in _items(cells.get("absent", "")) if _concept(item))
    if both := absent & {*present, *(f"{name}:{sense}" for name, sense in present.items())}:
        raise ValueError(f"{min(both)!r} is both present and absent")
    start = parse_time(cells.get("start") or "0")
    end = parse_time(cells["end"]) if cells.get("end") else None
    if end is not None and end <= start:
        raise ValueError(f"the span ends at {end:g} s, which is not after its start at {start:g} s")
    fold = slug(cells.get("fold", "").removesuffix(".0"))
    return Row(
        path,
        where,
        present,
        absent,
        frozenset(_concept(name) for name in unsure if name != "*"),
        complete,
        start,
        end,
        text=cells.get("text", ""),
        group=cells.get("group", "").casefold() or _own_group(path, fold),
        split=slug(cells.get("split", "")),
        fold=fold,
    )


def _items(cell: str) -> list[str]:
    return [item.strip() for item in re.split("[;,\n]", cell) if item.strip()]


def _concept(name: str) -> str:
    concept = slug(name)
    if not concept:
        raise ValueError(f"{name!r} has no letter or digit, so it cannot name a concept")
    if concept in RESERVED:
        raise ValueError(f"{concept!r} is reserved, so it cannot name a concept")
    return concept


def _find_file(cell: str, folder: Path) -> Path:
    if not cell:
        raise ValueError("the path is empty")
    for spelling in (cell, cell.replace("\\", "/")):
        path = folder / os.path.expanduser(spelling)
        if os.path.isfile(path):
            return path.resolve()
    raise ValueError(f"no such file: {str(path)[:300]!r}")


def _read_folder(folder: Path, unlabelled: bool) -> list[Row]:
    rows = parse_rows(_folder_table(folder), Path())
    if not (unlabelled or any(row.labelled for row in rows)):
        raise LabelsError(f"{folder}: needs a subfolder of videos, sounds or pictures for each concept, or --find")
    return rows


def _folder_table(folder: Path) -> Iterator[tuple[str, dict[str, str]]]:
    for count, path in enumerate(media_in(folder)):
        if count >= MAX_ROWS:
            raise LabelsError(f"{folder}: more than the limit of {MAX_ROWS:,} files")
        top, *below = path.relative_to(folder).parts
        labelled = below and slug(top) not in UNLABELLED_FOLDERS
        yield str(path), {"path": str(path), "labels": top if labelled else ""}


def _check_splits(rows: Sequence[Row]) -> None:
    """A named group stays on one side of every split. A file may be split by time."""
    first: dict[str, Row] = {}
    latest: dict[Path, dict[tuple[bool, str], Row]] = {}
    for row in sorted(rows, key=lambda row: row.start):
        if row.group != _own_group(row.path, row.fold):
            if _apart(row, other := first.setdefault(row.group, row)):
                raise LabelsError(
                    f"{row.where}: its split or fold differs from that of {other.where}, in the same group; "
                    "move one, or tell them apart in the 'group' column"
                )
            continue
        sides = latest.setdefault(row.path, {})
        for other in sides.values():
            if _apart(row, other) and row.start < (other.end or math.inf):
                raise LabelsError(f"{row.where}: its split or fold is not that of {other.where}, which it overlaps")
        side = row.split == "test", row.fold
        sides[side] = max(row, sides.get(side, row), key=lambda one: one.end or math.inf)


def _apart(row: Row, other: Row) -> bool:
    return (other.split == "test") != (row.split == "test") or bool(row.fold and other.fold and row.fold != other.fold)


def _own_group(path: Path, fold: str) -> str:
    return f"{path} in fold {fold}" if fold else str(path)
