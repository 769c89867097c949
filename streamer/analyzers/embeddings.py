"""What a library is searched by: image-text embeddings of the picture, and subtitles."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from streamer.analyzers.base import Analysis, Analyzer
from streamer.arrays import Array
from streamer.config.settings import Settings
from streamer.events.records import THUMBNAIL_SIDE, Embedding, Kinds, Record, Subtitle, rounded
from streamer.media.second import DecodeRequirements, Phrase, Second
from streamer.media.stills import jpeg
from streamer.model.token_bucket import TokenBucket
from streamer.networks.network import Runtime
from streamer.phrases.whole import ImageText
from streamer.sources.base import SourceInfo
from streamer.views.extraction import FeatureExtractor, warm_up

VIEW = ImageText()
# This bounds a library's size. A burst of quick cuts is kept whole.
MOST_PER_SECOND, BURST = 0.5, 20
# How often a picture that stands is said to do so.
RENEW_SECONDS = 5.0


class EmbeddingAnalyzer(Analyzer):
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    @classmethod
    def create(cls, settings: Settings, run: str) -> Self:
        return cls(Runtime.of(settings))

    def start(self, source: SourceInfo, wanted: Kinds) -> Analysis | None:
        return _Embeddings(self._runtime) if Embedding in wanted else None


class SubtitleAnalyzer(Analyzer):
    def start(self, source: SourceInfo, wanted: Kinds) -> Analysis | None:
        return _Subtitles() if Subtitle in wanted else None


def load_network(runtime: Runtime) -> None:
    """For whoever wants embeddings, before any source is opened. Raises ModelError."""
    warm_up([VIEW], runtime)


def quantised(vector: Array) -> bytes:
    return np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8).tobytes()


class _Embeddings(Analysis):
    needs = DecodeRequirements(picture=True)
    views = (VIEW,)

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._extract = runtime, FeatureExtractor(runtime)
        self._budget = TokenBucket(per_second=MOST_PER_SECOND, capacity=BURST)
        self._standing: Array | None = None
        self._start = self._end = self._said_until = 0.0

    def push(self, second: Second) -> Iterator[Record]:
        embedding = self._extract(VIEW, second)
        self._budget.refill()
        if embedding is not None and embedding is not self._standing and second.picture and self._budget.take(1):
            yield from self._renew()
            self._standing, self._start = embedding, rounded(second.start)
            self._end = self._said_until = rounded(second.end)
            thumbnail = jpeg(second.picture, THUMBNAIL_SIDE)
            yield Embedding(start=self._start, end=self._end, vector=quantised(embedding[0]), jpeg=thumbnail)
        elif embedding is None:
            yield from self._renew()
            self._standing = None
        elif self._standing is not None:
            self._end = rounded(second.end)
            yield from self._renew() if self._end >= self._said_until + RENEW_SECONDS else ()

    def flush(self, end: float, reason: str) -> Iterator[Record]:
        yield from self._renew()
        self._standing, self._extract = None, FeatureExtractor(self._runtime)

    def _renew(self) -> Iterator[Embedding]:
        if self._end > self._said_until:
            self._said_until = self._end
            yield Embedding(start=self._start, end=self._end)


class _Subtitles(Analysis):
    needs = DecodeRequirements(text=True)

    def __init__(self) -> None:
        self._shown: tuple[Phrase, ...] = ()

    def push(self, second: Second) -> list[Record]:
        new, self._shown = [phrase for phrase in second.phrases if phrase not in self._shown], second.phrases
        return [Subtitle(start=rounded(max(one.start, 0)), end=rounded(one.end), text=one.text) for one in new]
