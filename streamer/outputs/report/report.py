"""Writes recordings as a report that needs no server."""

import base64
import itertools
import mimetypes
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from streamer.files import replacing
from streamer.outputs.report.page import data_url, render
from streamer.outputs.report.pictures import illustrate
from streamer.outputs.report.recording import Recording

LARGEST_EMBEDDED = 25_000_000
# What some browser can play, depending on the codecs inside.
PLAYABLE = "3gp aac flac m4a m4v mka mkv mov mp3 mp4 oga ogg ogv opus wav webm"


def write_report(recordings: Sequence[Recording], output: Path, *, embed: bool = True) -> None:
    """With `embed`, the report of a single small file holds a copy of it. Other files are linked."""
    illustrate(recordings)
    sources = [_source(recording, output, embed and len(recordings) == 1) for recording in recordings]
    _shorten_names(sources)
    title = Path(recordings[0].name).name if len(recordings) == 1 else f"{len(recordings):,} sources"
    with replacing(output) as partial:
        page = render(title=title, entry="report.js", data=sources)
        partial.write_text(page, encoding="utf-8")


def is_playable(path: Path | None) -> bool:
    return path is not None and path.suffix[1:].lower() in PLAYABLE.split()


def _source(recording: Recording, output: Path, embed: bool) -> dict[str, Any]:
    path = recording.media
    link = path and _link(path.resolve(), output.resolve().parent)
    source = recording.for_page() | {
        "path": link,
        "size": path and path.stat().st_size,
        "stills": {second: data_url("image/jpeg", still) for second, still in recording.stills.items()},
    }
    if path and is_playable(path):
        if embed and path.stat().st_size <= LARGEST_EMBEDDED:
            content = base64.b64encode(path.read_bytes()).decode()
            source["embedded"] = {"type": mimetypes.guess_type(path.name)[0] or "", "content": content}
        else:
            source["media"] = link
    return source


def _shorten_names(sources: Sequence[dict[str, Any]]) -> None:
    """A report is made to be sent on, so it leaves out the folders that all its absolute names share."""
    absolute = [source for source in sources if os.path.isabs(source["name"])]
    levels = zip(*(Path(source["name"]).parent.parts for source in absolute), strict=False)
    shared = len(list(itertools.takewhile(lambda names: len(set(names)) == 1, levels)))
    for source in absolute:
        source["name"] = str(Path(*Path(source["name"]).parts[shared:]))


def _link(path: Path, folder: Path) -> str:
    if path.drive != folder.drive:
        return path.as_uri()
    return quote(os.fsencode(os.path.relpath(path, folder).replace(os.sep, "/")))
