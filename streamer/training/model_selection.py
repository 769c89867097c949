"""The views and classifiers that a TrainingConfig names, and the defaults where it names none."""

from collections.abc import Mapping

from streamer.config.training import TrainingConfig
from streamer.errors import UsageError, unknown
from streamer.names import slug
from streamer.phrases.whole import ImageText
from streamer.training.baselines import NaiveBayesEm, TransductiveSvm
from streamer.training.classifiers import Classifier, IntersectionSvm, Logistic, NegativeBootstrap, RbfSvm, Ridge
from streamer.training.cross_validation import Candidate
from streamer.views.base import View
from streamer.views.catalog import PAPER_VIEWS, VIEWS
from streamer.views.supervector import Supervector
from streamer.views.words import Words

USUAL_VIEWS = ("picture_strong", "spectrogram", "text")
# Motion words are learnt from the examples, and no background tells them what other video is like.
ROWS_FOR_MOTION = 30
PENALTIES = 1.0, 0.25
PAPER_GAMMA, PAPER_COST = 0.01, 1.0
# A kernel machine holds a number for every two windows.
MAX_KERNEL_WINDOWS = 10_000


def choose_views(config: TrainingConfig, labelled_rows: int) -> dict[str, View]:
    if isinstance(config.views, Mapping):
        return dict(config.views)
    catalog = (PAPER_VIEWS if config.paper else VIEWS) | {"image_text": ImageText()}
    for name in config.views:
        if slug(name) not in catalog:
            raise UsageError(unknown("view", name, catalog))
    usual = USUAL_VIEWS + (("motion_words",) if labelled_rows >= ROWS_FOR_MOTION else ())
    return {name: catalog[name] for name in map(slug, config.views or usual)}


def choose_candidates(config: TrainingConfig, views: Mapping[str, View], windows: int) -> dict[str, Candidate]:
    """The voters to try on that many windows."""
    kinds = {name: _kind(config, name, view, windows) for name, view in views.items()}
    if windows > MAX_KERNEL_WINDOWS and {"intersection", "rbf", "tsvm"} & set(kinds.values()):
        raise UsageError(f"an SVM takes at most {MAX_KERNEL_WINDOWS:,} windows, not {windows:,}; use 'linear'")
    if config.fusion == "early":
        first = next(iter(views))
        kind = kinds[first] if len(set(kinds.values())) == 1 else "rbf" if config.bootstrap else "linear"
        return {"early": Candidate(tuple(views), views[first].medium, _classifiers(config, kind))}
    return {name: Candidate((name,), view.medium, _classifiers(config, kinds[name])) for name, view in views.items()}


def _kind(config: TrainingConfig, name: str, view: View, windows: int) -> str:
    if config.classifier != "auto":
        return config.classifier
    if config.paper and name in ("gabor", "motion_words", "text"):
        return "rbf"
    if config.bootstrap or (config.paper and isinstance(view.encoder, Words | Supervector)):
        return "intersection"
    if windows > MAX_KERNEL_WINDOWS / 2:
        return "linear"
    if isinstance(view.encoder, Words) and not view.encoder.root:
        return "intersection"
    return "rbf" if isinstance(view.encoder, Supervector) else "linear"


def _classifiers(config: TrainingConfig, kind: str) -> list[Classifier]:
    if kind == "linear":
        return [Ridge(penalty) for penalty in PENALTIES]
    bootstrap = NegativeBootstrap() if config.bootstrap else None
    gamma, cost = (PAPER_GAMMA, PAPER_COST) if config.paper else (None, RbfSvm.cost)
    classifiers = {
        "logistic": Logistic(),
        "intersection": IntersectionSvm(cost=cost, bootstrap=bootstrap),
        "rbf": RbfSvm(gamma=gamma, cost=cost, bootstrap=bootstrap),
        "em": NaiveBayesEm(),
        "tsvm": TransductiveSvm(gamma=gamma, cost=cost),
    }
    return [classifiers[kind]]
