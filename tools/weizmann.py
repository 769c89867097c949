"""Accuracy of the interest points alone on the Weizmann actions, leaving one person out.

The view's settings are chosen for each held-out person by leaving out each of the other eight in turn.
"""

from collections import Counter
from itertools import product

import numpy as np

from streamer.training.classifiers import IntersectionSvm
from streamer.training.codebooks import fit_encoder
from streamer.training.features import extract_features
from streamer.training.folds import out_of_fold_margins
from streamer.training.labels import concepts_of, read_labels
from streamer.views.corners import Corners
from streamer.views.words import Words
from tools.data import DATA

WORDS = Words(size=200)
CANDIDATES = {
    f"threshold={threshold} flow={flow} mirror={mirror}": Corners(threshold=threshold, flow=flow, mirror=mirror)
    for threshold, flow, mirror in product((0.01, 1.0, 30.0), (False, True), (False, True))
} | {"select_scale=True": Corners(select_scale=True)}


def main() -> None:
    rows = read_labels(DATA / "weizmann/labels.csv")
    truth = np.array([[row.truth(concept) for concept in concepts_of(rows)] for row in rows], float)
    people = np.unique([row.group for row in rows], return_inverse=True)[1]
    clips = list(extract_features([row.path for row in rows], CANDIDATES))

    inner, outer = np.zeros((2, len(CANDIDATES), people.max() + 1))
    for number, name in enumerate(CANDIDATES):
        points = [np.concatenate([one for one in clip.descriptors[name] if one is not None]) for clip in clips]
        for person in np.unique(people):
            others = people != person
            words = fit_encoder(WORDS, [points[clip] for clip in np.flatnonzero(others)])
            features = np.array([words.vector(words.slice(one)) for one in points])
            inner[number, person] = accuracy(features[others], truth[others], people[others])
            outer[number, person] = accuracy(features, truth, np.where(others, -1, 0))
        print(f"{name:42} {outer[number].mean():.1%}", flush=True)

    chosen = inner.argmax(axis=0)
    print("chosen:", dict(Counter(list(CANDIDATES)[number] for number in chosen)))
    print(f"accuracy with the choice made inside each fold: {outer[chosen, np.arange(len(chosen))].mean():.1%}")


def accuracy(features: np.ndarray, truth: np.ndarray, folds: np.ndarray) -> float:
    margins = out_of_fold_margins(IntersectionSvm(), features, truth, folds)
    return float((margins.argmax(axis=1) == truth.argmax(axis=1))[folds >= 0].mean())


if __name__ == "__main__":
    main()
