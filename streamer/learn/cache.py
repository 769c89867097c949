"""Descriptors of whole files, kept on disk by content and view settings."""

import hashlib
import importlib.metadata
import json
import logging
import threading
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial, reduce
from itertools import islice
from operator import or_
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from streamer.errors import SourceError
from streamer.files import cache_folder, replacing, sha256_of
from streamer.media.files import FileSource
from streamer.media.second import Gap, Needs, Second
from streamer.media.source import Item
from streamer.parts import BUILT_IN_KINDS, Array
from streamer.views.base import Describer, Medium, Runtime, View
from streamer.workers import cores

log = logging.getLogger(__name__)

RELEASE = importlib.metadata.version("streamer-annotator")
# Files that are being described ahead of the one that the caller waits for.
AHEAD = 32


@dataclass(frozen=True)
class Clip:
    """A file to describe."""

    path: Path
    alter: Callable[[Iterator[Second]], Iterable[Item]] | None = None
    """Changes the seconds before the views see them, as augmentation does."""
    variant: str = ""
    """Names what `alter` does, in the cache."""
    affects: Medium | None = None
    """The one medium that `alter` changes, if the other views need not be described again."""
    needs: Needs = Needs()  # noqa: RUF009 (frozen)
    """What `alter` has to be given."""
    only: frozenset[int] | None = None
    """The numbers of the seconds to describe, if not all. Reading stops after the last."""
    where: str = ""
    """The row that named the file, for messages."""

    def alters(self, view: View) -> bool:
        return self.affects in (None, view.medium)

    def __str__(self) -> str:
        return self.where if self.where.endswith(self.path.name) else f"{self.where}: {self.path}".removeprefix(": ")


@dataclass(frozen=True)
class Described:
    """A file's seconds: when each ends, and for each view's name, each one's descriptors or None."""

    ends: Array
    descriptors: Mapping[str, Sequence[Array | None]]

    @property
    def duration(self) -> float:
        return float(self.ends[-1]) if len(self.ends) else 0.0


def describe_files(
    clips: Sequence[Clip | Path],
    views: Mapping[str, View],
    *,
    runtime: Runtime = Runtime(),  # noqa: B008 (frozen)
    executor: Executor | None = None,
    jobs: int | None = None,
) -> Iterator[Described]:
    """Yield the descriptors of each clip, in order. One decode serves all the views that are not cached.

    The work runs on `executor`, or on `jobs` threads, by default one a core. Only this process touches the cache.
    """
    with ExitStack() as stack:
        pool = executor or stack.enter_context(ThreadPoolExecutor(jobs or cores()))
        progress = stack.enter_context(tqdm(total=len(clips), desc="features", unit="file", disable=None, leave=False))
        # Without this, Ctrl-C would wait for the threads to finish their files. Other executors end their own work.
        abandoned = None if executor else threading.Event()
        pending: list[_Job] = []
        stack.callback(_cancel, pending, abandoned)
        submit = partial(pool.submit, partial(_describe, runtime, abandoned))
        for number, clip in enumerate(clips, 1):
            pending.append(_Job(clip if isinstance(clip, Clip) else Clip(clip), views, submit))
            while pending and (len(pending) > AHEAD or pending[0].done() or number == len(clips)):
                described = pending[0].result()
                del pending[0]
                progress.update()
                yield described


