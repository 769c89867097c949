"""Every second's scores as CSV."""

import csv
from collections.abc import Sequence
from typing import TextIO

from streamer.events.records import Record
from streamer.files import OutputKind, begins
from streamer.outputs.sink import Sink

# The first row, if there is one, holds only numbers after its source.
SCORES = OutputKind("a table of scores", begins(r'source,start,end,.*\n(\Z|("([^"]|"")*"|[^,\n]*)(,[\d.e-]*)+(\n|\Z))'))


def text_cell(text: str) -> str:
    """Keep a spreadsheet from taking `text` for a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) and text != "-" else text


class ScoresCsv(Sink):
    takes_scores = True

    def __init__(self, stream: TextIO, concepts: Sequence[str]) -> None:
        self._stream, self._concepts = stream, concepts
        self._rows = csv.writer(stream, lineterminator="\n")
        self._rows.writerow(["source", "start", "end", *map(text_cell, concepts)])

    def write(self, record: Record) -> None:
        if record["type"] == "scores":
            scores = [f"{record['scores'][name]:.6g}" if name in record["scores"] else "" for name in self._concepts]
            self._rows.writerow([text_cell(record["source"]), record["start"], record["end"], *scores])
            self._stream.flush()
