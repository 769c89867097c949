"""Co-training with captions: `captioned` names one concept in each photo, and its words and pixels settle the rest."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from streamer.arrays import Array
from streamer.training.codebooks import fit_encoder
from streamer.training.cotraining import UNLABELLED, CoTraining
from streamer.views.text import Terms, terms_of
from tools.general.examples import Examples
from tools.general.pictures import CONCEPTS

TAUGHT = ("beach", "dog", "football", "kids")
PICTURE_THRESHOLD, TEXT_THRESHOLD = 0.95, 0.98
PER_ROUND, ROUNDS = 40, 12


def cotrained_truth(examples: Examples) -> Array:
    """The examples' truth, with what co-training settles about the captioned photos filled in."""
    plain = np.flatnonzero(examples.kinds == "plain")
    stills = [examples.stills[origin] for origin in examples.origins[plain]]
    pool = np.array([still.data_set == "captioned" for still in stills])
    views = [examples.features["dino"][plain], _text_view([still.caption for still in stills])]
    truth = examples.truth.copy()
    for column in map(CONCEPTS.index, TAUGHT):
        labels = np.nan_to_num(truth[plain, column], nan=UNLABELLED).astype(int)
        used = pool | (labels != UNLABELLED)
        learners = [LogisticRegression(C=30, class_weight="balanced", max_iter=300) for _ in views]
        cotraining = CoTraining(learners, [PICTURE_THRESHOLD, TEXT_THRESHOLD], PER_ROUND, ROUNDS)
        for taught in cotraining.fit([view[used] for view in views], labels[used]).pseudo_labels_:
            shots = examples.origins == examples.origins[plain[used][taught.example]]
            if taught.label:  # a crop may leave out what the photo shows
                shots &= examples.whole
            truth[shots & np.isnan(truth[:, column]), column] = taught.label
    return truth


def _text_view(captions: list[str]) -> Array:
    terms = [np.array(terms_of(caption), str) for caption in captions]
    encoder = fit_encoder(Terms(size=600), terms)
    vectors = [encoder.vector(encoder.slice(one)) for one in terms]
    size = max(len(vector) for vector in vectors if vector is not None)
    return np.array([np.full(size, np.nan, np.float32) if vector is None else vector for vector in vectors])
