"""Putting a model's mistakes right, with none of the data that it was trained on.

Each classifier is kept, and gets the smallest correction that moves the marked windows to the right side. That
is a sum of narrow bumps, so it changes nothing that looks or sounds different from them.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls
from scipy.special import logit

from streamer.events.smoothing import RELEASE
from streamer.learn.cache import Described
from streamer.learn.labels import Row
from streamer.learn.negatives import background_of
from streamer.learn.reading import Reader
from streamer.learn.replay import replay, views_to_replay
from streamer.learn.spans import by_file, segments
from streamer.model.concept import SENSES, Concept, Voter
from streamer.model.model import Model
from streamer.model.scorers import Corrected, Rbf, Scorer
from streamer.model.scoring import Score
from streamer.model.selection import select
from streamer.parts import Array
from streamer.views.base import Runtime

log = logging.getLogger(__name__)

# Marked windows are moved this far past the threshold, in log-odds, and further each round if that was not enough.
CLEARANCES = (1.5, 3.0, 5.0, 8.0)
# A bump falls to 1/e at this share of the squared distance between two unrelated windows.
WIDTH = 0.25
SLACK = 0.01
MOST_POINTS = 600


@dataclass(frozen=True)
class _Watched(Scorer):
    """Notes the features that it is asked about, which include those of close-ups and of the cascade."""

    scorer: Scorer
    asked: list[Array] = field(default_factory=list)

    def margins(self, features: Array) -> Array:
        self.asked.extend(features)
        return self.scorer.margins(features)


@dataclass(frozen=True)
class _Marked:
    """A window that a row speaks of."""

    row: Row
    present: bool
    score: Score
    features: dict[str, list[Array]]
    sense: str | None
    """The sense that should find the concept, if it is present: the row's, or else the one that comes nearest."""


def correct(model: Model, rows: Sequence[Row], names: Sequence[str], reader: Reader) -> tuple[Model, dict[str, Any]]:
    """`model` with the concepts `names` adjusted to the rows, and a note on each."""
    files = [own for own in by_file(rows).values() if any(row.truth(name) is not None for row in own for name in names)]
    described = list(reader.read(files, views_to_replay(select([model], concepts=names)[0])))
    concepts, notes = dict(model.concepts), {}
    for name in names:
        [alone] = select([model], concepts=[name])
        concepts[name], mistakes, left = _correct(alone, name, list(zip(files, described, strict=True)), reader.runtime)
        for row in left:
            log.warning(
                "%s: %r is still wrong here; do other rows say the opposite of a scene like it?", row.where, name
            )
        notes[name] = {
            "examples": sum(row.truth(name) is not None for row in rows),
            "threshold": concepts[name].threshold,
            "advice": f"corrected {mistakes - len(left)} of {mistakes} mistakes" if mistakes else "was right already",
        }
    return replace(model, concepts=concepts), notes


def _correct(
    model: Model, name: str, files: Sequence[tuple[Sequence[Row], Described]], runtime: Runtime
) -> tuple[Concept, int, list[Row]]:
    """The corrected concept, how many spans were wrong, and those that still are."""
    concept = original = model.concepts[name]
    bounds: dict[str, dict[tuple[bytes, bool], tuple[Array, float]]] = {key: {} for key in original.voters}
    marked = list(_marked(model, name, concept, files, runtime))
    wrong = first_wrong = _wrong(marked, concept)
    for clearance in CLEARANCES:
        if not wrong:
            break
        for window in marked:
            for key, features, bound in _bounds(window, concept, clearance, id(window.row) in wrong):
                _, earlier = bounds[key].get((features.tobytes(), window.present), (None, bound))
                bounds[key][features.tobytes(), window.present] = (
                    features,
                    (max if window.present else min)(bound, earlier),
                )
        concept = replace(
            original, voters={key: _bent(voter, bounds[key], model) for key, voter in original.voters.items()}
        )
        marked = list(_marked(model, name, concept, files, runtime))
        wrong = _wrong(marked, concept)
    return concept, len(first_wrong), list(wrong.values())


def _marked(
    model: Model, name: str, concept: Concept, files: Sequence[tuple[Sequence[Row], Described]], runtime: Runtime
) -> Iterator[_Marked]:
    watchers = {key: _Watched(voter.scorer) for key, voter in concept.voters.items()}
    voters = {key: replace(voter, scorer=watchers[key]) for key, voter in concept.voters.items()}
    watched = replace(model, concepts={name: replace(concept, voters=voters)})
    for rows, described in files:
        said = {second: row for row, seconds in segments(rows, len(described.ends)) for second in seconds}
        for window, seconds in replay(watched, rows[0].path, described, runtime):
            features = {key: watcher.asked.copy() for key, watcher in watchers.items()}
            for watcher in watchers.values():
                watcher.asked.clear()
            score = window.scores[name]
            by_medium = score.by_medium()
            nearest = SENSES[max(by_medium, key=by_medium.__getitem__)] if by_medium else None
            for row in {id(said[second]): said[second] for second in seconds if second in said}.values():
                if (present := row.truth(name)) is not None:
                    yield _Marked(row, present, score, features, row.present.get(name) or nearest)


def _wrong(marked: Sequence[_Marked], concept: Concept) -> dict[int, Row]:
    """The spans in which the concept is absent and would be reported, or present and would not, by their ids."""
    peaks: dict[int, _Marked] = {}
    for window in marked:
        if id(window.row) not in peaks or window.score.probability > peaks[id(window.row)].score.probability:
            peaks[id(window.row)] = window
    return {
        key: peak.row
        for key, peak in peaks.items()
        if (
            peak.score.probability < concept.threshold
            if peak.present
            else peak.score.probability >= RELEASE * concept.threshold
        )
    }


def _bounds(window: _Marked, concept: Concept, clearance: float, wrong: bool) -> Iterator[tuple[str, Array, float]]:
    """For each voter's features, the log-odds that it must not exceed, or for a present concept fall below."""
    line = float(logit(min(concept.threshold, 0.99)))
    for key, voter in concept.voters.items():
        for features in window.features[key]:
            now = float(voter.logits(features[None])[0])
            if not window.present:
                yield key, features, line - clearance if wrong else max(now, line - clearance)
            elif wrong and SENSES[voter.medium] == window.sense:
                yield key, features, line + clearance
            else:
                yield key, features, min(now, line + CLEARANCES[0])


def _bent(voter: Voter, bounds: dict[tuple[bytes, bool], tuple[Array, float]], model: Model) -> Voter:
    """`voter` with the correction of least norm that keeps within `bounds`."""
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
    bumps = Rbf(scale, supports[heights > 0], (heights * signs)[heights > 0].astype(np.float32), 0.0)
    return replace(voter, scorer=Corrected(voter.scorer, bumps))


def _unrelated(voter: Voter, points: Array, model: Model) -> float:
    """The usual squared distance between two unrelated windows."""
    background = background_of(model.views[voter.views[0]]) if len(voter.views) == 1 else None
    if background is not None:
        return 2 * float(background.var(axis=0).sum())
    return float(np.square(points).sum(axis=1).mean()) or 1.0
