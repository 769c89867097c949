"""How to train, for the command line and Python alike. Imports neither NumPy nor scikit-learn."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from streamer.errors import UsageError, unknown
from streamer.schema import Flag, Form, Schema, names, setting

CHOICES = {
    "classifier": ("auto", "linear", "logistic", "intersection", "rbf", "em", "tsvm"),
    "fusion": ("auto", "either", "sum", "confident", "early"),
    "weights": ("auto", "ascent", "equal"),
    "cotraining": ("cautious", "plain", "off"),
}
_METAVARS = {name: "|".join(choices) for name, choices in CHOICES.items()}
Choice = Annotated[str, Form("the name of a method")]
Views = Annotated[
    Any,
    Form("a list of names, or a dict of views", lambda given: given if isinstance(given, Mapping) else names(given)),
]


@dataclass(frozen=True, kw_only=True)
class TrainingConfig(Schema):
    """Each field is the `streamer train` option of the same name. `views` may also map names to View objects."""

    views: Views = setting((), "Such as picture,spectrogram; by default, chosen by the data.", "A,B")
    classifier: Choice = setting("auto", "The classifier for each concept and view.", _METAVARS["classifier"])
    bootstrap: Flag = setting(False, "Train the SVMs by negative bootstrap (hard negative mining).")
    fusion: Choice = setting("auto", "How the views are combined.", _METAVARS["fusion"])
    weights: Choice = setting("auto", "How the fusion weights are fitted.", _METAVARS["weights"])
    cotraining: Choice = setting("cautious", "How unlabelled examples are pseudo-labelled.", _METAVARS["cotraining"])
    paper: Flag = setting(False, "Give the views and classifiers their published settings.")

    def __post_init__(self) -> None:
        super().__post_init__()
        for option, choices in CHOICES.items():
            if getattr(self, option) not in choices:
                raise UsageError(unknown(option, getattr(self, option), choices))
        if self.bootstrap and self.classifier not in ("auto", "intersection", "rbf"):
            raise UsageError("negative bootstrap needs an SVM: choose the classifier intersection or rbf")

    @property
    def transductive(self) -> bool:
        """Whether the classifier takes the unlabelled examples itself."""
        return self.classifier in ("em", "tsvm")
