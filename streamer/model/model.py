"""A model: the views that it looks through and the concepts that it knows."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from streamer.model.concept import Concept
from streamer.model.terms import Terms
from streamer.serialization import Serializable
from streamer.views.base import View


@dataclass(frozen=True)
class Cascade(Serializable, kind="cascade"):
    """A strong picture view that runs only where a cheap one says that the picture has changed."""

    cheap: str
    strong: str
    change: float
    """The cosine distance between cheap descriptors below which the last strong ones still stand."""


@dataclass(frozen=True, repr=False)
class Model(Serializable, kind="model"):
    name: str
    views: Mapping[str, View]
    concepts: Mapping[str, Concept]
    cascade: Cascade | None = None
    music: Concept | None = None
    """The detector behind each concept's `music_discount`."""
    about: Mapping[str, Any] = field(default_factory=dict)
    """Notes from training, as JSON data. Scoring does not read them."""
    terms: Terms = "permissive"
    """`research` if any part was learnt from data that is for non-commercial research only."""

    def __repr__(self) -> str:
        return f"<Model {self.name!r}: {textwrap.shorten(', '.join(self.concepts), 160, placeholder=' ...')}>"

    def __post_init__(self) -> None:
        concepts = [*self.concepts.values(), *([self.music] if self.music else [])]
        used = {view for concept in concepts for voter in concept.voters.values() for view in voter.views}
        used |= {self.cascade.cheap, self.cascade.strong} if self.cascade else set()
        if absent := used - self.views.keys():
            raise ValueError(f"the model has no view {min(absent)!r}")
