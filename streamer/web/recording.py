"""What the pages show of one source: its history, with score curves, thumbnails and visits."""

import base64
import functools
import math
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from streamer.errors import SourceError
from streamer.events.history import History
from streamer.events.records import OPEN, Event, Header, ObjectEvent, Record, Scores, Snapshot
from streamer.media.files import open_file
from streamer.names import RESERVED, slug, without_sense
from streamer.outputs.log_media import FoundClip
from streamer.web.uncertainty import STEPS, UNSCORED, most_uncertain
from streamer.web.visits import Visits

LONGEST_CURVE = 31 * 24 * 3600
EVENT_FIELDS = ("concept", "start", "end", "detected", "peak", "score", "views", "region")


class Recording(History):
    def __init__(self, name: str, media: Path | None = None) -> None:
        super().__init__(name)
        self.media = media
        """The file that was annotated, if it is at hand."""
        self.clips: list[FoundClip] = []
        """What was saved of a camera, in order."""
        self.stills: dict[int, bytes] = {}
        """JPEG pictures, by the second that they show."""
        self.visits = Visits()
        self._curves: dict[str, bytearray] = {}
        self._curves_from = 0
        self._started: str | None = None
        self._earliest = math.inf  # a rotated log begins late

    @property
    def started(self) -> str | None:
        """The clock time of a live source's second 0."""
        return self._started if self.header.live else None

    @property
    def origin(self) -> float:
        """The file's own timestamp for second 0, which is what some browsers' players count in."""
        return self._file_starts[0]

    @functools.cached_property
    def _file_starts(self) -> tuple[float, float]:
        """Its origin, and how long after that its picture begins."""
        try:
            with open_file(Path(self.media or "")) as container:
                origin, videos = max((container.start_time or 0) / 1e6, 0), container.streams.video
                first = next((float((one.start_time or 0) * (one.time_base or 0)) for one in videos), 0)
                return origin, max(first - origin, 0)
        except SourceError:
            return 0, 0

    def add(self, record: Record) -> None:
        """Raises ValueError for a clock time or a span of scores that cannot be."""
        super().add(record)
        self.visits.add(record)
        self._earliest = min(self._earliest, getattr(record, "start", math.inf))
        if isinstance(record, ObjectEvent):
            self._earliest, self.reached = min(self._earliest, record.time), max(self.reached, record.time)
        if record.start_utc:  # from every record, since a camera's clock drifts
            moment = datetime.fromisoformat(record.start_utc) - timedelta(seconds=getattr(record, "start", 0))
            self._started = moment.isoformat(timespec="milliseconds")
        if isinstance(record, Scores):
            self._add_scores(record)
        elif isinstance(record, Snapshot):
            self.stills[int(record.start)] = record.jpeg

    def evict(self, *, before: int, events: int) -> None:
        """Keep only the latest `events` and as many visits, with their stills, and all else since second `before`."""
        ended = [key for key, event in self.events.items() if event.reason != OPEN]
        for key in ended[:-events]:
            del self.events[key]
        self.visits.evict(keep=events)
        peaks = {int(event.peak) for event in self.events.values()} | self.visits.stills
        self.stills = {second: still for second, still in self.stills.items() if second >= before or second in peaks}
        self.visits.keep_boxes_of(self.stills)
        self.gaps = [gap for gap in self.gaps if gap.end > before]
        self.speech = [phrase for phrase in self.speech if phrase.end > before]
        if before > self._curves_from:
            for curve in self._curves.values():
                del curve[: before - self._curves_from]
            self._curves_from = before

    def drop_foreign_curves(self) -> bool:
        """Drop the curves of a whole file if they cannot have led to its events, and say whether they were."""
        if self.header.live or self.problem or all(map(self._fits_events, self._curves)):
            return False
        self._curves = {}
        return True

    def _fits_events(self, concept: str) -> bool:
        if concept not in self.header.thresholds:
            return False
        steps = np.array(self._curves[concept], np.int16)
        steps[steps == UNSCORED] = -1
        for event in self.events.values():
            if event.concept == concept:
                first, last = (max(edge - self._curves_from, 0) for edge in event.detected)
                within = steps[int(first) : math.ceil(last)]
                if (best := within.max(initial=-1)) >= 0 and abs(best - event.score * STEPS) > 1:
                    return False
                within[:] = -1
        return steps.max(initial=-1) <= self.header.thresholds[concept] * STEPS + 1

    def most_uncertain(self) -> list[dict[str, Any]]:
        events = map(for_page, self.events.values())
        return most_uncertain(events, self._curves, self._curves_from, self.header.thresholds)

    def for_page(self) -> dict[str, Any]:
        """All but the stills and the media, whose addresses depend on the page. See static/recording.js."""
        return {
            "name": self.name,
            "run": self.header.run if self.header.live else None,
            "uncorrectable": uncorrectable(self.header),
            "picture": bool(self.stills) if self.header.picture is None else self.header.picture,
            "pictureStart": self._file_starts[1] if self.media else 0,
            "started": self.started,
            "from": min(self._earliest, self.reached) if self.started else 0,
            "duration": self.reached,
            "models": [model["name"] for model in self.header.models],
            "problem": self.problem,
            "thresholds": self.header.thresholds,
            "events": list(map(for_page, self.in_order())),
            "doubtful": self.most_uncertain(),
            "gaps": [{"start": gap.start, "end": gap.end, "text": gap.reason} for gap in self.gaps],
            "speech": [{"start": said.start, "end": said.end, "text": said.text} for said in self.speech],
            "tracks": self.visits.for_page(),
            "curvesFrom": self._curves_from,
            "curves": {name: base64.b64encode(curve).decode() for name, curve in self._curves.items()},
        }

    def _add_scores(self, record: Scores) -> None:
        if not self._curves:
            self._curves_from = int(record.start)
        first, last = max(int(record.start) - self._curves_from, 0), math.ceil(record.end) - self._curves_from
        if last > LONGEST_CURVE:
            raise ValueError("its scores span more than the limit of 31 days")
        for name, score in record.scores.items() if last > first else ():
            curve = self._curves.setdefault(name, bytearray())
            curve += bytes([UNSCORED]) * (first - len(curve))
            curve[first:last] = bytes([round(score * STEPS)]) * (last - first)


def uncorrectable(header: Header) -> list[str]:
    """The concepts that come from a setting, and so belong to no model that `train` could correct."""
    given = {key: set(map(slug, header.settings.get(key, ()))) for key in ("sounds", "find", "keywords")}
    names = set().union(*given.values(), (f"{word}_said" for word in given["keywords"] & RESERVED))
    return [name for name in header.thresholds if without_sense(name) in names]


def for_page(event: Event) -> dict[str, Any]:
    fields = {name: value for name in EVENT_FIELDS if (value := getattr(event, name)) is not None}
    return fields | {"open": True} if event.reason == OPEN else fields
