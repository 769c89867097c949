"""Rebuilds models/general.model from its seen half, its heard half and the rule for motion."""

import dataclasses
import logging

from scipy.special import logit

from streamer.model.concept import Concept
from streamer.model.file import save_model
from streamer.model.model import Model
from streamer.model.motion import motion_model
from tools.data import ROOT
from tools.general import heard, seen
from tools.general.outdoors import for_outdoors


def assemble(sight: Model, hearing: Model) -> Model:
    motion = motion_model()
    concepts = {**sight.concepts, **hearing.concepts, **motion.concepts}
    for name in sight.concepts.keys() & hearing.concepts.keys():
        concepts[name] = _seen_or_heard(sight.concepts[name], hearing.concepts[name])
    views = {**sight.views, **hearing.views, **motion.views}
    model = Model("general", views, dict(sorted(concepts.items())), sight.cascade, hearing.music, terms="research")
    return for_outdoors(model)


def _seen_or_heard(sight: Concept, hearing: Concept) -> Concept:
    """A concept has one threshold, so sound's log-odds are shifted to pass it just where they passed their own."""
    shift = float(logit(sight.threshold) - logit(hearing.threshold))
    lines = {"+".join(sorted(hearing.voters)): (1.0, 0.0)} | dict.fromkeys(hearing.voters, (1.0, 0.0))
    shifted = {key: (slope, intercept + shift) for key, (slope, intercept) in {**lines, **hearing.calibration}.items()}
    return dataclasses.replace(
        sight,
        voters={**sight.voters, **hearing.voters},
        calibration={**sight.calibration, **shifted},
        music_discount=hearing.music_discount,
    )


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    save_model(assemble(seen.train(), heard.train()), ROOT / "models/general.model")
