"""From rows of labels to the seconds and windows of a file that they speak of."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from streamer.model.windows import WINDOW
from streamer.training.labels import Row
from streamer.training.table import LabelsError

# People round, and players disagree about a file's length.
END_TOLERANCE = 1.0
# How far from a span the surrounding time is looked at.
SURROUNDINGS = 60


def by_file(rows: Iterable[Row]) -> dict[Path, list[Row]]:
    files: dict[Path, list[Row]] = {}
    for row in rows:
        files.setdefault(row.path, []).append(row)
    return files


def seconds_of(row: Row, count: int) -> range:
    """Of a file's `count` seconds, those whose middle is in the row's span, or else the one that holds its middle."""
    end = count if row.end is None else row.end
    covered = range(math.ceil(row.start - 0.5), min(math.ceil(end - 0.5), count))
    middle = min(int((row.start + end) / 2), count - 1)
    return covered or range(middle, middle + 1)


def wanted_seconds(rows: Sequence[Row], around: int = SURROUNDINGS) -> frozenset[int] | None:
    """The seconds of a file that its rows need, or None for all."""
    if any(row.end is None or row.end > 1e6 for row in rows):
        return None
    spans = {(max(int(row.start) - around, 0), int(row.end or 0) + around + 1) for row in rows}
    return frozenset(second for span in spans for second in range(*span))


def surroundings(rows: Sequence[Row], count: int, margin: int = WINDOW - 1) -> list[int]:
    """The seconds near the rows' spans, but over `margin` from each: by default, so that their windows touch none."""
    taken = {second + step for row in rows for second in seconds_of(row, count) for step in range(-margin, margin + 1)}
    near = wanted_seconds([row for row in rows if row.split != "test"], SURROUNDINGS - WINDOW)
    return [
        second for second in (range(count) if near is None else sorted(near)) if second < count and second not in taken
    ]


def check_spans(rows: Iterable[Row], duration: float) -> None:
    for row in rows:
        if row.start >= duration or (row.end or 0) > duration + END_TOLERANCE:
            span = f"from {row.start:g} s" + (f" to {row.end:g} s" if row.end else "")
            raise LabelsError(f"{row.where}: the span {span} is past the end of {row.path.name}, at {duration:.1f} s")


def segments(rows: Sequence[Row], count: int) -> list[tuple[Row, list[int]]]:
    """Each set of a file's seconds that the same rows cover, with what those rows say together."""
    covering: list[list[int]] = [[] for _ in range(count)]
    for number, row in enumerate(rows):
        for second in seconds_of(row, count):
            covering[second].append(number)
    seconds: dict[tuple[int, ...], list[int]] = {}
    for second, numbers in enumerate(covering):
        seconds.setdefault(tuple(numbers), []).append(second)
    return [(merge([rows[number] for number in numbers]), found) for numbers, found in seconds.items() if numbers]


def merge(rows: Sequence[Row]) -> Row:
    """What overlapping rows say together. Naming a concept outranks leaving it out, and a later row an earlier one."""
    merged = rows[0]
    for row in rows[1:]:
        present = {name: sense for name, sense in merged.present.items() if name not in row.absent}
        present |= {name: sense if present.get(name, sense) == sense else None for name, sense in row.present.items()}
        merged = replace(
            row,
            present=present,
            absent=(merged.absent | row.absent).difference(present),
            unsure=merged.unsure | row.unsure,
            complete=merged.complete or row.complete,
            text=f"{merged.text} {row.text}".strip(),
        )
    return merged
