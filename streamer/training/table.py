"""The cells of a labels CSV, as spreadsheets and people write them."""

import csv
import difflib
import io
import itertools
import logging
import re
from collections.abc import Iterator
from pathlib import Path

from streamer.errors import StreamerError
from streamer.names import slug

log = logging.getLogger(__name__)

MAX_ROWS = 200_000
MAX_BYTES = 64 << 20
MAX_TITLE_LINES = 50
COLUMNS = ("path", "labels", "unsure", "absent", "start", "end", "text", "group", "split", "fold")
ALIASES = {"label": "labels"} | {
    f"{edge}_{unit}": edge for edge in ("start", "end") for unit in ("s", "sec", "seconds", "time")
}
TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+\.?\d*(?:e[-+]?\d{1,2})?|\.\d+) ?s?", re.IGNORECASE)
GROUPED_DIGITS = re.compile(r"[1-9]\d{0,2},\d{3}")


class LabelsError(StreamerError):
    """The labels cannot be read, or cannot be learnt from."""


def read_table(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each row's name, as in "labels.csv, row 7", and its filled cells by column. Times get a decimal point."""
    text = read_text(path)
    delimiter, place, columns = layout(path, text)
    records = itertools.islice(_records(path, text, delimiter, strict=True), place, None)
    _, header = next(records)
    _check_columns(path, header, columns)
    for count, (where, cells) in enumerate(records):
        if count >= MAX_ROWS:
            raise LabelsError(f"{path}: more than the limit of {MAX_ROWS:,} rows")
        if any(cells[len(header) :]):
            raise LabelsError(f"{where}: more cells than the header has; put quotes around a cell with {delimiter!r}")
        row = {column: cell for column, cell in zip(columns, cells, strict=False) if cell and column in COLUMNS}
        for edge in row.keys() & {"start", "end"}:
            if delimiter != ";" and GROUPED_DIGITS.fullmatch(row[edge]):
                whole, rest = row[edge].split(",")
                raise LabelsError(f"{where}: {edge} {row[edge]!r} is ambiguous; write {whole}{rest} or {whole}.{rest}")
            row[edge] = row[edge].replace(",", ".")
        if row and cells != header:
            yield where, row


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise LabelsError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MiB for a labels file")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise LabelsError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise LabelsError(f'{path}: not UTF-8 text; save it as "CSV UTF-8"') from None


def parse_time(text: str) -> float:
    """The seconds of `83.5`, `1:23.5` or `0:01:23.5`."""
    if not (match := TIME.fullmatch(text)):
        raise ValueError(f"{text!r} is not a time; write seconds, as in 83.5, or 1:23.5")
    hours, minutes, seconds = (float(part or 0) for part in match.groups())
    return hours * 3600 + minutes * 60 + seconds


def _records(path: Path, text: str, delimiter: str, *, strict: bool = False) -> Iterator[tuple[str, list[str]]]:
    lines = io.StringIO(re.sub(f'" +(?=[{delimiter}\n]|$)', '"', text))  # no space may follow a closing quote
    number = 0
    try:
        for number, cells in enumerate(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict), 1):
            yield f"{path}, row {number}", [cell.strip() for cell in cells]
    except csv.Error as error:
        raise LabelsError(f"{path}, row {number + 1}: {error}; is a quote left open?") from None


def layout(path: Path, text: str) -> tuple[str, int, list[str]]:
    """The delimiter, how many records come before the header, and the header's columns under their usual names."""
    top = "".join(itertools.islice(io.StringIO(text), MAX_TITLE_LINES))[:100_000]
    for delimiter in ",;\t|":
        for place, (_, cells) in enumerate(_records(path, top, delimiter)):
            columns = [ALIASES.get(slug(cell), slug(cell)) for cell in cells]
            if "path" in columns and ("labels" in columns or "absent" in columns):
                return delimiter, place, columns
    first = top.strip().partition("\n")[0][:60]
    raise LabelsError(f"{path}: no header row with the columns 'path' and 'labels'; the file begins {first!r}")


def _check_columns(path: Path, header: list[str], columns: list[str]) -> None:
    absent = [column for column in COLUMNS if column not in columns]
    for cell, column in zip(header, columns, strict=True):
        if column in COLUMNS and columns.count(column) > 1:
            raise LabelsError(f"{path}: two columns are called {column!r}")
        if column not in COLUMNS and (nearest := difflib.get_close_matches(column, absent, n=1, cutoff=0.8)):
            log.warning("%s: the column %r is ignored; did you mean %r?", path, cell, nearest[0])
