"""Shots of the training pictures, with their labels and their features in both picture views."""

import functools
import itertools
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from streamer.arrays import Array
from streamer.media.picture import WHOLE
from streamer.media.second import Region
from streamer.training.features import FeatureRequest, extract_features
from streamer.views.picture import Dino, MobileNet
from tools.general import shots
from tools.general.detector import CLASSES, FAINTEST, Objects
from tools.general.pictures import CONCEPTS, Still, training_stills
from tools.general.shots import Emptied, Shot

VIEWS = {"mobilenet": MobileNet(), "dino": Dino()}
SMALL = ("car", "cat", "dog", "person")
PATTERNS = 240
MOST_EMPTIED = 0.35  # of the picture
SAME_PHOTO = 0.95  # cosine
SURE, POSSIBLE = 0.9, 0.5  # the detector's probabilities
VISIBLE, GLIMPSED = 0.03, 0.005  # shares of a shot
# Of the picture. In photos this small, a lesser subject is a blur, which would teach that any blur is one.
SMALLEST_SUBJECT = {"car": 0.01, "cat": 0.03, "dog": 0.03, "person": 0.04}


@dataclass(frozen=True)
class Examples:
    stills: Sequence[Still]
    origins: Array
    """For each example, the index of its still, or -1 for a made pattern."""
    kinds: Array
    """One of "plain", "worn", "subject", "background", "emptied" or "pattern"."""
    truth: Array
    features: dict[str, Array]

    @property
    def whole(self) -> Array:
        """Which examples show all or most of a picture."""
        return np.isin(self.kinds, ["plain", "worn", "pattern"])

    def of(self, *data_sets: str) -> Array:
        return np.array([*(still.data_set in data_sets for still in self.stills), False])[self.origins]

    def groups(self) -> Array:
        """Shots of one picture or video share a group, as do the photos that are in two of the sets."""
        groups = np.array([*(still.group for still in self.stills), "pattern"], object)
        plain = np.flatnonzero((self.kinds == "plain") & self.of("photos", "captioned"))
        embeddings = self.features["dino"][plain]
        first_alike = (embeddings @ embeddings.T > SAME_PHOTO).argmax(axis=1)
        groups[self.origins[plain]] = groups[self.origins[plain[first_alike]]]
        return groups[self.origins].astype(str)


def gather() -> Examples:
    stills = training_stills()
    planned = [
        (origin, kind, truth, shot.of(still.path))
        for origin, (still, objects) in enumerate(zip(stills, _detect(stills), strict=True))
        for kind, shot, truth in _Subjects(still, objects).shots()
    ]
    for seed in range(PATTERNS):
        clip = FeatureRequest(stills[0].path, functools.partial(shots.pattern, seed), f"pattern {seed}")
        planned.append((-1, "pattern", np.zeros(len(CONCEPTS)), clip))
    origins, kinds, truth, clips = zip(*planned, strict=True)
    rows = [[one.descriptors[view][0] for view in VIEWS] for one in extract_features(clips, VIEWS)]
    seen = np.array([all(row is not None for row in pair) for pair in rows])  # a flat picture has no features
    features = dict(zip(VIEWS, map(np.concatenate, zip(*itertools.compress(rows, seen), strict=True)), strict=True))
    return Examples(stills, np.array(origins)[seen], np.array(kinds)[seen], np.array(truth)[seen], features)


def _detect(stills: Sequence[Still]) -> Iterator[Array | None]:
    """The detector is slow, so it leaves out the video frames that it could add little to."""
    wanted = [
        s.data_set in ("photos", "captioned", "everyday")
        or (s.data_set == "frames" and any(map(s.shows, ("car", "dog", "kids"))))
        for s in stills
    ]
    clips = [Shot(s.second).of(s.path) if s.second else s.path for s in itertools.compress(stills, wanted)]
    found = extract_features(clips, {"objects": Objects()})
    return (next(found).descriptors["objects"][0] if one else None for one in wanted)


