"""Late fusion: from out-of-fold margins to each view's calibration and weight, and the kind of fusion.

Every number is fitted to all concepts together first, and then to each, with shrinkage toward that shared fit.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np

from streamer.arrays import Array
from streamer.model.concept import SENSES, CalibratedClassifier, Concept
from streamer.training.calibration import average_precision, fit_logistic, smooth_labels
from streamer.training.fusion_weights import coordinate_ascent, stacking_weights, weighted_mean

# L2 penalties: toward the shared fit for one concept, and toward a fixed prior for the shared fit.
CONCEPT_L2 = 5.0
SHARED_WEIGHT_L2 = 0.3
SHARED_CALIBRATION_L2 = 0.02
LABEL_SMOOTHING = 0.3
MIN_WEIGHT = 0.05
# The gain in out-of-fold average precision for which a default is given up.
MIN_AP_GAIN, TOLERATED_LOSS = 0.002, 0.05

# One concept's (examples, columns) votes, the truth, and the examples' weights.
Problem = tuple[Array, Array, Array]


@dataclass(frozen=True)
class OutOfFoldScores:
    """One concept's voters, and their out-of-fold margins."""

    voters: Mapping[str, CalibratedClassifier]
    margins: Array
    """(examples, voters); NaN where a view is missing."""
    truths: Array
    """(examples, voters): each voter's targets."""
    truth: Array
    weights: Array
    roles: Array
    held_out: bool
    """False if the examples were too few for that, so that the margins are those of training."""

    def logits(self, concept: Concept) -> dict[str, Array]:
        margins = dict(zip(self.voters, self.margins.T, strict=True))
        return {name: voter.slope * margins[name] + voter.intercept for name, voter in concept.voters.items()}

    def scores(self, concept: Concept, music: Array | None = None) -> Array:
        return fused(concept, self.logits(concept), music)

    def average_precision(self, concept: Concept, music: Array | None = None) -> float:
        """The average precision, without the pseudo-labelled examples."""
        truth = np.where(self.roles == "pseudo_labelled", np.nan, self.truth)
        return average_precision(self.scores(concept, music), truth, self.weights)

    def columns(self, sense: str) -> list[int]:
        return [i for i, voter in enumerate(self.voters.values()) if SENSES[voter.medium] == sense]

    @property
    def senses(self) -> list[str]:
        return sorted({SENSES[voter.medium] for voter in self.voters.values()})

    @property
    def labelled_for_all_senses(self) -> bool:
        """Whether most positives are positives for every sense. If not, one sense must be enough to find it."""
        positive = (self.truths == 1) & ~np.isnan(self.margins)
        everywhere = np.all([positive[:, self.columns(sense)].any(axis=1) for sense in self.senses], axis=0)
        return bool(everywhere[self.truth == 1].mean() > 0.75)


def fused(concept: Concept, logits: Mapping[str, Array], music: Array | None = None) -> Array:
    """The probabilities that annotation would give, from log-odds that are NaN where a view is missing, or all are."""
    patterns = sum(~np.isnan(votes) * 2**place for place, votes in enumerate(logits.values()))
    scores = np.full(np.shape(patterns), np.nan)
    for pattern in np.unique(patterns):
        rows = patterns == pattern
        if present := {name: votes[rows] for name, votes in logits.items() if not np.isnan(votes[rows][0])}:
            scores[rows] = concept.fuse(present, 0.0 if music is None else music[rows])
    return scores


def fuse(
    validations: Mapping[str, OutOfFoldScores],
    *,
    fusion: str = "auto",
    weights: str = "auto",
    no_negatives: bool = False,
) -> dict[str, Concept]:
    """The fused concepts. `fusion` is auto, either, sum or confident; `weights` is auto, ascent or equal.

    Auto takes `either` unless `sum` measures better. With `no_negatives` from the user's own video it is the other
    way round: a sense may have learnt the room and not the concept, so none can be trusted alone.
    """
    calibrated = _calibrate_voters(validations)
    if fusion == "confident":
        return {name: replace(concept, fusion="confident") for name, concept in calibrated.items()}
    either, summed = (
        _combine(validations, calibrated, "either", weights),
        _combine(validations, calibrated, "sum", weights),
    )
    if fusion != "auto":
        return summed if fusion == "sum" else either
    free = [
        name
        for name, validation in validations.items()
        if len(validation.senses) > 1 and validation.labelled_for_all_senses
    ]
    summed_ap, either_ap = ([validations[n].average_precision(kind[n]) for n in free] for kind in (summed, either))
    gain = np.nansum(np.subtract(summed_ap, either_ap))
    needed = (-TOLERATED_LOSS if no_negatives else MIN_AP_GAIN) * len(free)
    return either | {name: summed[name] for name in free if gain > needed}


