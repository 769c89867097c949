"""Liang, Jin, He, Yang, Xu and Li: classifiers that learn from what is seen, against what is heard.

No public set here has both kinds of label, so each example is a real photo paired with a real recording.
"""

from collections.abc import Sequence

import numpy as np

from streamer.arrays import Array
from streamer.training.calibration import average_precision
from streamer.training.folds import assign_folds
from streamer.training.fusion_weights import coordinate_ascent
from streamer.training.labels import Row, read_labels
from streamer.views.catalog import PAPER_VIEWS
from tools.data import DATA
from tools.papers.common import descriptors_of, fitted, print_table, slices, stacked
from tools.papers.concepts import CLASSIFIER

SOUNDS = {"car": {"car_horn", "engine_idling"}, "dog": {"dog_bark"}, "kids": {"children_playing"}}
OTHERS = 450
EXAMPLES = {"train": 600, "development": 300, "test": 600}
# How often a concept is seen in an example, how often one that is seen is heard too, and how often one that is not.
SEEN, HEARD_IF_SEEN, HEARD_UNSEEN = 0.15, 0.5, 0.08
DRAWS = 5
LABELS = (("seen", "seen"), ("heard", "heard"), ("heard", "seen"))


class Pool:
    """Photos or recordings as features, each with its concept's number (-1 for none) and its part of the split."""

    def __init__(self, rows: Sequence[Row], kinds: Array, view: str) -> None:
        others = np.random.default_rng(0).permutation(np.flatnonzero(kinds < 0))[:OTHERS]
        kept = np.concatenate([np.flatnonzero(kinds >= 0), others])
        rows, self.kinds = [rows[number] for number in kept], kinds[kept]
        folds = assign_folds(_one_hot(self.kinds), np.array([row.group for row in rows]), 4)
        self.parts = np.array(["train", "train", "development", "test"])[folds]
        clips = descriptors_of(rows, {view: PAPER_VIEWS[view]})[view]
        encoder = fitted(PAPER_VIEWS[view].encoder, clips, self.parts == "train")
        self.features = stacked(encoder.window(slices(encoder, seconds[:3])) for seconds in clips)

    def draw(self, kinds: Array, part: str, random: np.random.Generator) -> Array:
        return self.features[[random.choice(np.flatnonzero((self.kinds == k) & (self.parts == part))) for k in kinds]]


def _one_hot(kinds: Array) -> Array:
    return (kinds[:, None] == np.arange(len(SOUNDS))).astype(float)


def _kinds(rows: Sequence[Row], names: Sequence[set[str]]) -> Array:
    return np.array([next((i for i, own in enumerate(names) if own & row.present.keys()), -1) for row in rows])


def trial(photos: Pool, sounds: Pool, random: np.random.Generator) -> list[list[float]]:
    """Mean AP of sound, pictures and their fusion, for each pair of labels that the two can learn from."""
    features, truth = {}, {}
    for part, count in EXAMPLES.items():
        seen, stray = (
            random.choice([*range(len(SOUNDS)), -1], count, p=[share] * len(SOUNDS) + [1 - share * len(SOUNDS)])
            for share in (SEEN, HEARD_UNSEEN)
        )
        heard = np.where((seen >= 0) & (random.random(count) < HEARD_IF_SEEN), seen, stray)
        features[part] = sounds.draw(heard, part, random), photos.draw(seen, part, random)
        truth[part] = {"seen": _one_hot(seen), "heard": _one_hot(heard)}
    agreed = {part: np.where(both["seen"] == both["heard"], both["seen"], np.nan) for part, both in truth.items()}
    scorers = {
        (view, sense): CLASSIFIER.fit(features["train"][view], labels)
        for view in (0, 1)
        for sense, labels in truth["train"].items()
    }
    results = []
    for senses in LABELS:
        precisions = []
        for concept in range(len(SOUNDS)):
            development, test = (
                np.column_stack([scorers[own][concept].margins(features[part][own[0]]) for own in enumerate(senses)])
                for part in ("development", "test")
            )
            fused = test @ coordinate_ascent(development, agreed["development"][:, concept])
            precisions.append([average_precision(scores, agreed["test"][:, concept]) for scores in (*test.T, fused)])
        results.append(np.mean(precisions, axis=0))
    return results


def report() -> None:
    photos = [
        row
        for row in read_labels(DATA / "photos/labels.csv")
        if None not in map(row.truth, SOUNDS) or row.present.keys() & SOUNDS
    ]
    # ESC-50's engines would be wrong as negatives for `car`.
    sounds = [row for row in read_labels(DATA / "sounds/labels.csv") if "engine" not in row.present]
    pools = (
        Pool(photos, _kinds(photos, [{concept} for concept in SOUNDS]), "sift"),
        Pool(sounds, _kinds(sounds, list(SOUNDS.values())), "audio_words"),
    )
    means = np.mean([trial(*pools, np.random.default_rng(seed)) for seed in range(DRAWS)], axis=0)
    header = ["Sound learns from", "Pictures learn from", "Sound", "Pictures", "Fused"]
    print_table(header, [[*senses, *cells] for senses, cells in zip(LABELS, means, strict=True)])
