"""Writes what a search has found."""

import csv
import logging
import re
import sys
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, TextIO

from streamer.errors import UsageError
from streamer.files import OutputKind, begins, check_output, is_device, open_text, replacing

log = logging.getLogger(__name__)

Hit = dict[str, Any]
Footage = Callable[[Hit], list[dict[str, Any]]]
COLUMNS = ("source", "start", "end", "score", "start_utc", "end_utc", "matched")
_HIT = r'\{("id":\d+,)?"source":"'
_KINDS = {
    "text": OutputKind("a list of hits", begins(r"\d\.\d\d  [\d:. -]+  \S")),
    "jsonl": OutputKind("a list of hits", begins(_HIT)),
    "json": OutputKind("a list of hits", begins(rf"\[\n({_HIT}|\n\]\n\Z)")),
    "csv": OutputKind("a table of hits", begins(",".join(COLUMNS) + r"\n")),
}
_SUFFIXES = {".txt": "text"} | {f".{form}": form for form in ("jsonl", "json", "csv", "otio", "edl", "srt")}


class HitsOutput:
    """Standard output, or a file. Raises UsageError before the search, if that may not be written."""

    def __init__(self, path: Path | None, form: str | None, *, terminal: bool, force: bool) -> None:
        if path and not form and not is_device(path) and path.suffix.lower() not in _SUFFIXES:
            raise UsageError(f"{path}: end the name in {', '.join(_SUFFIXES)}, or give a --format")
        self._path = path
        self._form = form or (_SUFFIXES.get(path.suffix.lower(), "jsonl") if path else "text" if terminal else "jsonl")
        if path:
            check_output(path, _KINDS.get(self._form) or _kind_of_edit(self._form), force=force)

    def write(self, hits: list[Hit], title: str, footage: Footage) -> None:
        if self._path is None or is_device(self._path):
            with open_text(self._path or sys.stdout.fileno()) as stream:
                self._write(hits, title, footage, stream)
        else:
            with replacing(self._path) as partial, open_text(partial) as stream:
                self._write(hits, title, footage, stream)

    def _write(self, hits: list[Hit], title: str, footage: Footage, stream: TextIO) -> None:
        from streamer.outputs.log import to_json

        match self._form:
            case "text":
                stream.writelines(map(_line, hits))
            case "jsonl":
                stream.writelines(f"{to_json(hit)}\n" for hit in hits)
            case "json":
                stream.write("[\n" + ",\n".join(map(to_json, hits)) + "\n]\n")
            case "csv":
                from streamer.outputs.tables import text_cell

                rows = (
                    [text_cell(hit["source"]), *map(hit.get, COLUMNS[1:-1]), text_cell(_matched(hit))] for hit in hits
                )
                csv.writer(stream, lineterminator="\n").writerows([COLUMNS, *rows])
            case _:
                from streamer.outputs.edits import write_hits

                labelled = [hit | {"text": hit.get("text") or hit.get("concept")} for hit in hits]
                write_hits(labelled if self._form == "srt" else _cuts(labelled, footage), self._form, stream, title)


def _kind_of_edit(form: str) -> OutputKind:
    from streamer.outputs.formats import FORMATS

    return FORMATS[form].kind


def _cuts(hits: list[Hit], footage: Footage) -> Iterator[Hit]:
    """A camera's hit may lie in several clips, or in none."""
    missing = 0
    for hit in hits:
        start, parts = hit["start"], footage(hit)
        missing += not parts
        for part in parts:
            start, end = max(start, part["offset"]), min(hit["end"], part["end"])
            if start < end:
                yield hit | part | {"start": start, "end": end}
                start = end
    if missing:
        log.warning("%d of the hits are left out, since no file or clip shows them", missing)


def _line(hit: Hit) -> str:
    from streamer.outputs.text import clock

    if hit["live"]:
        when = (
            f"{datetime.fromtimestamp(hit['at']):%Y-%m-%d %H:%M:%S} - {datetime.fromtimestamp(hit['until']):%H:%M:%S}"
        )
    else:
        when = f"{clock(hit['start']):>9} - {clock(hit['end']):>9}"
    here = Path(hit["source"]).is_relative_to(Path.cwd())
    name = str(Path(hit["source"]).relative_to(Path.cwd())) if here else hit["source"]
    line = f"{hit['score']:.2f}  {when}  {name}{' (gone)' * hit.get('gone', False)}  {_matched(hit)}"
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line).rstrip() + "\n"


def _matched(hit: Hit) -> str:
    if "concept" in hit:
        return f"{hit['concept']} (event {hit['id']}{', starred' * hit['starred']})"
    parts = [*["picture"] * ("picture" in hit["matched"]), *hit.get("concepts", ())]
    return ", ".join(parts + ([f'"{hit["text"]}"'] if "text" in hit else []))
