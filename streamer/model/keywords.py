"""A model that reports the words that the user names, when they are said or subtitled."""

from collections.abc import Iterable

import numpy as np

from streamer.errors import UsageError
from streamer.model.concept import CalibratedClassifier, Concept
from streamer.model.model import Model
from streamer.model.scorers import Linear
from streamer.model.windows import WINDOW
from streamer.names import RESERVED, slug
from streamer.views.keywords import Keywords

CERTAIN_LOG_ODDS = 6.0


def keywords_model(keywords: Iterable[str]) -> Model:
    """A model with a concept for each word or phrase. One that is a reserved name, such as "start", is `start_said`."""
    names = list(dict.fromkeys(map(slug, keywords)))
    if not names or "" in names:
        raise UsageError("each keyword needs a letter or a digit")
    concepts = {}
    for index, name in enumerate(names):
        # A keyword in any one of a window's seconds is enough.
        weights = np.eye(1, len(names), index, np.float32)[0] * 2 * WINDOW * CERTAIN_LOG_ODDS
        voter = CalibratedClassifier(("keywords",), "text", Linear(weights, -CERTAIN_LOG_ODDS))
        concepts[f"{name}_said" if name in RESERVED else name] = Concept({"keywords": voter})
    return Model("keywords", {"keywords": Keywords(keywords=tuple(names))}, concepts)
