"""Concepts: a score for each in every window, smoothed into events."""

import contextlib
import logging
from collections.abc import Iterator, Sequence
from typing import Self

from streamer.analyzers.base import Analysis, Analyzer
from streamer.config.settings import Settings
from streamer.errors import ModelError, SourceError, UsageError
from streamer.events import records
from streamer.events.records import Header, Kinds, Record, Status, Summary, rounded
from streamer.events.smoothing import Detection, Smoother
from streamer.media.second import Second
from streamer.model.corrections import correction_views, occasional_views
from streamer.model.evidence import subject_views
from streamer.model.loading import load_models, open_model
from streamer.model.scoring import Score, Scoring, Window
from streamer.model.selection import known_concepts
from streamer.model.subjects import ACTIVITY
from streamer.names import slug
from streamer.networks.network import Runtime
from streamer.sources.base import SourceInfo
from streamer.views.busyness import tolerate_skipping
from streamer.views.extraction import FeatureExtractor, fetch, requirements_of, warm_up

NO_WORDS = "--keywords needs words: give --speech, or --subtitles, since it has none of its own"


class ConceptAnalyzer(Analyzer):
    def __init__(self, settings: Settings, run: str) -> None:
        self.settings, self.run, self.runtime = settings, run, Runtime.of(settings)
        self.models, self._identities = load_models(settings, run)
        self.concepts = {name: concept for model in self.models for name, concept in model.concepts.items()}
        self.moving = known_concepts(settings.moving, self.concepts)
        finders = [] if settings.fast else subject_views(self.models, self.moving)
        self.views = [view for model in self.models for view in model.views.values()]
        self.views += [ACTIVITY, *finders] if finders or self.moving else []
        self.views += correction_views(self.models)
        gated = {model.views[model.cascade.strong].key for model in self.models if model.cascade}
        self.steady_views = [view for view in self.views if view.key not in gated]
        """Those that run every second."""
        # The whole models decide this, so that a score does not depend on which concepts are wanted.
        unselected = [view for choice in settings.models for view in open_model(choice, run)[0].views.values()]
        sees = any(view.medium in ("picture", "motion") for view in self.views)
        self.skips_busy_seconds = sees and tolerate_skipping(unselected + self.views)

    @classmethod
    def create(cls, settings: Settings, run: str) -> Self | None:
        if settings.find or [slug(name) for name in settings.concepts] != ["none"]:
            return cls(settings, run)
        if not (settings.objects or settings.shots) or settings.sounds or settings.keywords or settings.moving:
            raise UsageError(
                "--concepts none is for --shots or --objects alone, with no --sounds, --keywords or --moving"
            )
        return None

    def describe(self, header: Header) -> None:
        settings = self.settings
        thresholds = {name: concept.threshold for name, concept in self.concepts.items()}
        lists = {"moving": self.moving, "sounds": settings.sounds, "keywords": settings.keywords}
        header.models += self._identities
        header.settings |= {"pad": settings.pad, "gap": settings.gap, "thresholds": thresholds}
        header.settings |= {name: list(listed) for name, listed in lists.items() if listed}
        header.settings |= {"find": settings.find} if settings.find else {}

    def warm_up(self) -> None:
        warm_up(self.views + occasional_views(self.models), self.runtime)

    def fetch(self) -> None:
        fetch(self.views, self.runtime)

    def start(self, source: SourceInfo, wanted: Kinds) -> Analysis:
        return _ConceptAnalysis(self, source, wanted)


