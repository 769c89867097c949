"""Writes recordings as a report that needs no server."""

import base64
import functools
import hashlib
import itertools
import logging
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from streamer.errors import StreamerError
from streamer.files import OutputKind, begins, replacing, sha256_of
from streamer.media.writing.files import write_copy
from streamer.model.file import SUFFIX, shipped_models
from streamer.web.page import data_url, render
from streamer.web.recording import Recording
from streamer.web.report.reruns import place_for
from streamer.web.thumbnails import attach_stills

log = logging.getLogger(__name__)

REPORT = OutputKind("a report", begins(r"<!doctype html>\r?\n(.*\n){5}<title>[^<]* · streamer</title>"))
LARGEST_EMBEDDED = 25_000_000
# What some browser can play, depending on the codecs inside.
PLAYABLE = "3gp aac flac m4a m4v mka mkv mov mp3 mp4 oga ogg ogv opus wav webm"


def write_report(
    recordings: Sequence[Recording], output: Path, *, embed: bool = True, models: Sequence[str | Path] = ()
) -> Path:
    """With `embed`, the report of a single small file holds what was analysed of it. Other files are linked.

    `models` are those that the run was given.
    Returns where it was written, which is beside `output` if that holds a better run.
    """
    notes = [list(_checked(recording)) for recording in recordings]
    attach_stills(recordings)
    sources = [
        _source(recording, output, embed and len(recordings) == 1)
        | {"notes": said, "base": _base(recording, models, output)}
        for recording, said in zip(recordings, notes, strict=True)
    ]
    _shorten_names(sources)
    title = Path(recordings[0].name).name if len(recordings) == 1 else f"{len(recordings):,} sources"
    output = place_for(sources, output, REPORT)
    with replacing(output) as partial:
        page = render(title=title, entry="report.js", data=sources)
        partial.write_text(page, encoding="utf-8")
    return output


def is_playable(path: Path | None) -> bool:
    return path is not None and path.suffix[1:].lower() in PLAYABLE.split()


def _checked(recording: Recording) -> Iterator[str]:
    """Drops what would mislead, and tells the reader what is missing and why."""
    if recording.drop_foreign_curves():
        log.warning("%s: its scores are left out, since they are not of the run that the log is of", recording.name)
        yield "The scores that were found are of another run, so there are no curves. Annotate again with --scores."
    if recording.header.run and not recording.header.live and not recording.media:
        yield (
            "The video was not found, or is not as long as the log says, so there is no player, picture or teaching. "
            "Put it beside the log, and make the report again."
        )
    if recording.header.live and recording.events and not recording.clips:
        yield "No clips of this run were found, so there is no player. If there are any, name their folder as --clips."


def _base(recording: Recording, given: Sequence[str | Path], output: Path) -> dict[str, str]:
    """What to give `train --base`. A log holds only a model's name and digest, so its file is looked for."""
    model = (recording.header.models or [{"name": "general"}])[-1]
    name, shipped = model["name"], shipped_models()
    nearby = [folder / f"{name}{SUFFIX}" for folder in (Path(), output.parent)]
    for path in filter(os.path.isfile, [*map(Path, given), *nearby]):
        if _digest(path.resolve(), path.stat().st_mtime_ns) == model.get("sha256"):
            return {"name": path.name, "link": _link(path.resolve(), output.resolve().parent)}
    return {"name": name if name in shipped else f"{name}{SUFFIX}"}


@functools.lru_cache(maxsize=16)
def _digest(path: Path, modified: int) -> str:
    return sha256_of(path)


def _home(path: Path) -> int:
    """Enough of a digest for the page to tell that it has moved, and too little to tell anyone where the file is."""
    return int.from_bytes(hashlib.sha256(path.as_posix().encode(errors="replace")).digest()[:2])


def _source(recording: Recording, output: Path, embed: bool) -> dict[str, Any]:
    path = recording.media
    link = path and _link(path.resolve(), output.resolve().parent)
    source = recording.for_page() | {
        "path": link,
        "home": path and _home(path.resolve()),
        "size": path and path.stat().st_size,
        "clips": [
            {"media": _link(clip.path.resolve(), output.resolve().parent), "start": clip.start, "end": clip.end}
            for clip in recording.clips
        ],
        "stills": {second: data_url("image/jpeg", still) for second, still in recording.stills.items()},
    }
    if path and is_playable(path):
        if embed and (copy := _copy_of(path, recording.reached)):
            source["embedded"] = {"type": "video/mp4", "content": base64.b64encode(copy).decode()}
        else:
            source |= {"media": link, "origin": recording.origin}
    return source


def _copy_of(path: Path, seconds: float) -> bytes | None:
    """The picture and sound that were analysed, if they are small, without the file's tags and other tracks."""
    if not seconds or path.stat().st_size > LARGEST_EMBEDDED:
        return None
    with tempfile.TemporaryDirectory() as folder:
        try:
            write_copy(str(path), copy := Path(folder, "copy.mp4"), None, lambda _: None, until=seconds, mark="copy")
        except StreamerError as error:
            log.warning("%s: linked, as it cannot be copied into the page: %s", path, error)
            return None
        return copy.read_bytes()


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
