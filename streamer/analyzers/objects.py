"""Objects: tracks, and what they do about zones and lines."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import numpy as np

from streamer.analyzers.base import Analysis, Analyzer
from streamer.config.settings import Settings
from streamer.config.shapes import Line, Polygon
from streamer.errors import UsageError
from streamer.events.records import Header, Kinds, Record, Status, Summary, TrackedObject, Tracks, as_json, rounded
from streamer.media.picture import Picture
from streamer.media.second import DecodeRequirements, Second, TimedPicture
from streamer.names import slug
from streamer.networks.detector import detect, open_detector
from streamer.networks.network import Runtime
from streamer.objects.classes import Classes
from streamer.sources.base import SourceInfo

if TYPE_CHECKING:
    from streamer.objects.track import Track

PICTURE_RATE = 10


class ObjectAnalyzer(Analyzer):
    def __init__(self, settings: Settings, run: str) -> None:
        self.settings, self.run = settings, run
        self.detector = open_detector(Runtime.of(settings))
        self.classes = Classes(self.detector.classes, list(dict.fromkeys(map(slug, settings.objects))))
        self._warm = False

    @classmethod
    def create(cls, settings: Settings, run: str) -> Self | None:
        if not settings.objects and (settings.zone or settings.line):
            raise UsageError("zones and lines are about tracked objects; name those too, as in --objects person")
        return cls(settings, run) if settings.objects else None

    def describe(self, header: Header) -> None:
        header.settings = {"pad": self.settings.pad, "gap": self.settings.gap, "thresholds": {}} | header.settings
        header.settings["objects"] = list(self.classes.wanted)
        for name in ("zone", "line", "linger"):
            if value := getattr(self.settings, name):
                header.settings[name] = as_json(value)

    def warm_up(self) -> None:
        if not self._warm:
            detect(self.detector, Picture.from_array(np.zeros((64, 64, 3), np.uint8)), 64)  # loads the scaler too
            self._warm = True

    def start(self, source: SourceInfo, wanted: Kinds) -> Analysis:
        return _ObjectAnalysis(self, source, wanted)


class _ObjectAnalysis(Analysis):
    needs = DecodeRequirements(picture_rate=PICTURE_RATE)

    def __init__(self, analyzer: ObjectAnalyzer, source: SourceInfo, wanted: Kinds) -> None:
        # OpenCV and SciPy are slow to import, and most runs track nothing.
        from streamer.objects.scene import Scene
        from streamer.objects.tracker import Tracker

        settings = analyzer.settings
        zones = {name: Polygon.of(points) for name, points in settings.zone.items()}
        lines = {name: Line.parse(points) for name, points in settings.line.items()}
        self._tracker = Tracker(analyzer.detector, analyzer.classes, tuple(map(Polygon.of, settings.ignore)))
        self._scene = Scene(analyzer.classes.wanted, zones, lines, settings.linger)
        self._run = analyzer.run if source.live else None
        self._time = 0.0
        self._shows = Tracks in wanted
        self._shown: list[TrackedObject] | None = None

    def push(self, second: Second) -> Sequence[Record]:
        return ()

    def push_picture(self, picture: TimedPicture) -> Iterator[Record]:
        # An object is ignored by where it stands, which only the unpainted picture shows.
        return self._report(picture.time, self._tracker.push(picture.time, replace(picture.picture, ignored=())))

    def flush(self, end: float, reason: str) -> Iterator[Record]:
        end = max(end, self._time)  # a second may be shed after its pictures
        return self._report(end, self._tracker.end(reason, end))

    def amend(self, record: Status | Summary) -> None:
        record.counts = self._scene.counts()

    def _report(self, time: float, ended: "Sequence[Track]") -> Iterator[Record]:
        self._time = time
        events = list(self._scene.update(time, self._tracker.tracks, ended))
        for event in events:
            event.run = self._run
            yield event
        if self._shows and ((objects := self._scene.in_view()) != self._shown or events):
            self._shown = objects
            yield Tracks(time=rounded(time), objects=objects, counts=self._scene.counts())
