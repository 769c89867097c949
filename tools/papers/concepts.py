"""Liang, Jin, He, Yang, Xu and Li: each sound view, their fusion, fusion with pictures, and smoothing."""

from collections.abc import Mapping, Sequence

import numpy as np

from streamer.arrays import Array
from streamer.events.smoothing import Smoother
from streamer.model.concept import sigmoid
from streamer.model.windows import windows
from streamer.training.calibration import average_precision, calibrate
from streamer.training.classifiers import IntersectionSvm, NegativeBootstrap
from streamer.training.folds import assign_folds, out_of_fold_margins
from streamer.training.fusion_weights import coordinate_ascent
from streamer.training.labels import concepts_of, read_labels
from streamer.views.base import Encoder
from streamer.views.catalog import PAPER_VIEWS
from tools.data import DATA
from tools.papers.common import Seconds, descriptors_of, fitted, print_table, slices, stacked

CLASSIFIER = IntersectionSvm(bootstrap=NegativeBootstrap())
SOUND = ("audio_words", "audio_tfidf", "supervector")
VIEWS = (*SOUND, "sift")
FUSIONS = {"sound fused": SOUND, "all fused": VIEWS}
SMOOTHINGS = {"Off": (0, 0), "Merging gaps under 3 s": (0, 3), "Padding by 3 s and merging": (3, 3)}
STREAMS = 3


def window_features(encoder: Encoder, clips: Sequence[Seconds]) -> Array:
    """The features of every window of clips whose seconds are slices."""
    return stacked(encoder.window(clip[one.start : one.stop]) for clip in clips for one, _ in windows(len(clip)))


def window_owners(clips: Sequence[Seconds]) -> Array:
    return np.array([number for number, clip in enumerate(clips) for _ in windows(len(clip))])


class System:
    """The paper's classifiers, calibrated and weighed on held-out folds of their training windows."""

    def __init__(self, features: Mapping[str, Array], truth: Array, groups: Array) -> None:
        folds = assign_folds(truth, groups, 3)
        self._scorers = {name: CLASSIFIER.fit(rows, truth) for name, rows in features.items()}
        margins = {name: out_of_fold_margins(CLASSIFIER, rows, truth, folds) for name, rows in features.items()}
        self._terms = {name: _calibration(found, truth) for name, found in margins.items()}
        logits = {name: found * self._terms[name][0] + self._terms[name][1] for name, found in margins.items()}
        self.weights = {}
        for fusion, names in FUSIONS.items():
            votes = np.stack([logits[name] for name in names], axis=-1)
            self.weights[fusion] = np.array(
                [coordinate_ascent(votes[:, i], column) for i, column in enumerate(truth.T)]
            )
            self._terms[fusion] = _calibration((votes * self.weights[fusion]).sum(axis=-1), truth)

    def logits(self, features: Mapping[str, Array]) -> dict[str, Array]:
        """(windows, concepts) for each view and fusion."""
        logits = {}
        for name, (slopes, intercepts) in self._terms.items():
            if name in FUSIONS:
                margins = (np.stack([logits[view] for view in FUSIONS[name]], axis=-1) * self.weights[name]).sum(
                    axis=-1
                )
            else:
                margins = np.column_stack([scorer.margins(features[name]) for scorer in self._scorers[name]])
            logits[name] = margins * slopes + intercepts
        return logits


def _calibration(margins: Array, truth: Array) -> Array:
    return np.array([calibrate(*columns) for columns in zip(margins.T, truth.T, strict=True)]).T


def report() -> None:
    rows = read_labels(DATA / "ucf10/labels.csv")
    concepts = concepts_of(rows)
    truth = np.array([[row.truth(concept) for concept in concepts] for row in rows], float)
    groups, testing = np.array([row.group for row in rows]), np.array([row.split == "test" for row in rows])
    described = descriptors_of(rows, {name: PAPER_VIEWS[name] for name in VIEWS})
    encoders = {name: fitted(PAPER_VIEWS[name].encoder, described[name], ~testing) for name in VIEWS}
    clips = {name: [slices(encoders[name], seconds) for seconds in described[name]] for name in VIEWS}
    features = {name: window_features(encoders[name], clips[name]) for name in VIEWS}
    owners = window_owners(clips["sift"])
    train, test = ~testing[owners], testing[owners]

    system = System(
        {name: found[train] for name, found in features.items()}, truth[owners][train], groups[owners][train]
    )
    logits = system.logits({name: found[test] for name, found in features.items()})
    order = [*SOUND, "sound fused", "sift", "all fused"]
    table = [
        [average_precision(logits[name][:, i], truth[owners][test, i]) for name in order]
        + [system.weights["all fused"][i, : len(SOUND)].sum()]
        for i in range(len(concepts))
    ]
    lines = zip([*concepts, "**Mean**"], [*table, np.mean(table, axis=0)], strict=True)
    print_table(["Concept", *order, "Sound's weight"], [[concept, *cells] for concept, cells in lines])

    streams = []
    for seed in range(STREAMS):
        # The clips of one source video follow each other, so that an action lasts as it would in uncut video.
        shuffled = np.random.default_rng(seed).permutation(np.unique(groups[testing]))
        played = np.concatenate([np.flatnonzero(groups == group) for group in shuffled])
        stream = {name: [[second for clip in played for second in clips[name][clip]]] for name in VIEWS}
        scores = sigmoid(
            system.logits({name: window_features(encoders[name], stream[name]) for name in VIEWS})["all fused"]
        )
        present = truth[played].repeat([len(clips["sift"][clip]) for clip in played], axis=0)
        streams += zip(np.pad(scores, [(1, 1), (0, 0)], "edge").T, present.T == 1, strict=True)
    print(f"{STREAMS} streams of {len(present)} s\n")
    header = ["Smoothing", "Precision", "Recall", "F1", "Events", "False events", "True spans", "Spans broken up"]
    print_table(header, [[name, *judge(streams, *settings)] for name, settings in SMOOTHINGS.items()])


def judge(streams: Sequence[tuple[Array, Array]], pad: float, gap: float) -> list[float | int]:
    """Figures by the second, and counts of events, for pairs of one concept's scores and truth in each second."""
    hits = claimed = events = false = spans = broken = 0
    for scores, present in streams:
        smoother = Smoother(threshold=0.5, pad=pad, gap=gap)
        found = [smoother.push(second, second + 1, score, None) for second, score in enumerate(scores)]
        extents = {(int(event.start), int(event.end)) for event in filter(None, [smoother.finish(len(scores)), *found])}
        numbers = np.cumsum(np.diff(present, prepend=False) & present) * present
        touched = [number for start, end in extents for number in set(numbers[start:end]) - {0}]
        hits += sum(present[start:end].sum() for start, end in extents)
        claimed += sum(end - start for start, end in extents)
        events += len(extents)
        false += sum(not present[start:end].any() for start, end in extents)
        spans += int(numbers.max())
        broken += int((np.bincount(np.array(touched, int)) > 1).sum())
    true = sum(present.sum() for _, present in streams)
    return [hits / claimed, hits / true, 2 * hits / (claimed + true), events, false, spans, broken]
