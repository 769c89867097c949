"""What training found out about each concept. A model keeps it in `about`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from streamer.learn.calibration import average_precision
from streamer.learn.fusion import Trial
from streamer.learn.labels import Row
from streamer.model.concept import Concept
from streamer.parts import Array

ENOUGH_GROUPS = 5
GOOD_PRECISION = 0.8


def summarise(name: str, concept: Concept, trial: Trial, scores: Array, rows: Sequence[Row]) -> dict[str, Any]:
    own = [row for row in rows if name in row.present and row.split != "test"]
    groups = len({row.group for row in own})
    counted = trial.roles == "labelled"
    if 0 not in trial.truth[counted]:
        counted = trial.roles != "guessed"
    truth = np.where(counted, trial.truth, np.nan)
    precision = average_precision(scores, truth, trial.weights) if trial.held_out else np.nan
    if not trial.held_out:
        advice = "untested: add examples from other recordings"
    elif precision < GOOD_PRECISION:
        advice = "unsure: needs more examples"
    else:
        advice = f"needs more examples: only {groups} recordings" if groups < ENOUGH_GROUPS else ""
    total = sum(voter.weight for voter in concept.voters.values())
    return {
        "examples": len(own),
        "ap": None if np.isnan(precision) else round(precision, 4),
        "threshold": concept.threshold,
        "fusion": concept.fusion,
        "weights": {key: round(voter.weight / total, 2) for key, voter in concept.voters.items()},
        "advice": advice,
    }