class _ConceptAnalysis(Analysis):
    def __init__(self, analyzer: ConceptAnalyzer, source: SourceInfo, wanted: Kinds) -> None:
        self.needs, self.views = requirements_of(analyzer.views), analyzer.steady_views
        self.skips_busy_seconds = analyzer.skips_busy_seconds
        self._analyzer, self._source, self._wanted = analyzer, source, wanted
        self._run = analyzer.run if source.live else None  # a live log holds many runs, and each counts from 1
        self._expects_words = bool(analyzer.settings.keywords)
        self._ids: dict[str, int] = {}
        self._events = 0
        self._reset()

    def prepare(self, second: Second) -> None:
        with _blaming_the_model():
            for view in self._picture_views:
                self._describe(view, second)

    def push(self, second: Second) -> Iterator[Record]:
        self._check_for_words()
        with _blaming_the_model():
            window = self._scoring.push(second)
        yield from self._smooth(window) if window else ()
        if window and records.LatestWindow in self._wanted:
            yield records.LatestWindow(
                start=window.start,
                end=window.end,
                scores={name: score.probability for name, score in window.scores.items()},
                events=[self._event(name, detection, records.OPEN) for name, detection in self._open()],
            )

    def flush(self, end: float, reason: str) -> Iterator[Record]:
        with _blaming_the_model():
            window = self._scoring.finish()
        yield from self._smooth(window) if window else ()
        yield from self._scores(end)
        for name, smoother in self._smoothers.items():
            if detection := smoother.finish(end):
                yield self._event(name, detection, reason if detection.end == end else "ended")
        self._reset()

    def switch(self, analyzers: Sequence[Analyzer]) -> Iterator[Record]:
        """An open event stays open if the new models also find it, so that nobody is alerted twice."""
        analyzer = next(one for one in analyzers if isinstance(one, ConceptAnalyzer))
        smoothers, end = self._smoothers, self._latest.end if self._latest else 0.0
        yield from self._scores(end)
        for name in [name for name in smoothers if name not in analyzer.concepts]:
            if detection := smoothers.pop(name).finish(end):
                yield self._event(name, detection, "stopped")
        self._analyzer = analyzer
        self._reset()
        for name, smoother in smoothers.items():
            smoother.threshold = analyzer.concepts[name].threshold
        self._smoothers |= smoothers

    def amend(self, record: Status | Summary) -> None:
        if isinstance(record, Summary):
            record.events += self._events
            return
        for name, one in self._open():
            record.open.append(
                records.OpenEvent(self._ids[name], name, one.start, [one.detected_from, one.detected_until])
            )

    def _reset(self) -> None:
        analyzer, settings = self._analyzer, self._analyzer.settings
        steady, gated = FeatureExtractor(analyzer.runtime), FeatureExtractor(analyzer.runtime)
        self._describe = steady
        self._picture_views = [view for view in analyzer.steady_views if not (view.needs().sound or view.needs().text)]
        self._scoring = Scoring(
            analyzer.models, steady, subjects=not settings.fast, moving=analyzer.moving, describe_gated=gated
        )
        self._smoothers = {
            name: Smoother[Score](threshold=concept.threshold, pad=settings.pad, gap=settings.gap)
            for name, concept in analyzer.concepts.items()
        }
        self._latest: Window | None = None

    def _check_for_words(self) -> None:
        """With no text to search, "no keyword was said" would be a guess."""
        if self._expects_words and not (self._source.subtitles or self._source.has_words):
            if len(self._analyzer.models) == 1:
                raise SourceError(NO_WORDS)
            logging.getLogger(__name__).warning("%s: %s", self._source.name, NO_WORDS)
        self._expects_words = False

    def _open(self) -> Iterator[tuple[str, Detection[Score]]]:
        return ((name, smoother.open) for name, smoother in self._smoothers.items() if smoother.open)

    def _smooth(self, window: Window) -> Iterator[Record]:
        # Scores are reported one window late, because the last one has to reach the end of the seconds.
        yield from self._scores(window.start)
        self._latest = window
        for name, score in window.scores.items():
            if detection := self._smoothers[name].push(window.start, window.end, score.probability, score):
                yield self._start(name, detection) if detection.end is None else self._event(name, detection, "ended")

    def _scores(self, end: float) -> Iterator[records.Scores]:
        if (window := self._latest) and records.Scores in self._wanted:
            yield records.Scores(
                start=rounded(window.start),
                end=rounded(end),
                scores={name: float(f"{score.probability:.6g}") for name, score in window.scores.items()},
                regions={name: box for name, score in window.scores.items() if (box := _region(score))} or None,
            )

    def _start(self, concept: str, detection: Detection[Score]) -> records.EventStart:
        self._ids[concept] = self._events = self._events + 1
        return records.EventStart(
            id=self._events,
            concept=concept,
            start=rounded(detection.start),
            score=round(detection.score, 4),
            region=_region(detection.evidence),
            run=self._run,
        )

    def _event(self, concept: str, detection: Detection[Score], reason: str) -> records.Event:
        return records.Event(
            id=self._ids[concept],
            concept=concept,
            start=rounded(detection.start),
            end=rounded(detection.detected_until if detection.end is None else detection.end),
            detected=[rounded(detection.detected_from), rounded(detection.detected_until)],
            peak=rounded(detection.peak),
            score=round(detection.score, 4),
            views={medium: round(score, 4) for medium, score in detection.evidence.by_medium().items()},
            region=_region(detection.evidence),
            reason=reason,
            run=self._run,
        )


def _region(score: Score) -> list[float] | None:
    return list(map(rounded, score.region)) if score.region else None


@contextlib.contextmanager
def _blaming_the_model() -> Iterator[None]:
    """That a model's arrays do not fit its views shows only once those have described something."""
    try:
        yield
    except (ValueError, IndexError, TypeError) as error:
        raise ModelError(f"the model is damaged, or one of its views failed: {error}") from error
