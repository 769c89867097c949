"""Uncertainty sampling: finds the moments that the model was least sure of, where a label teaches it most."""

import heapq
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

Moment = dict[str, Any]
"""An event or a near miss, as the pages take it."""

# A curve holds a byte per second: the score in this many steps, or UNSCORED.
STEPS = 250
UNSCORED = 255
MOST = 50
# A score of this share of the threshold is a near miss.
NEAR = 0.4


def most_uncertain(
    events: Iterable[Moment], curves: Mapping[str, bytearray], origin: int, thresholds: Mapping[str, float]
) -> list[Moment]:
    """The events that barely passed their threshold and the windows that barely missed it, the closest first."""

    def distance(moment: Moment) -> float:
        return abs(_log_odds(moment["score"]) - _log_odds(thresholds.get(moment["concept"], 0.5)))

    moments = list(events)
    unreported = {name: np.array(curve, np.uint8) for name, curve in curves.items() if name in thresholds}
    for event in moments:
        if event["concept"] in unreported:
            first, last = (max(round(edge) - origin, 0) for edge in (event["start"], event["end"]))
            unreported[event["concept"]][first:last] = UNSCORED
    for name, curve in unreported.items():
        moments += _near_misses(name, np.where(curve == UNSCORED, 0, curve / STEPS), origin, thresholds[name])
    return heapq.nsmallest(MOST, moments, key=distance)


def _near_misses(concept: str, scores: np.ndarray, origin: int, threshold: float) -> Iterator[Moment]:
    """The best window of each of the highest stretches that came near the threshold."""
    edges = np.flatnonzero(np.diff(scores >= NEAR * threshold, prepend=False, append=False))
    starts, ends = edges[::2], edges[1::2]
    for run in np.argsort(-np.maximum.reduceat(scores, starts), kind="stable")[:MOST]:
        best = int(starts[run] + scores[starts[run] : ends[run]].argmax())
        start, end = origin + max(best - 1, 0), origin + min(best + 2, len(scores))
        yield {
            "concept": concept,
            "start": start,
            "end": end,
            "detected": [start, end],
            "peak": origin + best + 0.5,
            "score": float(scores[best]),
            "missed": True,
        }


def _log_odds(probability: float) -> float:
    probability = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(probability / (1 - probability))
