"""Crops of the detector's boxes through the image-text network, for subjects too small to count in the whole picture.

Only the pictures and their times decide where it looks, never the speed of the machine or the phrases.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from streamer.arrays import Array
from streamer.media.picture import WHOLE, Picture
from streamer.media.second import Region, Second
from streamer.model.detector_crops import side_of, tight_crop
from streamer.model.geometry import share_inside, shared
from streamer.model.token_bucket import TokenBucket
from streamer.networks.detector import Detector, detect, open_detector
from streamer.networks.network import Runtime
from streamer.phrases.differences import area_of, changed_cells, regions_of, share_in, thumbnail
from streamer.phrases.whole import ImageText
from streamer.views.base import Describe, Medium, View

LEAST_SCORE = 0.7
LEAST_PIXELS = 16  # along a box's shorter side
LARGEST = 0.5  # of the picture: a larger subject counts in the whole
MARGIN, NARROWEST = 1.2, 0.7  # a crop is this much larger than its box, and its sides at least in this ratio
MOST_REGIONS = 3
# Shares of the cells that change: in the picture, for a cut or a moving camera; in a box, for another subject.
NEW_SCENE, NEW_SUBJECT = 0.4, 0.25
SAME_BOX = 0.6
# The budget, in runs of either network on a whole picture or a crop.
RUNS_PER_SECOND, CAPACITY, MOST_CROPS = 4.0, 12.0, 5
# Edited and hand-held video shows its subjects large, so there a run costs more, from the third new scene on.
GRACE, PRICE_PER_SCENE, HIGHEST_PRICE, MEMORY = 2.0, 8.0, 24.0, 0.98


@dataclass(frozen=True, kw_only=True)
class SubjectCrops(View, kind="phrases.subjects"):
    """A row for each subject: its box, then its embedding."""

    medium: ClassVar[Medium] = "picture"

    def start(self, runtime: Runtime) -> Describe:
        return _Scene(open_detector(runtime), ImageText().embedder(runtime)).describe


@dataclass(eq=False)
class _Subject:
    box: Region
    pixels: Array
    """The thumbnail of the picture in which it was found."""
    precedence: tuple[bool, int, float]
    """Lowest first: what has changed, then one of each class, then by size."""
    embedding: Array | None = None


class _Scene:
    def __init__(self, detector: Detector, embed: Callable[[Picture], Array]) -> None:
        self._detector, self._embed = detector, embed
        self._budget = TokenBucket(per_second=RUNS_PER_SECOND, capacity=CAPACITY)
        self._subjects: list[_Subject] = []
        self._previous: Array | None = None
        self._searched: Array | None = None
        self._new_scenes = 0.0

    def describe(self, second: Second) -> Array | None:
        assert second.picture is not None
        pixels = thumbnail(second.picture)
        self._follow(pixels)
        self._budget.refill()
        changed = np.ones(pixels.shape[:2], bool) if self._searched is None else changed_cells(pixels, self._searched)
        places = _places(regions_of(changed), second.picture)
        has_work = places or any(one.embedding is None for one in self._subjects)
        if has_work and self._budget.take(0, provided=second.has_time):
            price = float(np.clip((self._new_scenes - GRACE) * PRICE_PER_SCENE, 1, HIGHEST_PRICE))
            runs = self._search(second.picture, pixels, changed, places)
            waiting = [one for one in self._subjects if one.embedding is None]
            for one in sorted(waiting, key=lambda one: one.precedence)[: max(round(MOST_CROPS / price), 2)]:
                one.embedding = self._embed(second.picture.crop(_around(one.box, second.picture)))
                runs += 1
            self._budget.take(runs * price, keeping=-math.inf)
        rows = [np.r_[one.box, one.embedding] for one in self._subjects if one.embedding is not None]
        return np.array(rows, np.float32) if rows else None

    def _follow(self, pixels: Array) -> None:
        """A subject stays for as long as its pixels do."""
        new_scene = self._previous is not None and changed_cells(pixels, self._previous).mean() > NEW_SCENE
        self._previous, self._new_scenes = pixels, self._new_scenes * MEMORY + new_scene
        self._subjects = [
            one
            for one in ([] if new_scene else self._subjects)
            if share_in(changed_cells(pixels, one.pixels), one.box) <= NEW_SUBJECT
        ]
        self._searched = None if new_scene else self._searched

    def _search(self, picture: Picture, pixels: Array, changed: Array, places: list[Region]) -> float:
        """Run the detector on what has changed since it last ran. Gives the cost, in runs on a whole picture."""
        self._searched = pixels if places else self._searched
        for place in places:
            for box, rank in self._boxes(picture, place):
                if not any(shared(box, one.box) > SAME_BOX for one in self._subjects):
                    still = share_in(changed, box) <= NEW_SUBJECT
                    self._subjects.append(_Subject(box, pixels, (still, min(rank, 1), -area_of(box))))
        return sum((side_of(place) / side_of(WHOLE)) ** 2 for place in places)

    def _boxes(self, picture: Picture, place: Region) -> Iterator[tuple[Region, int]]:
        """Each with the number of larger ones of its class."""
        found, (width, height) = detect(self._detector, picture.crop(place), side_of(place)), picture.size
        pairs = zip(map(Region._make, found.boxes.tolist()), found.scores, strict=True)
        classes: list[int] = []
        for box, scores in sorted(pairs, key=lambda pair: -area_of(pair[0])):
            pixels = min((box.right - box.left) * width, (box.bottom - box.top) * height)
            if scores.max() >= LEAST_SCORE and pixels >= LEAST_PIXELS and area_of(box) < LARGEST:
                yield box, classes.count(scores.argmax())
                classes.append(scores.argmax())


def _places(regions: list[Region], picture: Picture) -> list[Region]:
    """A crop around each of a few changes, in which the detector sees smaller things; or the whole picture."""
    places: list[Region] = []
    for region in regions:
        if not any(share_inside(region, place) > 0.9 for place in places):
            places.append(tight_crop(region, picture))
    return [WHOLE] if WHOLE in places or len(places) > MOST_REGIONS else places


def _around(box: Region, picture: Picture) -> Region:
    sides = np.array([box.right - box.left, box.bottom - box.top]) * picture.size * MARGIN
    size = np.minimum(np.maximum(sides, NARROWEST * sides.max()) / picture.size, 1)
    corner = np.clip((np.add(box[:2], box[2:]) - size) / 2, 0, 1 - size)
    return Region(*corner.tolist(), *np.minimum(corner + size, 1).tolist())
