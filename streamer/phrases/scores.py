"""The views that give each phrase's probability in a second, and the scorer that picks one phrase's."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from streamer.arrays import Array
from streamer.media.picture import WHOLE
from streamer.media.second import Region, Second
from streamer.model.concept import sigmoid
from streamer.model.scorers import Scorer
from streamer.model.windows import WINDOW
from streamer.phrases.bank import Phrasebook
from streamer.phrases.subjects import SubjectCrops
from streamer.phrases.whole import ImageText
from streamer.views.base import Encoder, Medium, View

PICTURE, CROPS = ImageText(), SubjectCrops()
BOX = len(WHOLE)
# A window stands for its middle second, so a sure match in that one alone is enough.
WEIGHTS = (0.125, 0.75, 0.125)
DOUBT = 1e-6


@dataclass(frozen=True)
class BestMatch(Encoder, kind="phrases.best"):
    """Each phrase's log-odds, from the part of each second's picture that matches it best."""

    def slice(self, descriptors: Array) -> Array:
        return np.append(descriptors[:, BOX:].max(axis=0), np.float32(1))

    def vector(self, total: Array) -> Array | None:
        probabilities = (total[:-1] / total[-1]).clip(DOUBT, 1 - DOUBT)
        return np.log(probabilities / (1 - probabilities))

    def window(self, slices: Iterable[Array | None]) -> Array | None:
        if len(seconds := list(slices)) == WINDOW:
            seconds = [None if one is None else one * weight for one, weight in zip(seconds, WEIGHTS, strict=True)]
        return super().window(seconds)


@dataclass(frozen=True, kw_only=True)
class PhraseMatches(View, kind="phrases.matches"):
    """A row for each part of the picture that was looked at: its box, then each phrase's probability."""

    medium: ClassVar[Medium] = "picture"
    uses: ClassVar[tuple[View, ...]] = (PICTURE,)

    phrases: Phrasebook
    encoder: Encoder = field(default_factory=BestMatch)

    def describe(self, second: Second) -> Array | None:
        if (whole := second.described[PICTURE.key]) is None:
            return None
        rows = [np.hstack([[WHOLE], sigmoid(self.phrases.logits(whole))])]
        if CROPS in self.uses and (crops := second.described[CROPS.key]) is not None:
            rows.append(np.hstack([crops[:, :BOX], sigmoid(self.phrases.logits(crops[:, BOX:], cropped=True))]))
        return np.vstack(rows, dtype=np.float32)


@dataclass(frozen=True, kw_only=True)
class PhraseMatchesInCrops(PhraseMatches, kind="phrases.matches_in_crops"):
    uses: ClassVar[tuple[View, ...]] = (PICTURE, CROPS)


@dataclass(frozen=True)
class Phrase(Scorer, kind="phrases.phrase"):
    """One of the phrases of a `PhraseMatches`."""

    index: int

    def margins(self, features: Array) -> Array:
        return features[:, self.index]

    def region(self, matches: Array, threshold: float) -> Region | None:
        """The subject that matches best, if any passes."""
        subjects = matches[1:, BOX + self.index]
        if subjects.max(initial=0) < threshold:
            return None
        return Region(*matches[1 + subjects.argmax(), :BOX].tolist())
