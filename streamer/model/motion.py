"""The `motion` concept, which is a rule and needs no training."""

import numpy as np

from streamer.model.concept import CalibratedClassifier, Concept
from streamer.model.model import Model
from streamer.model.scorers import Linear
from streamer.views.activity import Activity

# The share of the picture that must move, on average over a window, for a score of one half.
LEAST_MOVEMENT = 0.004
STILL_LOG_ODDS = -6.0


def motion_model() -> Model:
    """A model of one view, `activity`, and one concept, `motion`: something in the picture moves."""
    weights = np.array([-STILL_LOG_ODDS / LEAST_MOVEMENT], np.float32)
    voter = CalibratedClassifier(("activity",), "motion", Linear(weights, STILL_LOG_ODDS))
    return Model("motion", {"activity": Activity()}, {"motion": Concept({"activity": voter})})
