"""Views that find subjects in the picture, and describe a crop of each for the concepts' own classifiers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from streamer.arrays import Array
from streamer.media.picture import WHOLE
from streamer.media.second import DecodeRequirements, Region, Second
from streamer.model.crop_schedule import CropSchedule
from streamer.model.detector_crops import PHOTO_SIDE, side_of
from streamer.model.detector_schedule import DetectorSchedule
from streamer.model.steadiness import Steadiness
from streamer.model.tracklet import LEAST_SCORE, Tracklet
from streamer.model.tracklets import Tracklets
from streamer.networks.boxes import Detections
from streamer.networks.detector import detect, open_detector
from streamer.networks.network import Runtime
from streamer.views.activity import Activity, Changes
from streamer.views.base import Describe, Medium, View
from streamer.views.extraction import FeatureExtractor

ACTIVITY = Activity()
# The detector's classes that show each concept. It takes vans and pickups for either of two.
CLASSES = {"person": ("person",), "car": ("car", "truck"), "dog": ("dog",), "cat": ("cat",)}
PETS = ("dog", "cat")
# A deer is now a dog, now a cow and now a person. Following these too lets its looks contradict each other.
OTHER_ANIMALS = ("bird", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe")
MARGIN, LEAST_MARGIN = 0.15, 0.01  # around a crop, as shares of the subject and of the picture
SURE = 0.99
MOST_MOVING = 2


class Subject(NamedTuple):
    box: Region
    moving: bool
    foreground: bool
    steady: bool
    """Whether the picture is a fixed camera's."""
    carried: bool
    """Whether neither the detector nor unchanged pixels vouch for it in this second."""
    hits: int
    scores: dict[str, float]
    """The detector's probability of each concept in CLASSES."""
    crop: list[Array]
    """What each of the `crop_views` says of it."""


@dataclass(frozen=True, kw_only=True)
class Subjects(View):
    """A row for each subject, which `read` unpacks."""

    medium: ClassVar[Medium] = "picture"
    uses: ClassVar[tuple[View, ...]] = (ACTIVITY,)

    crop_views: tuple[View, ...]

    def needs(self) -> DecodeRequirements:
        return DecodeRequirements(picture=True) | ACTIVITY.needs()

    def requires(self) -> DecodeRequirements:
        return DecodeRequirements(picture=True)

    def read(self, rows: Array | None) -> list[Subject]:
        subjects = []
        for row in () if rows is None else rows:
            box, flags, (hits,), scores, sizes, features = np.split(
                row, np.cumsum([4, 4, 1, len(CLASSES), len(self.crop_views)])
            )
            moving, foreground, steady, carried = map(bool, flags)
            crop = np.split(features, sizes.astype(int).cumsum()[:-1])
            by_concept = dict(zip(CLASSES, scores.tolist(), strict=True))
            place = Region(*box.tolist())
            subjects.append(Subject(place, moving, foreground, steady, carried, int(hits), by_concept, crop))
        return subjects

    def _crop_features(self, second: Second, box: Region, runtime: Runtime) -> Array | None:
        """The size of each view's vector, then the vectors."""
        assert second.picture is not None
        left, top, right, bottom = box
        across, down = max(MARGIN * (right - left), LEAST_MARGIN), max(MARGIN * (bottom - top), LEAST_MARGIN)
        around = Region(
            max(left - across, 0.0), max(top - down, 0.0), min(right + across, 1.0), min(bottom + down, 1.0)
        )
        cropped, vectors = replace(second, picture=second.picture.crop(around), described={}), []
        for view in self.crop_views:
            descriptors = FeatureExtractor(runtime)(view, cropped)
            if descriptors is None or (vector := view.encoder.window([view.encoder.slice(descriptors)])) is None:
                return None
            vectors.append(vector)
        return np.concatenate([[len(vector) for vector in vectors], *vectors])


@dataclass(frozen=True, kw_only=True)
class Detected(Subjects, kind="subjects.detected"):
    """The people, cars and pets that the detector finds, for as long as they stay."""

    def start(self, runtime: Runtime) -> Describe:
        detector = open_detector(runtime)
        kinds = *CLASSES.values(), OTHER_ANIMALS
        to_concepts = np.array([[name in shown for shown in kinds] for name in detector.classes], np.float32)
        schedule, tracklets, crops = DetectorSchedule(), Tracklets(), CropSchedule(len(CLASSES))
        steadiness = Steadiness()

        def look(second: Second, changes: Changes | None, place: Region, side: int) -> None:
            assert second.picture is not None
            found = detect(detector, second.picture.crop(place), side)
            tracklets.update(second, changes, place, Detections(found.boxes, (found.scores @ to_concepts).clip(0, 1)))

        def describe(second: Second) -> Array | None:
            second = _at_middle(second)
            changes = changes_in(second.described[ACTIVITY.key])
            if changes is None:
                tracklets.all.clear()
            else:
                changes = steadiness.observe(second, changes)
            regions = tracklets.follow(second, changes) if changes else []
            for place in (places := schedule.choose(second, changes, regions, tracklets.all)):
                look(second, changes, place, side_of(place))
            if changes and steadiness.steady:
                tracklets.add_unclassified(second, changes, len(kinds), looked=bool(places))
            if changes is None and any(map(_is_doubtful_pet, tracklets.all)):
                look(second, changes, WHOLE, PHOTO_SIDE)  # a photo has no next second to confirm it in
            for one in crops.choose(tracklets.all, second.has_time):
                if (features := self._crop_features(second, one.box, runtime)) is not None:
                    one.features = features if one.features is None else (one.features + features) / 2
                    one.needs_crop = False
            placed = [one for one in tracklets.all if one.present]
            return _rows(placed, steady=changes is not None and steadiness.steady)

        return describe


@dataclass(frozen=True, kw_only=True)
class Moving(Subjects, kind="subjects.moving"):
    """The largest things that move, whatever they are: for `--moving` with a concept that the detector lacks."""

    def start(self, runtime: Runtime) -> Describe:
        def describe(second: Second) -> Array | None:
            second = _at_middle(second)
            changes = changes_in(second.described[ACTIVITY.key])
            boxes = changes.regions[:MOST_MOVING] if changes and changes.regions and second.has_time() else []
            found = [Tracklet(box, np.zeros(len(CLASSES)), moving=True, hits=0) for box in boxes]
            return _rows(
                [replace(one, features=self._crop_features(second, one.box, runtime)) for one in found], steady=True
            )

        return describe


def changes_in(descriptors: Array | None) -> Changes | None:
    return None if descriptors is None else Changes.of(descriptors)


def _at_middle(second: Second) -> Second:
    """With the picture of the moment whose changes are known."""
    return replace(second, picture=second.middle) if second.middle else second


def _is_doubtful_pet(tracklet: Tracklet) -> bool:
    return any(name in PETS and LEAST_SCORE <= p < SURE for name, p in zip(CLASSES, tracklet.scores, strict=False))


def _rows(tracklets: Sequence[Tracklet], *, steady: bool) -> Array | None:
    described = [(one, one.features) for one in tracklets if one.features is not None]
    rows = [
        np.r_[one.box, one.moving, one.foreground, steady, one.age > 0, one.hits, one.scores[: len(CLASSES)], features]
        for one, features in described
    ]
    return np.array(rows, np.float32) if rows else None
