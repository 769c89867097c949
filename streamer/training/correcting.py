"""Correcting a model's false positives and false negatives, with none of the data that it was trained on.

Each classifier is kept, and gets the smallest correction that moves the marked windows to the right side. That
is an RBF residual with a narrow kernel, so it changes nothing that looks or sounds different from them.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls
from scipy.special import logit

from streamer.arrays import Array
from streamer.events.smoothing import RELEASE
from streamer.model.concept import SENSES, CalibratedClassifier, Concept
from streamer.model.model import Model
from streamer.model.scorers import Corrected, Rbf, Scorer
from streamer.model.scoring import Score
from streamer.model.selection import select
from streamer.training.features import FileFeatures
from streamer.training.labels import Row
from streamer.training.negatives import background_of
from streamer.training.reading import Reader
from streamer.training.replay import replay, views_to_replay
from streamer.training.spans import by_file, segments

log = logging.getLogger(__name__)

# Marked windows are moved this far past the threshold, in log-odds, and further each round if that was not enough.
CLEARANCES = (2.0, 4.0, 7.0, 10.0)
# An RBF falls off from its centre, so it overshoots by a share of the error, to cover the same scene on another day.
OVERSHOOT = 0.3
# The RBF kernel falls to 1/e at this share of the squared distance between two unrelated windows.
WIDTH = 0.25
SLACK = 0.01
MOST_POINTS = 600

Files = Sequence[tuple[Sequence[Row], FileFeatures]]
# By features and by whether the concept is present: the features again, and the bound on a voter's log-odds there.
Bounds = dict[tuple[bytes, bool], tuple[Array, float]]


@dataclass(frozen=True)
class _Watched(Scorer):
    """Notes the features that it is asked about, which include those of subjects' crops and of the cascade."""

    scorer: Scorer
    asked: list[Array] = field(default_factory=list)

    def margins(self, features: Array) -> Array:
        self.asked.extend(features)
        return self.scorer.margins(features)

    def take(self) -> list[Array]:
        taken, self.asked[:] = self.asked.copy(), []
        return taken


class _Look(NamedTuple):
    """A window's score, and the features that each voter was asked about for it."""

    score: Score
    features: dict[str, list[Array]]


@dataclass(frozen=True)
class _Span:
    row: Row
    present: bool
    sense: str | None
    looks: Sequence[_Look]

    def wrong(self, concept: Concept, clearance: float = 0.0) -> bool:
        """Whether the span fails to be `clearance` beyond the threshold, on its right side."""
        peak = logit(max(look.score.probability for look in self.looks))
        if self.present:
            return bool(peak < logit(concept.threshold) + clearance)
        return bool(peak >= logit(RELEASE * concept.threshold) - clearance)

    def bounds(self, concept: Concept, clearance: float, wrong: bool) -> Iterator[tuple[str, Array, float]]:
        """For each voter's features, the log-odds not to exceed, or if the concept is present not to fall below."""
        line = float(logit(min(concept.threshold, 0.99)))
        # A span is seldom filled by its concept, so only the likelier half of a missed one is raised.
        middle = np.median([look.score.probability for look in self.looks])
        for score, asked in self.looks:
            raised = self._finders(concept, score) if wrong and score.probability >= middle else ()
            for key, features in ((voter, one) for voter in asked for one in asked[voter]):
                now = float(concept.voters[key].logits(features[None])[0])
                if self.present and key in raised:
                    yield key, features, line + clearance + OVERSHOOT * max(line - now, 0)
                elif self.present:
                    yield key, features, min(now, line + CLEARANCES[0])
                elif wrong:
                    yield key, features, line - clearance - OVERSHOOT * max(now - line, 0)
                else:
                    yield key, features, max(now, line - clearance)

    def _finders(self, concept: Concept, score: Score) -> list[str]:
        """The voters that should have found the concept: those of the row's sense, or of the one that came nearest."""
        senses = {key: SENSES[voter.medium] for key, voter in concept.voters.items()}
        nearest = max(score.votes, key=lambda key: score.votes[key][0], default="")
        return [key for key, sense in senses.items() if sense == (self.sense or senses.get(nearest))]


