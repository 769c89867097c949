"""Gupta, Kim, Grauman and Mooney: learning curves of co-training against every baseline."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from scipy.stats import ttest_rel
from sklearn.model_selection import StratifiedGroupKFold
from tqdm import tqdm

from streamer.arrays import Array
from streamer.training.baselines import NaiveBayesEm, TransductiveSvm
from streamer.training.classifiers import RbfSvm
from streamer.training.cotraining import UNLABELLED, CoTraining
from streamer.training.labels import Row, read_labels
from streamer.training.multiclass import Multiclass
from streamer.views.catalog import PAPER_VIEWS
from streamer.views.text import terms_of
from tools.data import DATA
from tools.papers.common import Seconds, descriptors_of, fitted, print_table, slices, stacked

FOLDS = 10
SHARES = (0.05, 0.1, 0.2, 0.5, 1.0)
SVM = RbfSvm(gamma=0.01, cost=1)
BASELINES = {"SVM": SVM, "EM": NaiveBayesEm(), "TSVM": TransductiveSvm(gamma=0.01, cost=1)}
COTRAINING = "Co-training"


@dataclass(frozen=True)
class Study:
    folder: str
    classes: tuple[str, ...]
    thresholds: Mapping[str, float]
    """For the visual view, and then for the other."""
    repeats: int


STUDIES = {
    "photos": Study("captioned", ("beach", "city"), {"gabor": 0.65, "text": 0.98}, repeats=10),
    # No public clips here have commentary, so their sound is the second view.
    "video": Study(
        "ucf10",
        ("archery", "balance_beam", "band_marching", "basketball_dunk"),
        {"motion_words": 0.6, "spectrogram": 0.9},
        repeats=3,
    ),
}


def predictions(study: Study, train: Sequence[Array], y: Array, test: Sequence[Array]) -> Iterator[tuple[str, Array]]:
    """Each method's name, and its classes for the test examples."""
    cotrained = CoTraining([Multiclass(SVM)] * 2, list(study.thresholds.values())).fit(train, y)
    yield COTRAINING, cotrained.predict(test)
    yield f"{COTRAINING}, tested on {next(iter(study.thresholds))}", cotrained.predict([test[0], None])
    for name, classifier in BASELINES.items():
        kept = y != UNLABELLED if classifier is SVM else slice(None)
        votes = [
            Multiclass(classifier).fit(learnt[kept], y[kept]).log_odds(asked)
            for learnt, asked in zip([*train, np.hstack(train)], [*test, np.hstack(test)], strict=True)
        ]
        votes.append(np.maximum(votes[0], votes[1]))
        for way, vote in zip([*study.thresholds, "early fusion", "late fusion"], votes, strict=True):
            yield f"{name}, {way}", vote.argmax(axis=1)


def measure(study: Study, repeats: int) -> dict[str, Array]:
    """Each method's accuracy, as (runs, shares). No test example reaches a codebook or the unlabelled pool."""
    rows = [row for row in read_labels(DATA / study.folder / "labels.csv") if row.present.keys() <= {*study.classes}]
    y = np.array([study.classes.index(*row.present) for row in rows])
    clips = _descriptors(rows, list(study.thresholds))
    groups, random = [row.group for row in rows], np.random.default_rng(0)
    splitters = [StratifiedGroupKFold(FOLDS, shuffle=True, random_state=seed) for seed in range(repeats)]
    accuracies = defaultdict(list)
    for train, test in tqdm([split for one in splitters for split in one.split(y, y, groups)], disable=None):
        views = []
        for name in study.thresholds:
            encoder = fitted(PAPER_VIEWS[name].encoder, clips[name], np.isin(range(len(y)), train))
            views.append(stacked(encoder.window(slices(encoder, seconds)) for seconds in clips[name]))
        orders = [random.permutation(train[y[train] == label]) for label in range(len(study.classes))]
        for share in SHARES:
            shown = np.concatenate([order[: max(round(share * len(order)), 1)] for order in orders])
            given = np.where(np.isin(train, shown), y[train], UNLABELLED)
            for method, found in predictions(study, [v[train] for v in views], given, [v[test] for v in views]):
                accuracies[method].append(np.mean(found == y[test]))
    return {method: np.reshape(found, (-1, len(SHARES))) for method, found in accuracies.items()}


def _descriptors(rows: Sequence[Row], names: Sequence[str]) -> dict[str, list[Seconds]]:
    clips = descriptors_of(rows, {name: PAPER_VIEWS[name] for name in names if name != "text"})
    return clips | {"text": [[np.array(terms_of(row.text), str)] for row in rows]}


def verdict(baseline: Array, cotraining: Array) -> str:
    """A mark where a two-tailed paired t-test at 95% finds a baseline worse (▼) or better (▲) than co-training."""
    difference = baseline - cotraining
    if not difference.any() or (np.ptp(difference) and ttest_rel(baseline, cotraining).pvalue >= 0.05):
        return ""
    return " ▲" if difference.mean() > 0 else " ▼"


def report(study: Study, repeats: int, picture: Path) -> None:
    results = measure(study, repeats)
    rows = [
        [method]
        + [
            f"{100 * own.mean():.1f}{verdict(own, ours)}"
            for own, ours in zip(runs.T, results[COTRAINING].T, strict=True)
        ]
        for method, runs in results.items()
    ]
    print_table(["Labelled", *(f"{share:.0%}" for share in SHARES)], rows)
    _plot(results, picture)


def _plot(results: Mapping[str, Array], picture: Path) -> None:
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    percentages = [round(100 * share) for share in SHARES]
    for axes, baseline in zip(figure.subplots(1, len(BASELINES), sharey=True), BASELINES, strict=True):
        axes.plot(percentages, 100 * results[COTRAINING].mean(axis=0), "ko-", label=COTRAINING)
        for method in (method for method in results if method.startswith(baseline)):
            axes.plot(percentages, 100 * results[method].mean(axis=0), ".--", label=method)
        axes.set(xscale="log", xlabel="Labelled examples, %", ylabel="Accuracy, %")
        axes.set_xticks(percentages, map(str, percentages))
        axes.minorticks_off()
        axes.label_outer()
        axes.legend(fontsize="small")
    picture.parent.mkdir(exist_ok=True)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "curves"}):  # small, and the same on every run
        figure.savefig(picture, metadata={"Date": None})