def _calibrate_voters(validations: Mapping[str, OutOfFoldScores]) -> dict[str, Concept]:
    voters: dict[str, dict[str, CalibratedClassifier]] = {name: {} for name in validations}
    for key in dict.fromkeys(key for validation in validations.values() for key in validation.voters):
        problems = {
            name: (validation.margins[:, [i]], validation.truths[:, i], validation.weights)
            for name, validation in validations.items()
            for i, own in enumerate(validation.voters)
            if own == key
        }
        # Classifiers differ in scale. Measured from the usual negative, the usual positive comes to 1 at the most.
        levels = {name: np.nanmean(margins[truth == 0]) for name, (margins, truth, _) in problems.items()}
        problems = {name: (margins - levels[name], t, w) for name, (margins, t, w) in problems.items()}
        margins, truth, _ = _pooled(problems)
        unit = max(np.nanmean(margins[truth == 1]), 2 * np.nanstd(margins[truth == 0]), 1e-9)
        problems = {name: (margins / unit - 0.5, t, w) for name, (margins, t, w) in problems.items()}
        for name, (slope, intercept) in _fit_platt(problems, slope=6.0).items():
            intercept -= slope * (levels[name] / unit + 0.5)
            voters[name][key] = replace(
                validations[name].voters[key], slope=float(slope / unit), intercept=float(intercept)
            )
    return {name: Concept(own) for name, own in voters.items()}


def _combine(
    validations: Mapping[str, OutOfFoldScores],
    concepts: Mapping[str, Concept],
    fusion: Literal["either", "sum"],
    method: str,
) -> dict[str, Concept]:
    """Weigh and calibrate all voters in one sum, or those of each sense apart."""
    media = {key: voter.medium for validation in validations.values() for key, voter in validation.voters.items()}
    senses = sorted({SENSES[medium] for medium in media.values()})
    voters = {name: dict(concept.voters) for name, concept in concepts.items()}
    calibration: dict[str, dict[str, tuple[float, float]]] = {name: {} for name in validations}
    for joined in [senses] if fusion == "sum" else [[sense] for sense in senses]:
        keys = np.array(sorted(key for key, medium in media.items() if SENSES[medium] in joined))
        problems = {
            name: _problem(validation, concepts[name], keys)
            for name, validation in validations.items()
            if set(keys) & set(validation.voters)
        }
        shares = _weigh(problems, method, np.array([SENSES[media[key]] for key in keys]))
        for name, own in shares.items():
            weights = dict(zip(keys, own.tolist(), strict=True))
            voters[name] = {key: replace(v, weight=weights.get(key, v.weight)) for key, v in voters[name].items()}
        for present in _subsets([media[key] for key in keys]):
            means = {
                name: (weighted_mean(logits, shares[name] * present)[:, None], truth, weights)
                for name, (logits, truth, weights) in problems.items()
                if shares[name] @ present
            }
            for name, curve in _fit_platt(means, slope=1.0).items():
                calibration[name].setdefault("+".join(keys[shares[name] * present > 0]), curve)
    return {name: Concept(voters[name], fusion=fusion, calibration=calibration[name]) for name in validations}


def _problem(validation: OutOfFoldScores, concept: Concept, keys: Array) -> Problem:
    """The log-odds of the voters `keys`, and a target that is 1 where any of theirs is."""
    logits = validation.logits(concept)
    truth = np.fmax.reduce(validation.truths[:, np.isin(list(validation.voters), keys)], axis=1)
    return np.column_stack([logits.get(key, np.full(len(truth), np.nan)) for key in keys]), truth, validation.weights


def _weigh(problems: Mapping[str, Problem], method: str, senses: Array) -> dict[str, Array]:
    """Each concept's share for each column of log-odds; none for a column that it lacks."""
    shared = stacking_weights(*_pooled(problems), prior=np.full(len(senses), 1 / len(senses)), l2=SHARED_WEIGHT_L2)
    shares = {}
    for name, (logits, truth, weights) in problems.items():
        has = ~np.isnan(logits).all(axis=0)
        shares[name] = has / has.sum()
        if method == "ascent":
            shares[name][has] = coordinate_ascent(logits[:, has], truth, weights)
        elif method == "auto":
            prior = (shared[has] + 1e-3) / (shared[has] + 1e-3).sum()
            shares[name][has] = _pruned(
                stacking_weights(logits[:, has], truth, weights, prior=prior, l2=CONCEPT_L2), senses[has]
            )
    return shares


def _pruned(shares: Array, senses: Array) -> Array:
    """Views that add little are not worth running, but each sense keeps one, for sources that lack the others."""
    kept = np.where(shares >= MIN_WEIGHT, shares, 0)
    for sense in set(senses):
        best = np.where(senses == sense, shares, -1).argmax()
        kept[best] = max(kept[best], MIN_WEIGHT)
    return kept / kept.sum()


def _subsets(media: Sequence[str]) -> Iterator[Array]:
    """Which columns are there, for each set of media that a source can have; the fullest first."""
    kinds = sorted(set(media))
    for size in range(len(kinds), 0, -1):
        yield from (np.isin(media, present) for present in combinations(kinds, size))


def _fit_platt(problems: Mapping[str, Problem], slope: float) -> dict[str, tuple[float, float]]:
    """Platt scaling: each concept's slope and intercept, from a prior for the slope."""
    if not problems:
        return {}
    soft = {
        name: (votes, smooth_labels(truth, weights, LABEL_SMOOTHING), weights)
        for name, (votes, truth, weights) in problems.items()
    }
    shared = fit_logistic(*_pooled(soft), prior=np.array([slope, 0]), l2=SHARED_CALIBRATION_L2)
    curves = {name: fit_logistic(*problem, prior=shared, l2=CONCEPT_L2) for name, problem in soft.items()}
    return {name: (float(curve[0]), float(curve[1])) for name, curve in curves.items()}


def _pooled(problems: Mapping[str, Problem]) -> Problem:
    votes, truth, weights = map(np.concatenate, zip(*problems.values(), strict=True))
    return votes, truth, weights
