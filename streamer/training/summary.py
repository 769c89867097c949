"""What training found out about each concept. A model keeps it in `about`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from streamer.arrays import Array
from streamer.model.concept import Concept
from streamer.training.calibration import average_precision
from streamer.training.fusion import OutOfFoldScores
from streamer.training.labels import Row

ENOUGH_GROUPS = 5
GOOD_PRECISION = 0.8


def summarise(
    name: str, concept: Concept, validation: OutOfFoldScores, scores: Array, rows: Sequence[Row]
) -> dict[str, Any]:
    own = [row for row in rows if name in row.present and row.split != "test"]
    groups = len({row.group for row in own})
    counted = validation.roles == "labelled"
    if 0 not in validation.truth[counted]:
        counted = validation.roles != "pseudo_labelled"
    truth = np.where(counted, validation.truth, np.nan)
    precision = average_precision(scores, truth, validation.weights) if validation.held_out else np.nan
    if not validation.held_out:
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
