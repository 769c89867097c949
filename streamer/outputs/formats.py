"""The forms that `--format` can write."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from streamer.errors import UsageError
from streamer.files import OutputKind, begins
from streamer.outputs.cues import SubRip, WebVtt
from streamer.outputs.documents import Writer
from streamer.outputs.edits import Timeline
from streamer.outputs.label_studio import LabelStudioTasks
from streamer.outputs.log import FILES_ARRAY, FILES_LOG, JsonArray, JsonLines
from streamer.outputs.mot import MOT, MotText
from streamer.outputs.rows import EVENT_COLUMNS, OBJECT_COLUMNS
from streamer.outputs.sink import Sink
from streamer.outputs.tables import EventsCsv, FramesCsv
from streamer.outputs.text import TextLines
from streamer.outputs.timelines import EDL, OTIO, libraries
from streamer.speech.subtitles import OWN_SUBRIP_NUMBER, OWN_WEBVTT_HEADER


@dataclass(frozen=True)
class Format:
    suffix: str
    sink: Callable[..., Sink]
    """Closing the sink finishes the document, and leaves the stream open."""
    kind: OutputKind
    ending: str = r"\n"
    """A regular expression for the end of a file's whole document."""
    one_source: bool = False
    """Whether a document can describe only one source."""
    files_only: bool = False
    """Whether the source must be a file, because it is opened again afterwards."""
    object_columns: bool = False
    """Whether it has more columns in a run that tracks objects."""
    timeline: bool = False
    """Whether it needs the `editing` extra."""

    def writer(self, recordings: Mapping[str, Path], *, objects: bool) -> Writer:
        """`recordings` are the files of sources that are not named by their paths."""
        if self.timeline:
            libraries()
        options: dict[str, Any] = {"recordings": recordings} if self.files_only else {}
        options |= {"objects": objects} if self.object_columns else {}
        return functools.partial(self.sink, **options)


_TEXT_SUMMARY = r"(no|\d+) (events?|(events? and (no|\d+) )?tracks?) in \d+:[\d:.]+( \(incomplete\))?\n"
_TEXT_FIRST = r" *\d+:[\d:]+\.\d( - +\d+:[\d:]+\.\d  | {12}\S+ \d+ \w)|entered: \S+ \d+(, \S+ \d+)*\n"
_TEXT = OutputKind("a list of events", begins(rf".*: watching\n|.*\n  ({_TEXT_FIRST}|{_TEXT_SUMMARY})"))
_CSV = OutputKind("a table of events", begins(rf"{','.join(EVENT_COLUMNS)}(,{','.join(OBJECT_COLUMNS)})?\n"))
_VTT = OutputKind("a WebVTT file", begins(OWN_WEBVTT_HEADER + r"\n"))
_SRT = OutputKind("a SubRip file", begins(OWN_SUBRIP_NUMBER + r"\n"))
_FRAMES = OutputKind("a table of frames", begins(r"source,frame,time,concepts(,tracks)?\n"))
_TASKS = OutputKind("a list of tasks", begins(r'\[\n(\{"data":\{"video":"/data/local-files/|\]\n\Z)'))

FORMATS = {
    "jsonl": Format(".jsonl", JsonLines, FILES_LOG, r'\{"type":"summary".*\}\n'),
    "json": Format(".json", JsonArray, FILES_ARRAY, r"\n\]\n"),
    "text": Format(".txt", TextLines, _TEXT, _TEXT_SUMMARY),
    "csv": Format(".csv", EventsCsv, _CSV, object_columns=True),
    "vtt": Format(".vtt", WebVtt, _VTT, r"\n\n", one_source=True),
    "frames": Format(".frames.csv", FramesCsv, _FRAMES, files_only=True, object_columns=True),
    "label-studio": Format(".label-studio.json", LabelStudioTasks, _TASKS, r"\n\]\n", files_only=True),
    "mot": Format(".mot.txt", MotText, MOT, r"(\A|\n)", one_source=True, files_only=True),
    "srt": Format(".srt", SubRip, _SRT, r"\n\n", one_source=True),
} | {
    name: Format(
        f".{name}", functools.partial(Timeline, form=name), kind, one_source=True, files_only=True, timeline=True
    )
    for name, kind in (("otio", OTIO), ("edl", EDL))
}

_OTHER_FORMATS = """
    aaf ale fcpxml fcpxmld mlt kdenlive otioz prproj drp cue ffmeta m3u m3u8 xspf eaf textgrid rttm
    ass ssa sub sbv smi scc stl ttml dfxp itt lrc
    tsv xls xlsx ods numbers parquet feather arrow avro db sqlite sqlite3 sql h5 hdf5 npy npz pkl pickle mat
    xml xmp yaml yml toml geojson gpx kml ics html htm md pdf doc docx odt rtf svg model zip gz bz2 xz zst tar 7z
"""
OTHER_SUFFIXES = frozenset(f".{suffix}" for suffix in _OTHER_FORMATS.split())


def format_of(path: Path) -> str:
    """The format that a file's name implies. Raises UsageError if that is one that streamer does not write."""
    if path.suffix.lower() in OTHER_SUFFIXES:
        raise UsageError(
            f"{path}: streamer does not write events as {path.suffix}; end the name in "
            f"{', '.join(form.suffix for form in FORMATS.values())}, or give a --format"
        )
    fitting = [name for name, form in FORMATS.items() if path.name.lower().endswith(form.suffix)]
    return max(fitting, key=lambda name: len(FORMATS[name].suffix), default="jsonl")
