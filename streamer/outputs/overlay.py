"""A copy of a video with its events drawn on."""

import functools
import logging
import math
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from streamer.arrays import Array
from streamer.errors import StreamerError, UsageError
from streamer.events.history import FileHistories, Playhead
from streamer.events.records import LOGGED, Event, Record, Scores
from streamer.files import OutputKind, check_output, check_writable
from streamer.media.writing.files import write_copy
from streamer.media.writing.marks import mark_of
from streamer.outputs.destinations import Destinations
from streamer.outputs.sink import Sink
from streamer.outputs.terminal import second_pass

log = logging.getLogger(__name__)

MARK = "overlay"
OVERLAY = OutputKind("an overlay", lambda path: mark_of(path) == MARK)

Colour = tuple[int, int, int]
Box = tuple[int, int, int, int]
INK = 16
# Light colours as Y, U and V, so that dark text is legible on each.
COLOURS = [
    *((196, 52, 152), (172, 164, 78), (180, 96, 72), (170, 142, 166)),
    *((164, 76, 176), (168, 168, 130), (204, 74, 112), (190, 136, 70)),
]


def open_sinks(destinations: Destinations, stop: threading.Event) -> Iterator[Sink]:
    job, settings, path = destinations.job, destinations.settings, Path(str(destinations.settings.overlay))
    if job.cameras or len(job.files) != 1:
        raise UsageError("--overlay takes one file; for streams and devices, use --clips")
    check_output(path, OVERLAY, force=settings.force, inputs=[job.files[0].name])
    check_writable(path.parent)
    yield Overlay(path, Path(settings.font) if settings.font else None, stop)


class Overlay(Sink):
    """Writes one file's copy when its summary comes. It takes regions from the `scores` records."""

    takes = (*LOGGED, Scores)

    def __init__(self, path: Path, font: Path | None, stop: threading.Event) -> None:
        if font and not _is_font(font):
            raise UsageError(f"--font {font}: not a TrueType or OpenType font")
        self._font = cv2.FontFace(str(font or "sans"))
        self._path, self._stop = path, stop
        self._files = FileHistories()
        self._regions: dict[int, dict[str, list[float]]] = {}

    def write(self, record: Record) -> None:
        if isinstance(record, Scores) and record.regions:
            self._regions |= dict.fromkeys(range(math.floor(record.start), math.ceil(record.end)), record.regions)
        if not (file := self._files.add(record)):
            return
        if not file.header.picture:
            raise StreamerError(f"{self._path}: not written, as {file.name} has no picture; try --format vtt")
        playhead = Playhead(file)
        concepts = dict.fromkeys(event.concept for event in file.in_order())
        colours = {concept: COLOURS[index % len(COLOURS)] for index, concept in enumerate(concepts)}
        if lacking := [concept for concept in concepts if not _can_draw(concept, self._font)]:
            log.warning("the font lacks letters of %s; give --font a TrueType file that has them", ", ".join(lacking))

        def paint(planes: list[Array], time: float) -> None:
            draw(planes, playhead.at(time), self._regions.get(math.floor(time), {}), colours, self._font)

        with second_pass(str(self._path), file.reached, self._stop) as progress:
            write_copy(file.name, self._path, paint, progress, until=file.reached, mark=MARK)
        log.info("wrote %s", self._path)


def draw(
    planes: list[Array],
    events: Sequence[Event],
    regions: dict[str, list[float]],
    colours: dict[str, Colour],
    font: cv2.FontFace,
) -> None:
    """A label per event down the left edge, and a box of its colour where it has a region."""
    height, width = planes[0].shape
    row = max(min(height, width) // 32, 7) * 2
    line = max(row // 20, 1) * 2
    for event in events:
        if region := regions.get(event.concept):
            left, top, right, bottom = (
                round(edge * side / 2) * 2 for edge, side in zip(region, (width, height) * 2, strict=True)
            )
            across = [(left, y, right, y + line) for y in (top, bottom - line)]
            for box in [*across, *((x, top, x + line, bottom) for x in (left, right - line))]:
                _fill(planes, box, colours[event.concept])
    for index, event in enumerate(events):
        text = _lettering(f"{event.concept.replace('_', ' ')}  {event.score:.2f}", row, font)
        left, top = 2 * line, 2 * line + index * (row + line)
        _fill(planes, (left, top, left + text.shape[1], top + row), colours[event.concept])
        label = planes[0][top : top + row, left : left + text.shape[1]]
        label[:] = INK + (label - INK) * text[: label.shape[0], : label.shape[1]]


def _fill(planes: list[Array], box: Box, colour: Colour) -> None:
    for plane, value, step in zip(planes, colour, (1, 2, 2), strict=True):
        left, top, right, bottom = (max(edge, 0) // step for edge in box)
        plane[top:bottom, left:right] = value


def _is_font(path: Path) -> bool:
    """OpenCV takes any file without complaint."""
    with path.open("rb") as file:
        return file.read(4) in (b"\0\1\0\0", b"OTTO", b"true", b"ttcf")


def _can_draw(text: str, font: cv2.FontFace) -> bool:
    """OpenCV draws a question mark for each letter that the font lacks."""
    return not any(np.array_equal(_lettering(letter, 24, font), _lettering("?", 24, font)) for letter in set(text))


@functools.lru_cache(maxsize=64)
def _lettering(text: str, height: int, font: cv2.FontFace) -> Array:
    """A label `height` pixels high, from 0 where there is ink to 1 where there is none."""
    size, weight = round(height * 0.66), 500
    origin = height // 3, round(height * 0.73)
    _, _, width, _ = cv2.getTextSize((0, 0), text, origin, font, size, weight)
    canvas = np.full((height, (width + 2 * origin[0]) // 2 * 2), 255, np.uint8)
    cv2.putText(canvas, text, origin, (0,), font, size, weight)
    return canvas / np.float32(255)
