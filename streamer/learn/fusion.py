"""From held-out margins to concepts: calibration, each view's weight, the kind of fusion and the threshold.

Every number is fitted to all concepts together first, and then to each, as far as its own examples justify.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np

from streamer.learn.ascent import ascend, stack, weighted_mean
from streamer.learn.calibration import average_precision, fit_log_odds, soften
from streamer.model.concept import SENSES, Concept, Voter
from streamer.parts import Array

# How firmly a concept's own numbers are held to those of all concepts.
FIRMNESS = 5.0
SHARED_WEIGHT_FIRMNESS = 0.3
SHARED_CURVE_FIRMNESS = 0.02
DOUBT = 0.3
LEAST_WEIGHT = 0.05
# The gain in held-out average precision for which a default is given up.
CLEAR_GAIN, WARY_LOSS = 0.002, 0.05

# One concept's (examples, columns) votes, the truth, and the examples' weights.
Problem = tuple[Array, Array, Array]


@dataclass(frozen=True)
class Trial:
    """One concept's voters, and the margins that they gave to examples that they had not learnt from."""

    voters: Mapping[str, Voter]
    margins: Array
    """(examples, voters); NaN where a view is missing."""
    truths: Array
    """(examples, voters): what each voter should have said."""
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

    def precision(self, concept: Concept, music: Array | None = None) -> float:
        """The average precision, without the examples whose labels are training's own guesses."""
        truth = np.where(self.roles == "guessed", np.nan, self.truth)
        return average_precision(self.scores(concept, music), truth, self.weights)

    def columns(self, sense: str) -> list[int]:
        return [i for i, voter in enumerate(self.voters.values()) if SENSES[voter.medium] == sense]

    @property
    def senses(self) -> list[str]:
        return sorted({SENSES[voter.medium] for voter in self.voters.values()})

    @property
    def shown_to_all_senses(self) -> bool:
        """Whether most examples of the concept taught every sense. If not, one sense must be enough to find it."""
        taught = (self.truths == 1) & ~np.isnan(self.margins)
        everywhere = np.all([taught[:, self.columns(sense)].any(axis=1) for sense in self.senses], axis=0)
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
    trials: Mapping[str, Trial], *, fusion: str = "auto", weights: str = "auto", wary: bool = False
) -> dict[str, Concept]:
    """A concept for each trial. `fusion` is auto, either, sum or confident; `weights` is auto, ascent or equal.

    Auto takes `either` unless `sum` measures better. If `wary`, it is the other way round: with no negatives from the
    user's own video, a sense may have learnt the room and not the concept, so none can be trusted alone.
    """
    calibrated = _calibrate_voters(trials)
    if fusion == "confident":
        return {name: replace(concept, fusion="confident") for name, concept in calibrated.items()}
    either, summed = _combine(trials, calibrated, "either", weights), _combine(trials, calibrated, "sum", weights)
    if fusion != "auto":
        return summed if fusion == "sum" else either
    free = [name for name, trial in trials.items() if len(trial.senses) > 1 and trial.shown_to_all_senses]
    gain = np.nansum([trials[name].precision(summed[name]) - trials[name].precision(either[name]) for name in free])
    return either | {name: summed[name] for name in free if gain > (-WARY_LOSS if wary else CLEAR_GAIN) * len(free)}


def _calibrate_voters(trials: Mapping[str, Trial]) -> dict[str, Concept]:
    voters: dict[str, dict[str, Voter]] = {name: {} for name in trials}
    for key in dict.fromkeys(key for trial in trials.values() for key in trial.voters):
        problems = {
            name: (trial.margins[:, [i]], trial.truths[:, i], trial.weights)
            for name, trial in trials.items()
            for i, own in enumerate(trial.voters)
            if own == key
        }
        # Classifiers differ in scale. Measured from the usual negative, the usual positive comes to 1 at the most.
        levels = {name: np.nanmean(margins[truth == 0]) for name, (margins, truth, _) in problems.items()}
        problems = {name: (margins - levels[name], t, w) for name, (margins, t, w) in problems.items()}
        margins, truth, _ = _pooled(problems)
        unit = max(np.nanmean(margins[truth == 1]), 2 * np.nanstd(margins[truth == 0]), 1e-9)
        problems = {name: (margins / unit - 0.5, t, w) for name, (margins, t, w) in problems.items()}
        for name, (slope, intercept) in _fit_curves(problems, slope=6.0).items():
            intercept -= slope * (levels[name] / unit + 0.5)
            voters[name][key] = replace(trials[name].voters[key], slope=float(slope / unit), intercept=float(intercept))
    return {name: Concept(own) for name, own in voters.items()}


