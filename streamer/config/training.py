"""How to train, for the command line and Python alike. Imports neither NumPy nor scikit-learn."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from streamer.config.phrases import Phrases
from streamer.config.schema import Flag, Form, Schema, choice, names, setting
from streamer.errors import UsageError

Classifier = Annotated[str, choice("auto", "linear", "logistic", "intersection", "rbf", "em", "tsvm")]
Fusion = Annotated[str, choice("auto", "either", "sum", "confident", "early")]
Weights = Annotated[str, choice("auto", "ascent", "equal")]
CoTraining = Annotated[str, choice("cautious", "plain", "off")]
Views = Annotated[
    Any,
    Form("a list of names, or a dict of views", lambda given: given if isinstance(given, Mapping) else names(given)),
]


@dataclass(frozen=True, kw_only=True)
class TrainingConfig(Schema):
    """Each field is the `streamer train` option of the same name. `views` may also map names to View objects."""

    find: Phrases = setting({}, "Let a phrase label the unlabelled examples; repeatable.", "'[NAME=]PHRASE'")
    views: Views = setting((), "Such as picture,spectrogram; by default, chosen by the data.", "A,B")
    classifier: Classifier = setting("auto", "The classifier for each concept and view.")
    bootstrap: Flag = setting(False, "Train the SVMs by negative bootstrap (hard negative mining).")
    fusion: Fusion = setting("auto", "How the views are combined.")
    weights: Weights = setting("auto", "How the fusion weights are fitted.")
    cotraining: CoTraining = setting("cautious", "How unlabelled examples are pseudo-labelled.")
    paper: Flag = setting(False, "Give the views and classifiers their published settings.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.bootstrap and self.classifier not in ("auto", "intersection", "rbf"):
            raise UsageError("negative bootstrap needs an SVM: choose the classifier intersection or rbf")

    @property
    def automatic(self) -> bool:
        """Whether the views and the methods are left to `train`."""
        return not (self.views or self.paper or self.bootstrap) and self.classifier == self.fusion == "auto"

    @property
    def transductive(self) -> bool:
        """Whether the classifier takes the unlabelled examples itself."""
        return self.classifier in ("em", "tsvm")
