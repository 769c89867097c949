"""What a subject in the picture says for a concept: the detector and the concept's own classifiers have to agree."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from streamer.arrays import Array
from streamer.media.second import Region
from streamer.model.concept import Concept, sigmoid
from streamer.model.model import Model
from streamer.model.patch_matcher import PatchMatcher
from streamer.model.subjects import CLASSES, PETS, Detected, Moving, Subject, Subjects
from streamer.model.tracklet import LEAST_SCORE
from streamer.names import without_sense

# The detector's probabilities mean little beyond these.
DOUBTED, CERTAIN = 0.02, 0.995
# The rest are in log-odds. Both networks look at the same pixels, so their plain sum would overstate the case.
CROP_WEIGHT, SUREST_CROP, PRIOR = 0.7, 3.0, -1.5
MOVING = 0.5
# Someone framed a photo or a film, so the subject of one is seldom what the whole picture's classifiers miss.
FRAMED = -2.5
# For the crop of a change in which the detector finds none of the concepts.
UNCLASSIFIED, UNCLASSIFIED_MOVING = -3.0, -0.5
MOST_HITS = 5
# The detector errs most on small things, so a box counts by its share of the picture, within limits.
FAIR_SIZE, SIZE_WEIGHT, SIZE_LIMIT = 0.02, 0.7, 2.0


class Evidence(NamedTuple):
    probability: float
    box: Region
    votes: dict[str, Array]
    """What the concept's classifiers say of the crop."""


class SubjectScorer:
    """Weighs the subjects that `view` finds, for one concept."""

    def __init__(self, model: Model, name: str, *, moving: bool) -> None:
        self._name, self._concept, self._moving = without_sense(name), model.concepts[name], moving
        self._voters = _crop_voters(self._concept)
        crop_views = tuple(model.views[self._concept.voters[key].views[0]] for key in self._voters)
        strong = model.cascade and (model.cascade.strong,)
        self._strong = [key for key in self._voters if self._concept.voters[key].views == strong] or self._voters
        self._detected = self._concept.detected and self._name in CLASSES
        self.view: Subjects = (Detected if self._detected else Moving)(crop_views=crop_views)

    def best(self, subjects: Sequence[Subject]) -> Evidence | None:
        # In edited video a carried box is often left over from another shot, and the whole picture is a better guide.
        counted = (one for one in subjects if (one.moving if self._moving else one.steady or not one.carried))
        weighed = map(self._weigh, counted)
        return max(weighed, key=lambda evidence: evidence.probability, default=None)

    def _weigh(self, subject: Subject) -> Evidence:
        classified = max(subject.scores.values()) >= LEAST_SCORE
        # A cascade's cheap view overlooks the small things that the detector finds, so there it has no say.
        crop = {
            key: row
            for key, row in zip(self._voters, subject.crop, strict=True)
            if key in self._strong or not classified
        }
        votes = {key: self._concept.voters[key].logits(row[None]) for key, row in crop.items()}
        log_odds = _log_odds(float(self._concept.fuse(votes)[0]))
        if classified:
            log_odds = _agreement(self._name, subject, log_odds)
        elif self._detected:
            log_odds += UNCLASSIFIED_MOVING if subject.moving and subject.steady else UNCLASSIFIED
        return Evidence(float(sigmoid(np.array(log_odds))), subject.box, votes)


def subject_scorers(model: Model, moving: Collection[str]) -> dict[str, SubjectScorer]:
    """For the concepts that are looked for in parts of the picture: the detected ones, and those in `moving`."""
    return {
        name: SubjectScorer(model, name, moving=name in moving)
        for name, concept in model.concepts.items()
        if (concept.detected or name in moving) and _crop_voters(concept)
    }


def subject_views(models: Sequence[Model], moving: Collection[str] = ()) -> list[Subjects]:
    views = (scorer.view for model in models for scorer in subject_scorers(model, moving).values())
    return list({view.key: view for view in views}.values())


def _agreement(name: str, subject: Subject, crop: float) -> float:
    """The log-odds that `subject` is a `name`, given those from its crop."""
    left, top, right, bottom = subject.box
    size = SIZE_WEIGHT * math.log(max((right - left) * (bottom - top), 1e-9) / FAIR_SIZE)
    if name in PETS:  # the classifiers underrate even a large pet, while a small animal may be any wild one
        setting = float(np.clip(size, -SIZE_LIMIT, SIZE_LIMIT))
    elif subject.steady:
        setting = 0.0 if subject.foreground else float(np.clip(size, -SIZE_LIMIT, 0))
    else:
        setting = float(np.clip(size, -SIZE_LIMIT, 0)) + FRAMED
    # The detector takes cats and dogs for each other. Where it is sure of a pet, the other kind keeps even odds.
    found = sum(subject.scores[kind] for kind in (PETS if name in PETS else [name]))
    detector = min(max(subject.scores[name], found / 2, DOUBTED), CERTAIN)
    moves = subject.moving and subject.steady
    over_time = math.log(min(subject.hits, MOST_HITS)) + MOVING * moves if found > 0.5 else 0.0
    return _log_odds(detector) + CROP_WEIGHT * min(crop, SUREST_CROP) + setting + over_time + PRIOR


def _crop_voters(concept: Concept) -> list[str]:
    seeing = {key: voter for key, voter in concept.voters.items() if voter.medium == "picture"}
    placed = {key for key, voter in seeing.items() if isinstance(voter.scorer, PatchMatcher)}  # needs the whole picture
    return [key for key, voter in seeing.items() if voter.weight > 0 and len(voter.views) == 1 and key not in placed]


def _log_odds(probability: float) -> float:
    return math.log((probability + 1e-12) / (1 - probability + 1e-12))
