"""The choices that `train` offers, and what it picks where the user makes none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from streamer.errors import UsageError, unknown
from streamer.learn.baselines import NaiveBayesEm, TransductiveSvm
from streamer.learn.classifiers import Bootstrap, Classifier, IntersectionSvm, Logistic, RbfSvm, Ridge
from streamer.learn.voters import Candidate
from streamer.names import slug
from streamer.schema import names
from streamer.views.base import View
from streamer.views.catalog import PAPER_VIEWS, VIEWS
from streamer.views.supervector import Supervector
from streamer.views.words import Words

CHOICES = {
    "classifier": ("auto", "linear", "logistic", "intersection", "rbf", "em", "tsvm"),
    "fusion": ("auto", "either", "sum", "confident", "early"),
    "weights": ("auto", "ascent", "equal"),
    "cotraining": ("cautious", "plain", "off"),
}
USUAL_VIEWS = ("picture_strong", "spectrogram", "text")
# Motion words are learnt from the examples, and no background tells them what other video is like.
ROWS_FOR_MOTION = 30
PENALTIES = 1.0, 0.25
PAPER_GAMMA, PAPER_COST = 0.01, 1.0
# A kernel machine holds a number for every two windows.
MOST_KERNEL_WINDOWS = 10_000


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Each field is the `streamer train` option of the same name. `views` may also map names to View objects."""

    views: str | Sequence[str] | Mapping[str, View] = ()
    classifier: str = "auto"
    bootstrap: bool = False
    fusion: str = "auto"
    weights: str = "auto"
    cotraining: str = "cautious"
    paper: bool = False

    def __post_init__(self) -> None:
        for option, choices in CHOICES.items():
            if getattr(self, option) not in choices:
                raise UsageError(unknown(option, getattr(self, option), choices))
        if self.bootstrap and self.classifier not in ("auto", "intersection", "rbf"):
            raise UsageError("negative bootstrap needs an SVM: choose the classifier intersection or rbf")
        self.views_for(0)

    @property
    def transductive(self) -> bool:
        """Whether the classifier takes the unlabelled examples itself."""
        return self.classifier in ("em", "tsvm")

    def views_for(self, labelled_rows: int) -> dict[str, View]:
        if isinstance(self.views, Mapping):
            return dict(self.views)
        catalog = PAPER_VIEWS if self.paper else VIEWS
        for name in (chosen := names(self.views)):
            if slug(name) not in catalog:
                raise UsageError(unknown("view", name, catalog))
        usual = USUAL_VIEWS + (("motion_words",) if labelled_rows >= ROWS_FOR_MOTION else ())
        return {name: catalog[name] for name in map(slug, chosen or usual)}

    def candidates(self, views: Mapping[str, View], windows: int) -> dict[str, Candidate]:
        """The voters to try on that many windows."""
        kinds = {name: self._kind(name, view, windows) for name, view in views.items()}
        if windows > MOST_KERNEL_WINDOWS and {"intersection", "rbf", "tsvm"} & set(kinds.values()):
            raise UsageError(f"an SVM takes at most {MOST_KERNEL_WINDOWS:,} windows, not {windows:,}; use 'linear'")
        if self.fusion == "early":
            first = next(iter(views))
            kind = kinds[first] if len(set(kinds.values())) == 1 else "rbf" if self.bootstrap else "linear"
            return {"early": Candidate(tuple(views), views[first].medium, self._classifiers(kind))}
        return {name: Candidate((name,), view.medium, self._classifiers(kinds[name])) for name, view in views.items()}

    def _kind(self, name: str, view: View, windows: int) -> str:
        if self.classifier != "auto":
            return self.classifier
        if self.paper and name in ("gabor", "motion_words", "text"):
            return "rbf"
        if self.bootstrap or (self.paper and isinstance(view.encoder, Words | Supervector)):
            return "intersection"
        if windows > MOST_KERNEL_WINDOWS / 2:
            return "linear"
        if isinstance(view.encoder, Words) and not view.encoder.root:
            return "intersection"
        return "rbf" if isinstance(view.encoder, Supervector) else "linear"

    def _classifiers(self, kind: str) -> list[Classifier]:
        if kind == "linear":
            return [Ridge(penalty) for penalty in PENALTIES]
        bootstrap = Bootstrap() if self.bootstrap else None
        gamma, cost = (PAPER_GAMMA, PAPER_COST) if self.paper else (None, RbfSvm.cost)
        classifiers = {
            "logistic": Logistic(),
            "intersection": IntersectionSvm(cost=cost, bootstrap=bootstrap),
            "rbf": RbfSvm(gamma=gamma, cost=cost, bootstrap=bootstrap),
            "em": NaiveBayesEm(),
            "tsvm": TransductiveSvm(gamma=gamma, cost=cost),
        }
        return [classifiers[kind]]
