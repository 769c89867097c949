"""Some views' descriptors as they are, for training."""

from collections.abc import Collection, Iterator, Sequence

from streamer.analyzers.base import Analysis, Analyzer
from streamer.arrays import Array
from streamer.events.records import Kinds, Record
from streamer.media.second import Second
from streamer.networks.network import Runtime
from streamer.sources.base import SourceInfo
from streamer.views.base import View
from streamer.views.extraction import FeatureExtractor, requirements_of


class Features(Record, kw_only=True, tag="features"):
    end: float
    descriptors: dict[str, Array | None]
    """By each view's key."""


class FeatureAnalyzer(Analyzer, Analysis):
    """For one source, and if `only` is given, for the seconds that start at those times."""

    def __init__(self, views: Sequence[View], runtime: Runtime, only: Collection[int] | None) -> None:
        self.needs = requirements_of(views)
        self._views, self._only, self._extract = views, only, FeatureExtractor(runtime)

    def start(self, source: SourceInfo, wanted: Kinds) -> Analysis:
        return self

    def push(self, second: Second) -> Iterator[Features]:
        if self._only is not None and second.start not in self._only:
            second = Second(second.start, second.end)
        yield Features(end=second.end, descriptors={view.key: self._extract(view, second) for view in self._views})