def _combine(
    trials: Mapping[str, Trial], concepts: Mapping[str, Concept], fusion: Literal["either", "sum"], method: str
) -> dict[str, Concept]:
    """Weigh and calibrate all voters in one sum, or those of each sense apart."""
    media = {key: voter.medium for trial in trials.values() for key, voter in trial.voters.items()}
    senses = sorted({SENSES[medium] for medium in media.values()})
    voters = {name: dict(concept.voters) for name, concept in concepts.items()}
    calibration: dict[str, dict[str, tuple[float, float]]] = {name: {} for name in trials}
    for joined in [senses] if fusion == "sum" else [[sense] for sense in senses]:
        keys = np.array(sorted(key for key, medium in media.items() if SENSES[medium] in joined))
        problems = {
            name: _problem(trial, concepts[name], keys)
            for name, trial in trials.items()
            if set(keys) & set(trial.voters)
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
            for name, curve in _fit_curves(means, slope=1.0).items():
                calibration[name].setdefault("+".join(keys[shares[name] * present > 0]), curve)
    return {name: Concept(voters[name], fusion=fusion, calibration=calibration[name]) for name in trials}


def _problem(trial: Trial, concept: Concept, keys: Array) -> Problem:
    """The log-odds of the voters `keys`, and what at least one of them should have said."""
    logits = trial.logits(concept)
    truth = np.fmax.reduce(trial.truths[:, np.isin(list(trial.voters), keys)], axis=1)
    return np.column_stack([logits.get(key, np.full(len(truth), np.nan)) for key in keys]), truth, trial.weights


def _weigh(problems: Mapping[str, Problem], method: str, senses: Array) -> dict[str, Array]:
    """Each concept's share for each column of log-odds; none for a column that it lacks."""
    shared = stack(*_pooled(problems), prior=np.full(len(senses), 1 / len(senses)), firmness=SHARED_WEIGHT_FIRMNESS)
    shares = {}
    for name, (logits, truth, weights) in problems.items():
        has = ~np.isnan(logits).all(axis=0)
        shares[name] = has / has.sum()
        if method == "ascent":
            shares[name][has] = ascend(logits[:, has], truth, weights)
        elif method == "auto":
            prior = (shared[has] + 1e-3) / (shared[has] + 1e-3).sum()
            shares[name][has] = _pruned(
                stack(logits[:, has], truth, weights, prior=prior, firmness=FIRMNESS), senses[has]
            )
    return shares


def _pruned(shares: Array, senses: Array) -> Array:
    """Views that add little are not worth running, but each sense keeps one, for sources that lack the others."""
    kept = np.where(shares >= LEAST_WEIGHT, shares, 0)
    for sense in set(senses):
        best = np.where(senses == sense, shares, -1).argmax()
        kept[best] = max(kept[best], LEAST_WEIGHT)
    return kept / kept.sum()


def _subsets(media: Sequence[str]) -> Iterator[Array]:
    """Which columns are there, for each set of media that a source can have; the fullest first."""
    kinds = sorted(set(media))
    for size in range(len(kinds), 0, -1):
        yield from (np.isin(media, present) for present in combinations(kinds, size))


def _fit_curves(problems: Mapping[str, Problem], slope: float) -> dict[str, tuple[float, float]]:
    """Each concept's slope and intercept, from a first guess at the slope."""
    if not problems:
        return {}
    soft = {name: (votes, soften(truth, weights, DOUBT), weights) for name, (votes, truth, weights) in problems.items()}
    shared = fit_log_odds(*_pooled(soft), prior=np.array([slope, 0]), firmness=SHARED_CURVE_FIRMNESS)
    curves = {name: fit_log_odds(*problem, prior=shared, firmness=FIRMNESS) for name, problem in soft.items()}
    return {name: (float(curve[0]), float(curve[1])) for name, curve in curves.items()}


def _pooled(problems: Mapping[str, Problem]) -> Problem:
    votes, truth, weights = map(np.concatenate, zip(*problems.values(), strict=True))
    return votes, truth, weights
