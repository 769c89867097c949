"""The interface of a view.

A view describes each second with rows of numbers. Its encoder reduces those to a slice of statistics that add up,
and turns the sum of a window's slices into the vector that classifiers see.
"""

import dataclasses
import hashlib
import json
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from streamer.blas import one_blas_thread
from streamer.media.second import Gap, Needs, Second
from streamer.media.source import Item
from streamer.parts import Array, Part, to_json

Medium = Literal["picture", "motion", "sound", "text"]
Describe = Callable[[Second], Array | None]


@dataclass(frozen=True)
class Runtime:
    """How networks are fetched and run."""

    offline: bool = False
    provider: str | None = None
    """An ONNX Runtime execution provider; the CPU by default."""


class Encoder(Part):
    def slice(self, descriptors: Array) -> Array:
        """Reduce one second's descriptors to a flat array, such that the slices of several seconds add up."""
        raise NotImplementedError

    def vector(self, total: Array) -> Array | None:
        """The float32 features of a sum of slices, or None if it holds nothing to judge."""
        raise NotImplementedError

    def window(self, slices: Iterable[Array | None]) -> Array | None:
        """The features of several seconds, of which some may be missing."""
        present = [one for one in slices if one is not None]
        return self.vector(sum(present[1:], present[0])) if present else None


@dataclass(frozen=True)
class Mean(Encoder, kind="mean"):
    """The mean descriptor."""

    def slice(self, descriptors: Array) -> Array:
        return np.append(descriptors.sum(axis=0, dtype=np.float32), np.float32(len(descriptors)))

    def vector(self, total: Array) -> Array | None:
        return total[:-1] / total[-1] if total[-1] else None


@dataclass(frozen=True, kw_only=True)
class View(Part):
    """One kind of feature. A subclass is a frozen dataclass of settings that defines `medium` and `describe`.

    A view that remembers earlier seconds defines `start` in place of `describe`.
    """

    medium: ClassVar[Medium]
    encoder: Encoder = dataclasses.field(default_factory=Mean)

    def needs(self) -> Needs:
        """What the source must decode. Motion views read `second.frames[10]` unless they ask for another rate."""
        rates = frozenset({10} if self.medium == "motion" else ())
        return Needs(self.medium == "sound", self.medium == "picture", rates, self.medium == "text")

    def describe(self, second: Second) -> Array | None:
        """Descriptors (count, size), or None if the view is missing. Called only where `needs` are met."""
        raise NotImplementedError

    def start(self, runtime: Runtime) -> Describe:
        """Begin an unbroken run of seconds from one source."""
        return self.describe

    @cached_property
    def key(self) -> str:
        """Equal for views that give the same descriptors, whatever their encoders."""
        settings = to_json(dataclasses.replace(self, encoder=Mean()), lambda a: hashlib.sha256(a.tobytes()).hexdigest())
        return json.dumps(settings, sort_keys=True)


class Describer:
    """Runs views over one source's seconds: each at most once a second, however many models share it."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._running: dict[str, Describe] = {}
        self._latest: dict[str, tuple[float, Array | None]] = {}

    def __call__(self, view: View, second: Second) -> Array | None:
        if view.key in second.described:
            return second.described[view.key]
        described, descriptors = self._latest.get(view.key, (None, None))
        if described != second.start:
            descriptors = self._describe(view, second)
            self._latest[view.key] = second.start, descriptors
        return descriptors

    def _describe(self, view: View, second: Second) -> Array | None:
        if not _provides(second, view.needs()):
            self._running.pop(view.key, None)  # its memory of earlier seconds no longer adjoins the next
            return None
        if view.key not in self._running:
            self._running[view.key] = view.start(self._runtime)
        return self._running[view.key](second)


def describing(items: Iterable[Item], views: Sequence[View], runtime: Runtime) -> Generator[Item, None, None]:
    """The same items, with what `views` make of each second. This lets them run on a thread of their own."""
    describe = Describer(runtime)
    for item in items:
        if isinstance(item, Second):
            with one_blas_thread():
                item = dataclasses.replace(item, described={view.key: describe(view, item) for view in views})
        elif isinstance(item, Gap):
            describe = Describer(runtime)
        yield item


def _provides(second: Second, needs: Needs) -> bool:
    return (
        (not needs.sound or second.audible)
        and (not needs.picture or second.picture is not None)
        and needs.frame_rates <= second.frames.keys()
        and (not needs.text or bool(second.phrases))
    )
