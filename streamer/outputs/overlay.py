"""A copy of a video with its events and tracks drawn on."""

import logging
import math
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2

from streamer.arrays import Array
from streamer.errors import StreamerError, UsageError
from streamer.events.history import FileHistories, History, Playhead
from streamer.events.records import LOGGED, Event, ObjectEvent, Record, Scores, is_failure
from streamer.files import OutputKind, check_output, check_writable, has_content
from streamer.media.writing.files import write_copy
from streamer.media.writing.marks import mark_of
from streamer.media.writing.tracks import Paint
from streamer.names import without_sense
from streamer.outputs.destinations import Destinations
from streamer.outputs.documents import incomplete_beside
from streamer.outputs.drawing import Canvas, Colour, can_draw, colour_of, is_font
from streamer.outputs.object_overlay import ObjectPainter
from streamer.outputs.sink import Sink
from streamer.outputs.terminal import second_pass

log = logging.getLogger(__name__)

MARK = "overlay"
OVERLAY = OutputKind("an overlay", lambda path: mark_of(path) == MARK)


def open_sinks(destinations: Destinations, stop: threading.Event) -> Iterator[Sink]:
    files, settings, path = destinations.files, destinations.settings, Path(str(destinations.settings.overlay))
    if destinations.streams or len(files) != 1:
        raise UsageError("--overlay takes one file; for streams and devices, use --clips")
    (source,) = files.values()
    check_output(path, OVERLAY, force=settings.force, inputs=[source])
    check_writable(path.parent)
    yield Overlay(source, path, Path(settings.font) if settings.font else None, stop)


class Overlay(Sink):
    """Writes one file's copy when its summary comes. It takes regions from the `scores` records."""

    takes = (*LOGGED, Scores)

    def __init__(self, source: Path, path: Path, font: Path | None, stop: threading.Event) -> None:
        if font and not is_font(font):
            raise UsageError(f"--font {font}: not a TrueType or OpenType font")
        self._font = cv2.FontFace(str(font or "sans"))
        self._source, self._path, self._stop = source, path, stop
        self._objects: list[ObjectEvent] = []
        self._files = FileHistories()
        self._regions: dict[int, dict[str, list[float]]] = {}

    def write(self, record: Record) -> None:
        if isinstance(record, Scores) and record.regions:
            self._regions |= dict.fromkeys(range(math.floor(record.start), math.ceil(record.end)), record.regions)
        elif isinstance(record, ObjectEvent):
            self._objects.append(record)
        if not (file := self._files.add(record)):
            return
        if not file.header.picture:
            raise StreamerError(f"{self._path}: not written, as {file.name} has no picture; try --format vtt")
        path, paint = self._path, self._painter(file)
        if is_failure(record) and has_content(path):
            path = incomplete_beside(path, OVERLAY)
        with second_pass(str(path), file.reached, self._stop) as progress:
            write_copy(str(self._source), path, paint, progress, until=file.reached, mark=MARK)
        if path == self._path:
            log.info("wrote %s", path)
        else:
            log.warning("%s is left as it was, since its source failed; this run is in %s", self._path, path)

    def _painter(self, file: History) -> Paint:
        playhead, objects = Playhead(file), ObjectPainter(file.header, self._objects)
        concepts = dict.fromkeys(event.concept for event in file.in_order())
        colours = {concept: colour_of(index) for index, concept in enumerate(concepts)}
        if lacking := [name for name in dict.fromkeys([*concepts, *objects.names]) if not can_draw(name, self._font)]:
            log.warning("the font lacks letters of %s; give --font a TrueType file that has them", ", ".join(lacking))
        tracked = file.header.settings.get("objects", ())

        def paint(planes: list[Array], time: float) -> None:
            canvas, regions = Canvas(planes, self._font), self._regions.get(math.floor(time), {})
            objects.paint(canvas, time)
            untracked = {name: region for name, region in regions.items() if without_sense(name) not in tracked}
            _draw_events(canvas, playhead.at(time), untracked, colours)

        return paint


def _draw_events(
    canvas: Canvas, events: Sequence[Event], regions: dict[str, list[float]], colours: dict[str, Colour]
) -> None:
    """A label per event down the left edge, and a box of its colour where it has a region."""
    for event in events:
        if region := regions.get(event.concept):
            canvas.outline(canvas.pixels(region), colours[event.concept])
    margin = 2 * canvas.stroke
    for index, event in enumerate(events):
        top = margin + index * (canvas.row + canvas.stroke)
        canvas.label(f"{event.concept}  {event.score:.2f}", margin, top, canvas.row, colours[event.concept])
