"""The interface of a view.

A view describes each second with rows of numbers. Its encoder reduces those to a slice of statistics that add up,
and turns the sum of a window's slices into the vector that classifiers see.
"""

import dataclasses
import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from streamer.arrays import Array
from streamer.media.second import DecodeRequirements, Second
from streamer.networks.network import Runtime
from streamer.serialization import Serializable, to_json

Medium = Literal["picture", "motion", "sound", "text"]
Describe = Callable[[Second], Array | None]


class Encoder(Serializable):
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
class View(Serializable):
    """One kind of feature. A subclass is a frozen dataclass of settings that defines `medium` and `describe`.

    A view that remembers earlier seconds defines `start` in place of `describe`.
    """

    medium: ClassVar[Medium]
    uses: ClassVar[tuple["View", ...]] = ()
    """Views whose descriptors it reads from `second.described`."""
    encoder: Encoder = dataclasses.field(default_factory=Mean)

    def needs(self) -> DecodeRequirements:
        """What the source must decode. Motion views read `second.frames[10]` unless they ask for another rate."""
        rates = frozenset({10} if self.medium == "motion" else ())
        return DecodeRequirements(self.medium == "sound", self.medium == "picture", rates, self.medium == "text")

    def requires(self) -> DecodeRequirements:
        """What a second must hold to be described: all that the view needs, unless it can make do with less."""
        return self.needs()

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