class _Subjects:
    """A still, with the objects that the detector found in it, if it looked."""

    def __init__(self, still: Still, objects: Array | None) -> None:
        self._still, self._objects = still, objects
        self._random = np.random.default_rng([zlib.crc32(still.path.read_bytes()), still.second])

    def shots(self) -> Iterator[tuple[str, Shot | Emptied, Array]]:
        still, random = self._still, self._random
        yield "plain", Shot(still.second), self._truth(WHOLE, scene=True)
        yield self._shot("worn", shots.reframed(random))
        yield self._shot("background", min((shots.anywhere(random) for _ in range(4)), key=self._busyness))
        for concept in SMALL:
            for subject in self._largest(concept, 3 if concept == "car" else 1):
                yield self._shot("subject", shots.around(subject, random))
                if concept == "car":  # seen from above, a car points any way
                    yield self._shot("subject", shots.around(subject, random), turns=int(random.integers(1, 4)))
        subjects = [box for name in sorted(set(CLASSES.values())) for box in self._boxes(name, FAINTEST)]
        if (
            any(self._largest(name, 1) for name in SMALL)
            and sum(map(_area, subjects)) < MOST_EMPTIED
            and not still.second
        ):
            gone = np.isin(CONCEPTS, [*SMALL, "kids"]) | (still.truth == 0)
            emptied = Emptied(tuple(shots.clipped(*box) for box in subjects), int(random.integers(1 << 31)))
            yield "emptied", emptied, np.where(gone, 0, np.nan)

    def _shot(self, kind: str, region: Region, turns: int = 0) -> tuple[str, Shot, Array]:
        close = kind == "subject" or (kind == "background" and self._random.random() < 0.7)
        wear = int(self._random.integers(1 << 31))
        truth = self._truth(region, scene=kind == "worn")
        return kind, Shot(self._still.second, region, bool(close), wear, turns), truth

    def _truth(self, region: Region, *, scene: bool) -> Array:
        """What a region shows. With `scene`, it is most of the picture, and shows what the picture does."""
        truth = self._still.truth.copy() if scene else np.where(self._still.truth == 0, 0, np.nan)
        for concept in SMALL if self._objects is not None else ():
            column = CONCEPTS.index(concept)
            truth[column] = self._with_detector(concept, region, truth[column])
        if truth[CONCEPTS.index("person")] == 0 and np.isnan(truth[CONCEPTS.index("kids")]):
            truth[CONCEPTS.index("kids")] = 0
        return truth

    def _with_detector(self, concept: str, region: Region, label: float) -> float:
        """A label, filled in where the detector is sure, and withdrawn where it surely disagrees with a photo's."""
        still = self._still
        undecided = np.isnan(still.truth[CONCEPTS.index(concept)]) and concept in ("person", "car")  # it mixes up pets
        if self._shares(concept, region, SURE).max(initial=0) > VISIBLE:
            # `frames` is unsure of cartoons and of hands, which the detector takes for people.
            if still.shows(concept) or (undecided and still.data_set != "frames"):
                return 1
            return label if still.from_video else np.nan
        lookalikes = ["car", "lorry"] if concept == "car" else [concept]
        clear = sum(self._shares(name, region, POSSIBLE).sum() for name in lookalikes) < GLIMPSED
        # It misses too much in blurred video for its silence there to count.
        elsewhere = (undecided and not still.from_video) or (still.shows(concept) and self._largest(concept, 1))
        return 0 if clear and elsewhere and np.isnan(label) else label

    def _boxes(self, name: str, probability: float) -> list[Region]:
        rows = [] if self._objects is None else self._objects.tolist()
        return [Region(*box) for number, score, *box in rows if CLASSES.get(number) == name and score > probability]

    def _largest(self, name: str, count: int) -> list[Region]:
        boxes = sorted(self._boxes(name, SURE), key=_area, reverse=True)[:count]
        return [box for box in boxes if _area(box) > SMALLEST_SUBJECT[name]]

    def _shares(self, name: str, region: Region, probability: float) -> Array:
        """How much of `region` each such object covers. A sliver of one is no more than a glimpse."""
        shares = []
        for box in self._boxes(name, probability):
            inside = _area(Region(*np.maximum(box[:2], region[:2]), *np.minimum(box[2:], region[2:])))
            shares.append(inside / _area(region) if inside > 0.3 * _area(box) else min(inside / _area(region), VISIBLE))
        return np.array(shares)

    def _busyness(self, region: Region) -> float:
        return sum(self._shares(name, region, POSSIBLE).sum() for name in SMALL)


def _area(region: Region) -> float:
    return max(region.right - region.left, 0) * max(region.bottom - region.top, 0)
