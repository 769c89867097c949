"""When training uses the image-text network, and a concept's name as a classifier on its embeddings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from streamer.arrays import Array
from streamer.config.training import TrainingConfig
from streamer.model.scorers import Linear, Scorer
from streamer.networks.image_text import embed_texts, is_ready
from streamer.networks.network import Runtime
from streamer.phrases.whole import ImageText
from streamer.training.classifiers import Classifier
from streamer.training.cross_validation import Candidate
from streamer.views.base import View

LONGEST_NAME = 60  # letters, so that any name fits the network's input


def phrases_for(concepts: Sequence[str], config: TrainingConfig) -> dict[str, str]:
    """Each concept's phrase: the one that was given, or else its name."""
    return {name: config.find.get(name, name.replace("_", " ")[:LONGEST_NAME]) for name in concepts}


def phrases_teach(config: TrainingConfig, offered: Mapping[str, View], runtime: Runtime) -> bool:
    """Whether phrases may label the unlabelled examples. Names alone are never a reason for a download."""
    if config.find:
        return True
    if config.cotraining != "cautious" or config.transductive:
        return False
    return any(isinstance(view, ImageText) for view in offered.values()) or (config.automatic and is_ready(runtime))


def by_phrase(note: dict[str, Any], phrase: str) -> dict[str, Any]:
    """The note on a concept that had no labels but its phrase's."""
    advice = "; ".join(filter(None, ["AP is against the phrase's labels", note["advice"]]))
    return note | {"phrase": phrase, "advice": advice}


@dataclass(frozen=True)
class ZeroShot(Classifier):
    """Each concept's text embedding. The labels only calibrate it, and set its weight against the other voters."""

    embeddings: Array

    def fit(self, features: Array, truth: Array, weights: Array | None = None) -> list[Scorer | None]:
        learnable = (truth == 1).any(axis=0) & (truth == 0).any(axis=0)
        return [Linear(text, 0.0) if both else None for text, both in zip(self.embeddings, learnable, strict=True)]


def with_names(
    candidates: Mapping[str, Candidate], views: Mapping[str, View], phrases: Sequence[str], runtime: Runtime
) -> dict[str, Candidate]:
    """Where the model runs the image-text network anyway, the concepts' phrases vote too."""
    for name, view in views.items():
        if isinstance(view, ImageText) and name in candidates:
            return {**candidates, "name": Candidate((name,), view.medium, [ZeroShot(embed_texts(phrases, runtime))])}
    return dict(candidates)