class _Job:
    """One clip: what the cache has of it, and the work that is under way for the rest."""

    def __init__(self, clip: Clip, views: Mapping[str, View], submit: Callable[..., Future[Any]]) -> None:
        self._clip = clip
        self._views = views
        try:
            content = sha256_of(clip.path)
        except OSError as error:
            raise SourceError(f"{clip}: {error.strerror}") from None
        # A user's own view may depend on any code or file, so nothing can tell that its features still hold.
        self._paths = {view.key: _entry(content, clip, view) for view in views.values() if view.kind in BUILT_IN_KINDS}
        self._tracks = {key: track for key, path in self._paths.items() if (track := _load(path))}
        missing = {view.key: view for view in views.values() if view.key not in self._tracks}
        self.future = submit(clip, missing) if missing else None

    def done(self) -> bool:
        return self.future is None or self.future.done()

    def result(self) -> Described:
        try:
            fresh, problem = self.future.result() if self.future else ({}, None)
        except SourceError as error:
            raise SourceError(f"{self._clip}: {error}") from None
        if problem:  # and nothing is cached, so that every run says so
            log.warning("%s: %s", self._clip, problem)
        else:
            for key in fresh.keys() & self._paths.keys():
                _store(self._paths[key], fresh[key])
        tracks = self._tracks | fresh
        # A file's sound and picture can differ in length, so the timeline depends on what was decoded.
        ends = max((ends for ends, _ in tracks.values()), key=lambda ends: ends[-1] if len(ends) else 0)
        padded = {key: seconds + [None] * (len(ends) - len(seconds)) for key, (_, seconds) in tracks.items()}
        return Described(ends, {name: padded[view.key] for name, view in self._views.items()})


def _cancel(jobs: Sequence[_Job], abandoned: threading.Event | None) -> None:
    if abandoned:
        abandoned.set()
    for job in jobs:
        if job.future:
            job.future.cancel()


_Track = tuple[Array, list[Array | None]]


def _describe(
    runtime: Runtime, abandoned: threading.Event | None, clip: Clip, views: Mapping[str, View]
) -> tuple[dict[str, _Track], str | None]:
    describe = Describer(runtime)
    ends = []
    descriptors: dict[str, list[Array | None]] = {key: [] for key in views}
    alter = clip.alter if any(map(clip.alters, views.values())) else None
    needs = reduce(or_, (view.needs() for view in views.values()), clip.needs if alter else Needs())
    source = FileSource(clip.path)
    with closing(source.read(needs)) as items:
        seconds = unbroken(alter(unbroken(items)) if alter else items)
        for number, second in enumerate(islice(seconds, max(clip.only) + 1 if clip.only else None)):
            if abandoned and abandoned.is_set():
                raise CancelledError
            ends.append(second.end)
            shown = second if clip.only is None or number in clip.only else Second(second.start, second.end)
            for key, view in views.items():
                descriptors[key].append(describe(view, shown))
    return {key: (np.array(ends), found) for key, found in descriptors.items()}, source.facts.problem


def unbroken(items: Iterable[Item]) -> Iterator[Second]:
    """Seconds with nothing in them stand in for a gap, so that a second's place in a list is its time."""
    for item in items:
        if isinstance(item, Second):
            yield item
        elif isinstance(item, Gap):
            yield from (Second(start, start + 1) for start in range(round(item.start), round(item.end)))


def _entry(content: str, clip: Clip, view: View) -> Path:
    identity = [RELEASE, content, clip.variant if clip.alters(view) else "", sorted(clip.only or ()), view.key]
    name = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32]
    return cache_folder("features") / view.kind / f"{name}.npz"


def _store(path: Path, track: _Track) -> None:
    ends, seconds = track
    present = [one for one in seconds if one is not None]
    counts = np.array([-1 if one is None else len(one) for one in seconds], int)
    try:
        with replacing(path) as file:
            np.savez(file, ends=ends, counts=counts, rows=np.concatenate(present) if present else np.empty(0))
    except OSError as error:  # training goes on without a cache
        log.debug("cannot keep features in %s: %s", path.parent, error.strerror)


def _load(path: Path) -> _Track | None:
    try:
        with np.load(path) as arrays:
            ends, counts, rows = arrays["ends"], arrays["counts"], arrays["rows"]
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):  # absent or damaged: describe it again
        return None
    parts = np.split(rows, counts.clip(0).cumsum()[:-1])
    return ends, [None if count < 0 else part for count, part in zip(counts, parts, strict=False)]
