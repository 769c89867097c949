"""Lowering sound's weight while music plays, for the concepts where that measures better."""

import functools
from dataclasses import replace

import numpy as np

from streamer.arrays import Array
from streamer.model.concept import CalibratedClassifier, Concept
from streamer.model.model import Model
from streamer.training.calibration import calibrate
from streamer.training.classifiers import Ridge
from streamer.training.examples import Examples
from streamer.training.folds import FOLDS, out_of_fold_margins
from streamer.training.fusion import OutOfFoldScores, fused
from streamer.training.negatives import background_labels, background_of
from streamer.views.catalog import VIEWS
from streamer.views.text import terms_of

DISCOUNTS = (0.5, 0.9)
MIN_AP_GAIN = 0.005
# Music is the evidence for these, or is easily taken for it.
NEVER_DISCOUNTED = frozenset({"music", "siren", "alarm", "cry", "crying"})


def detector_of(model: Model) -> Model | None:
    """A model of nothing but `model`'s music detector, if it has one."""
    if model.music is None:
        return None
    views = {view: model.views[view] for voter in model.music.voters.values() for view in voter.views}
    return Model("", views, {}, music=model.music, terms=model.terms)


@functools.cache
def shipped_detector() -> Model:
    """A music detector learnt from the background. That of `general` is for research only."""
    features = background_of(VIEWS["spectrogram"])
    assert features is not None
    truth = np.array([[not shown.isdisjoint(terms_of("music"))] for shown in background_labels()], float)
    margins = out_of_fold_margins(Ridge(), features, truth, np.arange(len(truth)) % FOLDS)
    [scorer] = Ridge().fit(features, truth)
    assert scorer is not None
    voter = CalibratedClassifier(("spectrogram",), "sound", scorer, *calibrate(margins[:, 0], truth[:, 0]))
    return Model("", {"spectrogram": VIEWS["spectrogram"]}, {}, music=Concept({"spectrogram": voter}))


def music_in(examples: Examples, detector: Model, prefix: str) -> Array | None:
    """The probability of music in each window. The names of the detector's views start with `prefix` in `examples`."""
    assert detector.music is not None
    if not all(prefix + view in examples.features for view in detector.views):
        return None
    logits = {}
    for name, voter in detector.music.voters.items():
        features = np.hstack([examples.features[prefix + view] for view in voter.views])
        present = ~np.isnan(features).any(axis=1)
        logits[name] = np.full(len(features), np.nan)
        logits[name][present] = voter.logits(features[present])
    return np.nan_to_num(fused(detector.music, logits))


def discount_music(name: str, concept: Concept, validation: OutOfFoldScores, music: Array | None) -> Concept:
    if (
        music is None
        or "heard" not in validation.senses
        or len(validation.senses) < 2
        or NEVER_DISCOUNTED & set(name.split("_"))
    ):
        return concept
    discounted = [replace(concept, music_discount=share) for share in DISCOUNTS]
    baseline, *precisions = (validation.average_precision(one, music) for one in [concept, *discounted])
    return discounted[np.argmax(precisions)] if max(precisions) > baseline + MIN_AP_GAIN else concept
