"""The forms that `--format` can write."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TextIO

from streamer.outputs.array import JsonArray
from streamer.outputs.label_studio import LabelStudioTasks
from streamer.outputs.log import JsonLines
from streamer.outputs.sink import Sink
from streamer.outputs.tables import EventsCsv, FramesCsv
from streamer.outputs.text import TextLines
from streamer.outputs.webvtt import WebVtt


@dataclass(frozen=True)
class Format:
    suffix: str
    sink: Callable[[TextIO], Sink]
    """Closing the sink finishes the document, and leaves the stream open."""
    one_source: bool = False
    """Whether a document can describe only one source."""
    files_only: bool = False
    """Whether the source must be a file, because it is opened again afterwards."""


FORMATS = {
    "jsonl": Format(".jsonl", JsonLines),
    "json": Format(".json", JsonArray),
    "text": Format(".txt", TextLines),
    "csv": Format(".csv", EventsCsv),
    "vtt": Format(".vtt", WebVtt, one_source=True),
    "frames": Format(".frames.csv", FramesCsv, files_only=True),
    "label-studio": Format(".label-studio.json", LabelStudioTasks, files_only=True),
}
