"""The seen half of `general`: a linear classifier per concept on each picture network, and the cascade between them."""

from dataclasses import dataclass

import numpy as np

from streamer.arrays import Array
from streamer.model.concept import CalibratedClassifier, Concept, sigmoid
from streamer.model.model import Cascade, Model
from streamer.model.scorers import Scorer
from streamer.training.calibration import average_precision, calibrate, fit_logistic, precision_recall
from streamer.training.classifiers import Logistic
from streamer.training.folds import assign_folds, out_of_fold_margins
from tools.general.captions import cotrained_truth
from tools.general.examples import SMALL, VIEWS, Examples, gather
from tools.general.pictures import CONCEPTS

CASCADE = Cascade(cheap="mobilenet", strong="dino", change=0.06)
FOLDS = 4
WEIGHTS = {"plain": 1.0, "worn": 0.5, "subject": 0.5, "background": 0.3, "emptied": 1.0, "pattern": 0.5}
FRAMES_WEIGHT = 3.0
PRESUMED_ADULT_WEIGHT = 0.5
# In development data, all the positives that are not whole video frames count as this many that are.
OTHER_POSITIVES = 25
OTHER_NEGATIVES_WEIGHT = 0.15
PRECISION, PERSON_PRECISION = 0.92, 0.99
THRESHOLDS = 0.55, 0.9


@dataclass(frozen=True)
class Mining(Logistic):
    """Fits twice. The second time, the negatives that came nearest to fooling the first fit count for more."""

    cost: float = 5.0
    share: float = 0.01
    emphasis: float = 2.0

    def _fit(self, features: Array, truth: Array, weights: Array) -> list[Scorer]:
        (first,) = super()._fit(features, truth, weights)
        margins, negative = first.margins(features), truth[:, 0] == 0
        hard = negative & (margins > np.quantile(margins[negative], 1 - self.share))
        return super()._fit(features, truth, np.where(hard, self.emphasis, 1) * weights)


def train() -> Model:
    examples = gather()
    truth, folds = cotrained_truth(examples), assign_folds(examples.truth, examples.groups(), FOLDS)
    concepts = {name: _concept(name, examples, truth, folds) for name in CONCEPTS}
    return Model("seen", VIEWS, concepts, CASCADE)


def _concept(name: str, examples: Examples, truth: Array, folds: Array) -> Concept:
    labels, weights = _lessons(name, examples, truth)
    known, importance = examples.truth[:, CONCEPTS.index(name)], _development_weights(name, examples)
    voters, logits = {}, {}
    for view, features in examples.features.items():
        margins = out_of_fold_margins(Mining(), features, labels[:, None], folds, weights)[:, 0]
        slope, intercept = calibrate(margins, known, importance)
        (scorer,) = Mining().fit(features, labels[:, None], weights)
        voters[view], logits[view] = (scorer, slope, intercept), slope * margins + intercept

    *shares, intercept = fit_logistic(np.column_stack(list(logits.values())), known, importance).tolist()
    shares = np.maximum(shares, 0.05).tolist()  # the cheap view needs a voice, for when it is the only one
    fused = sigmoid(sum(share * logit for share, logit in zip(shares, logits.values(), strict=True)) + intercept)
    concept = Concept(
        {
            view: CalibratedClassifier((view,), "picture", *voters[view], share)
            for view, share in zip(voters, shares, strict=True)
        },
        threshold=_threshold(fused, known, importance, PERSON_PRECISION if name == "person" else PRECISION),
        calibration={"+".join(sorted(voters)): (sum(shares), intercept)},
        detected=name in SMALL,
    )
    real = examples.of("frames") & (examples.kinds == "plain")
    print(
        f"{name}: AP {average_precision(fused[real], known[real]):.2f} on cross-validated frames, "
        f"threshold {concept.threshold}"
    )
    return concept


def _lessons(name: str, examples: Examples, truth: Array) -> tuple[Array, Array]:
    """The labels that a concept is learnt from, and their weights."""
    labels = truth[:, CONCEPTS.index(name)]
    weights = np.vectorize(WEIGHTS.get)(examples.kinds) * np.where(examples.of("frames"), FRAMES_WEIGHT, 1)
    if name not in SMALL:
        labels = np.where(examples.kinds == "subject", np.nan, labels)
    if name == "kids":
        # Most people in the other photos are adults. Without them, any person outdoors would look like a child.
        people = truth[:, CONCEPTS.index("person")] == 1
        presumed = np.isnan(labels) & people & examples.of("photos", "captioned") & examples.whole
        labels, weights = np.where(presumed, 0, labels), weights * np.where(presumed, PRESUMED_ADULT_WEIGHT, 1)
    return labels, weights


def _development_weights(name: str, examples: Examples) -> Array:
    """Weights under which the examples resemble real video, where most concepts are rare and harder than in photos."""
    present = examples.truth[:, CONCEPTS.index(name)] == 1
    judged = examples.whole | (name in SMALL)
    real = (examples.kinds == "plain") & (examples.of("frames") | (examples.of("ucf10", "everyday") & ~present))
    others = judged & ~real
    other_positive = OTHER_POSITIVES / (others & present).sum() if name != "person" else OTHER_NEGATIVES_WEIGHT
    return np.where(real, 1.0, others * np.where(present, other_positive, OTHER_NEGATIVES_WEIGHT))


def _threshold(scores: Array, truth: Array, weights: Array, wanted: float) -> float:
    """The lowest score that gives the wanted precision."""
    used = weights > 0
    levels, precision, _ = precision_recall(scores[used], truth[used], weights[used])
    return round(float(np.clip(levels[precision >= wanted].min(initial=1), *THRESHOLDS)), 2)
