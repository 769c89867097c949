"""The features of whole files, from the cache or from the pipeline."""

import logging
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from streamer.analyzers.features import FeatureAnalyzer, Features
from streamer.arrays import Array
from streamer.config.settings import Settings
from streamer.errors import SourceError
from streamer.events.records import Error, Summary
from streamer.files import sha256_of
from streamer.media.second import DecodeRequirements, Gap, Second
from streamer.networks.network import Runtime
from streamer.pipeline.pipeline import Pipeline
from streamer.sources.base import Item
from streamer.sources.files import FileSource
from streamer.speech.subtitles import subtitles_beside
from streamer.storage import feature_cache
from streamer.storage.feature_cache import ViewFeatures
from streamer.views.base import View
from streamer.workers import cores

# Files that are being worked on ahead of the one that the caller waits for.
AHEAD = 32


@dataclass(frozen=True)
class FeatureRequest:
    path: Path
    augment: Callable[[Iterator[Second]], Iterable[Second]] | None = None
    """Changes the seconds before the views see them."""
    variant: str = ""
    """Names what `augment` does, in the cache."""
    only: frozenset[int] | None = None
    """The numbers of the seconds to describe, if not all. Reading stops after the last."""
    where: str = ""
    """The row that named the file, for messages."""

    def __str__(self) -> str:
        return self.where if self.where.endswith(self.path.name) else f"{self.where}: {self.path}".removeprefix(": ")


@dataclass(frozen=True)
class FileFeatures:
    """A file's seconds: when each ends, and for each view's name, each one's descriptors or None."""

    ends: Array
    descriptors: Mapping[str, Sequence[Array | None]]

    @property
    def duration(self) -> float:
        return float(self.ends[-1]) if len(self.ends) else 0.0


def extract_features(
    files: Sequence[FeatureRequest | Path],
    views: Mapping[str, View],
    settings: Settings | None = None,
    executor: Executor | None = None,
) -> Iterator[FileFeatures]:
    """Yield the features of each file, in order. One decode serves all the views that are not cached.

    The work runs on `executor`, or on threads. Only this process touches the cache.
    """
    settings = settings or Settings()
    with ExitStack() as stack:
        pool = executor or stack.enter_context(ThreadPoolExecutor(settings.jobs or cores()))
        progress = stack.enter_context(tqdm(total=len(files), desc="features", unit="file", disable=None, leave=False))
        # Without this, Ctrl-C would wait for the threads to finish their files. Other executors end their own work.
        stop = None if executor else threading.Event()
        pending: list[_Extraction] = []
        stack.callback(_cancel, pending, stop)
        submit = partial(pool.submit, partial(_extract, settings, stop))
        for number, file in enumerate(files, 1):
            request = file if isinstance(file, FeatureRequest) else FeatureRequest(file)
            pending.append(_Extraction(request, views, settings, submit))
            while pending and (len(pending) > AHEAD or pending[0].done() or number == len(files)):
                features = pending[0].result()
                del pending[0]
                progress.update()
                yield features


class _Extraction:
    """One file: what the cache has of it, and the work that is under way for the rest."""

    def __init__(
        self, request: FeatureRequest, views: Mapping[str, View], settings: Settings, submit: Callable[..., Future[Any]]
    ) -> None:
        self._request, self._views = request, views
        try:
            content = [sha256_of(request.path), request.variant, sorted(request.only or ())]
            reads_text = any(view.needs().text for view in views.values())
            words = [settings.speech, reads_text and (path := subtitles_beside(request.path)) and sha256_of(path)]
        except OSError as error:
            raise SourceError(f"{request}: {error.strerror}") from None
        self._paths = {
            view.key: feature_cache.entry_for(view, content + words * view.needs().text) for view in views.values()
        }
        self._cached = {key: one for key, path in self._paths.items() if path and (one := feature_cache.load(path))}
        missing = [view for view in views.values() if view.key not in self._cached]
        self.future = submit(request, missing) if missing else None

    def done(self) -> bool:
        return self.future is None or self.future.done()

    def result(self) -> FileFeatures:
        try:
            fresh, problem = self.future.result() if self.future else ({}, None)
        except SourceError as error:
            raise SourceError(f"{self._request}: {error}") from None
        if problem:  # and nothing is cached, so that every run says so
            logging.getLogger(__name__).warning("%s: %s", self._request, problem)
        for key, features in fresh.items():
            if not problem and (path := self._paths[key]):
                feature_cache.store(path, features)
        found = self._cached | fresh
        # A file's sound and picture can differ in length, so the timeline depends on what was decoded.
        ends = max((ends for ends, _ in found.values()), key=lambda ends: ends[-1] if len(ends) else 0)
        padded = {key: seconds + [None] * (len(ends) - len(seconds)) for key, (_, seconds) in found.items()}
        return FileFeatures(ends, {name: padded[view.key] for name, view in self._views.items()})


def _cancel(pending: Sequence[_Extraction], stop: threading.Event | None) -> None:
    if stop:
        stop.set()
    for extraction in pending:
        if extraction.future:
            extraction.future.cancel()


def _extract(
    settings: Settings, stop: threading.Event | None, request: FeatureRequest, views: Sequence[View]
) -> tuple[dict[str, ViewFeatures], str | None]:
    analyzer = FeatureAnalyzer(views, Runtime.of(settings), request.only)
    until = max(request.only) + 1 if request.only else None
    settings = replace(settings, duration=until, speech=settings.speech if analyzer.needs.text else None)
    seconds, problem = [], None
    for record in Pipeline(settings, analyzers=[analyzer]).records(UnbrokenSource(request), stop=stop):
        match record:
            case Features():
                seconds.append(record)
            case Summary():
                problem = record.problem
            case Error():
                raise SourceError(record.message)
    ends = np.array([second.end for second in seconds])
    return {view.key: (ends, [second.descriptors[view.key] for second in seconds]) for view in views}, problem


class UnbrokenSource:
    """A file in which seconds with nothing in them stand in for a gap, so that a second's place is its time."""

    def __init__(self, request: FeatureRequest) -> None:
        self._file, self._augment = FileSource(request.path), request.augment or iter
        self.info = self._file.info

    def read(self, needs: DecodeRequirements) -> Generator[Second, None, None]:
        with closing(self._file.read(needs)) as items:
            yield from self._augment(second for item in items for second in _seconds_of(item))


def _seconds_of(item: Item) -> Iterator[Second]:
    if isinstance(item, Gap):
        yield from (Second(start, start + 1) for start in range(round(item.start), round(item.end)))
    elif isinstance(item, Second):
        yield item
