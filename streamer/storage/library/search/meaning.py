"""What a query's text and example picture mean to the image-text network."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from streamer.arrays import Array
from streamer.networks.network import Runtime

if TYPE_CHECKING:
    from streamer.media.picture import Picture

# One pair in a thousand of frames from different web videos is as alike as this. The slope is from a logistic
# regression for whether two frames are of one video.
EVEN_COSINE, PER_COSINE = 0.84, 29.0


@dataclass(frozen=True)
class Meaning:
    vector: Array
    """Pictures rank about as their products with it do."""
    logits: Callable[[Array], Array]
    """The log-odds that each of some embeddings is what was asked for."""

    def __and__(self, other: "Meaning") -> "Meaning":
        # Cosines between pictures spread about four times as widely as those between a picture and a text.
        return Meaning(self.vector + other.vector / 4, lambda rows: (self.logits(rows) + other.logits(rows)) / 2)


class Interpreter:
    """Loads each half of the network when it is first needed, and keeps it. Its methods raise ModelError."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def of_text(self, text: str) -> Meaning:
        from streamer.phrases.bank import Phrasebook
        from streamer.phrases.models import shipped_bank

        vector, bank = self._embed_text(text), shipped_bank()
        book = Phrasebook(bank, vector[None], bank.implying(text)[None])
        # What all texts share only says how much a picture is like any text, which calibration takes out again.
        return Meaning(vector - bank.embeddings.mean(axis=0, dtype=np.float32), lambda rows: book.logits(rows)[:, 0])

    def of_picture(self, picture: "Picture") -> Meaning:
        from streamer.phrases.whole import ImageText

        vector = ImageText().embedder(self._runtime)(picture)
        return Meaning(vector, lambda rows: PER_COSINE * (rows @ vector - EVEN_COSINE))

    @functools.cached_property
    def _embed_text(self) -> Callable[[str], Array]:
        from streamer.networks.image_text import text_embedder

        return text_embedder(self._runtime)
