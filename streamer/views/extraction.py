"""Runs views over a source's seconds."""

import dataclasses
import functools
import operator
import threading
from collections.abc import Generator, Iterable, Sequence

import numpy as np

from streamer.arrays import Array
from streamer.blas import one_blas_thread
from streamer.media.picture import Picture
from streamer.media.second import FRAME_HEIGHT, FRAME_WIDTH, SAMPLE_RATE, DecodeRequirements, Gap, Second
from streamer.networks.network import Runtime
from streamer.serialization import BUILT_IN_KINDS
from streamer.sources.base import Item
from streamer.views.base import Describe, View

_warming_up = threading.Lock()
_warm: set[tuple[Runtime, str]] = set()


class FeatureExtractor:
    """Runs views over one source's seconds: each at most once a second, however many models share it."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._running: dict[str, Describe] = {}
        self._latest: dict[str, tuple[float, Array | None]] = {}

    def __call__(self, view: View, second: Second) -> Array | None:
        if view.key in second.described:
            return second.described[view.key]
        described, descriptors = self._latest.get(view.key, (None, None))
        if second.skipped and view.needs().frame_rates:
            return descriptors  # the scene is taken to go on as it was
        if described != second.start:
            descriptors = self._describe(view, second)
            self._latest[view.key] = second.start, descriptors
        return descriptors

    def _describe(self, view: View, second: Second) -> Array | None:
        if not _provides(second, view.requires()):
            self._running.pop(view.key, None)  # its memory of earlier seconds no longer adjoins the next
            return None
        if view.key not in self._running:
            self._running[view.key] = view.start(self._runtime)
        if view.uses:
            second = dataclasses.replace(second, described={used.key: self(used, second) for used in view.uses})
        return self._running[view.key](second)


def with_features(items: Iterable[Item], views: Sequence[View], runtime: Runtime) -> Generator[Item, None, None]:
    """The same items, with what `views` make of each second. This lets them run on a thread of their own."""
    describe = FeatureExtractor(runtime)
    for item in items:
        if isinstance(item, Second):
            with one_blas_thread():
                item = dataclasses.replace(item, described={view.key: describe(view, item) for view in views})
        elif isinstance(item, Gap):
            describe = FeatureExtractor(runtime)
        yield item


def _provides(second: Second, needs: DecodeRequirements) -> bool:
    return (
        (not needs.sound or second.audible)
        and (not needs.picture or second.picture is not None)
        and needs.frame_rates <= second.frames.keys()
        and (not needs.text or bool(second.phrases))
    )


def requirements_of(views: Iterable[View]) -> DecodeRequirements:
    return functools.reduce(operator.or_, (view.needs() for view in views), DecodeRequirements())


def fetch(views: Sequence[View], runtime: Runtime) -> None:
    """Download and convert the networks of built-in views. Each is loaded when it is first used."""
    for view in views:
        if view.kind in BUILT_IN_KINDS:
            view.start(runtime)


def warm_up(views: Sequence[View], runtime: Runtime) -> None:
    """Fetch and load the networks and kernels of built-in views, by showing each a second of noise once."""
    with _warming_up:
        if cold := [view for view in views if view.kind in BUILT_IN_KINDS and (runtime, view.key) not in _warm]:
            extract, second = FeatureExtractor(runtime), _noise(requirements_of(cold))
            for view in cold:
                extract(view, second)
                _warm.add((runtime, view.key))


def _noise(needs: DecodeRequirements) -> Second:
    random = np.random.default_rng(0)
    picture = Picture.from_array(random.integers(0, 256, (FRAME_HEIGHT, FRAME_WIDTH, 3), np.uint8))
    frames = {
        rate: np.stack([np.roll(picture.grey(FRAME_WIDTH, FRAME_HEIGHT), step) for step in range(rate)])
        for rate in needs.frame_rates
    }
    return Second(0, 1, random.uniform(-0.1, 0.1, SAMPLE_RATE).astype(np.float32), picture, frames)