def correct(model: Model, rows: Sequence[Row], names: Sequence[str], reader: Reader) -> tuple[Model, dict[str, Any]]:
    """`model` with the concepts `names` adjusted to the rows, and a note on each."""
    files = [own for own in by_file(rows).values() if any(row.truth(name) is not None for row in own for name in names)]
    described = list(reader.read(files, views_to_replay(select([model], concepts=names)[0])))
    concepts, notes = dict(model.concepts), {}
    for name in names:
        [alone] = select([model], concepts=[name])
        concept, before, after = _correct(alone, name, list(zip(files, described, strict=True)))
        if after < before:
            concepts[name] = replace(concept, voters={**concepts[name].voters, **concept.voters})
        for where in sorted(after):
            log.warning("%s: %r is still wrong here; do other rows say the opposite of a scene like it?", where, name)
        notes[name] = {
            "examples": sum(row.truth(name) is not None for row in rows),
            "threshold": concepts[name].threshold,
            "advice": f"corrected {len(before - after)} of {len(before)} mistakes" if before else "was right already",
        }
    return replace(model, concepts=concepts), notes


def _correct(model: Model, name: str, files: Files) -> tuple[Concept, set[str], set[str]]:
    """The corrected concept, and the rows that it got wrong before and gets wrong now."""
    best = concept = original = model.concepts[name]
    bounds: dict[str, Bounds] = {key: {} for key in original.voters}
    spans = _marked(model, name, concept, files)
    before = after = _mistakes(spans, concept)
    for clearance in CLEARANCES:
        unsettled = [span.wrong(concept, CLEARANCES[0] * (span.row.where in before)) for span in spans]
        if not any(unsettled):
            break
        for span, wrong in zip(spans, unsettled, strict=True):
            for key, features, bound in span.bounds(concept, clearance, wrong):
                _, earlier = bounds[key].get(point := (features.tobytes(), span.present), (None, bound))
                bounds[key][point] = features, max(bound, earlier) if span.present else min(bound, earlier)
        voters = {key: _with_residual(voter, bounds[key], model) for key, voter in original.voters.items()}
        concept = replace(original, voters=voters)
        spans = _marked(model, name, concept, files)
        if (mistakes := _mistakes(spans, concept)) <= after:  # contradictory rows must not spoil what was right
            best, after = concept, mistakes
    return best, before, after


def _mistakes(spans: Sequence[_Span], concept: Concept) -> set[str]:
    return {span.row.where for span in spans if span.wrong(concept)}


def _marked(model: Model, name: str, concept: Concept, files: Files) -> list[_Span]:
    """Score the files with `concept`, and note what it saw where the rows speak of it."""
    watchers = {key: _Watched(voter.scorer) for key, voter in concept.voters.items()}
    voters = {key: replace(voter, scorer=watchers[key]) for key, voter in concept.voters.items()}
    watched = replace(model, concepts={name: replace(concept, voters=voters)})
    spans = []
    for rows, described in files:
        looks: list[_Look] = []
        for window, seconds in replay(watched, described):
            features = {key: watcher.take() for key, watcher in watchers.items()}
            looks += [_Look(window.scores[name], features)] * len(seconds)
        for row, marked in segments(rows, len(looks)):
            if (present := row.truth(name)) is not None:
                spans.append(_Span(row, present, row.present.get(name), [looks[second] for second in marked]))
    return spans


def _with_residual(voter: CalibratedClassifier, bounds: Bounds, model: Model) -> CalibratedClassifier:
    """`voter` plus the RBF residual of least norm that keeps within `bounds`."""
    if not bounds or voter.slope <= 0:
        return voter
    points, limits = map(np.array, zip(*bounds.values(), strict=True))
    signs = np.array([1.0 if present else -1.0 for _, present in bounds])
    shortfalls = signs * (limits - voter.logits(points)) / voter.slope
    if shortfalls.max() <= 1e-4:
        return voter
    kept = np.argsort(-shortfalls)[:MOST_POINTS]
    points, signs, shortfalls = points[kept], signs[kept], shortfalls[kept]
    scale = np.full(points.shape[1], (WIDTH * _unrelated(voter, points, model)) ** -0.5, np.float32)
    supports = (points * scale).astype(np.float32)
    kernel = Rbf(scale, supports, signs, 0.0).similarities(points) * np.outer(signs, signs)
    # The dual problem, to minimise a'Ka / 2 - a'shortfalls over a >= 0, as non-negative least squares.
    root = cholesky(kernel + SLACK * np.eye(len(kernel)))
    heights, _ = nnls(root, solve_triangular(root, shortfalls, trans="T"), maxiter=30 * len(root))
    residual = Rbf(scale, supports[heights > 0], (heights * signs)[heights > 0].astype(np.float32), 0.0)
    return replace(voter, scorer=Corrected(voter.scorer, residual))


def _unrelated(voter: CalibratedClassifier, points: Array, model: Model) -> float:
    """The usual squared distance between two unrelated windows."""
    background = background_of(model.views[voter.views[0]]) if len(voter.views) == 1 else None
    if background is not None:
        return 2 * float(background.var(axis=0).sum())
    return float(np.square(points).sum(axis=1).mean()) or 1.0
