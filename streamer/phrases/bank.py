"""Calibrates a phrase against a fixed bank of others, so that one threshold serves it whatever else is asked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from streamer.arrays import Array
from streamer.names import slug
from streamer.networks.image_text import embed_texts
from streamer.networks.network import Runtime
from streamer.serialization import Serializable

SHARPNESS = 112.0  # the network's own factor from cosines to logits
SOFT = 40.0  # a lower one, with which the few best of the bank do not hide what else is in the picture
SAME_MEANING = 0.93  # a cosine between phrases
# A logistic regression on a phrase's cosine above the bank's soft maximum, and on its distance from the bank's mean:
# a long or rare phrase is further off, and more often matches in part. docs/phrases.md says how it was fitted.
PER_COSINE, PER_DISTANCE, INTERCEPT = 95.0, -5.4, 11.25
# A whole picture shows several things, so a smaller share of the bank will do. A crop shows one.
GENERAL_WORD_BONUS = 1.0
# With `competing`, a phrase loses this much for each cosine that it is behind the bank's best, and this much anyway.
PER_COSINE_BEHIND, COMPETING_PENALTY = 100.0, 0.5
ARTICLES = ("a_", "an_", "the_", "some_")
UNLIKELY = 1e-12


@dataclass(frozen=True)
class Bank(Serializable, kind="phrases.bank"):
    embeddings: Array
    general_words: Mapping[str, Array]
    """For a general word such as "animal", the rows of the phrases that imply it."""

    def implying(self, phrase: str) -> Array:
        """Bool, for each of its phrases. Also for "An animal" and "animals"."""
        word = slug(phrase)
        for article in ARTICLES:
            word = word.removeprefix(article)
        rows: Array | list[int] = self.general_words.get(word, self.general_words.get(word.removesuffix("s"), []))
        return np.isin(np.arange(len(self.embeddings)), rows)


@dataclass(frozen=True)
class Phrasebook(Serializable, kind="phrases.book"):
    """Some phrases, ready to be held against pictures."""

    bank: Bank
    embeddings: Array
    implied_by: Array
    """Bool (phrases, the bank's phrases)."""
    competing: bool = False
    """For hundreds of labels that nobody chose: of those that fit a picture about as well, only the best counts."""

    @classmethod
    def of(cls, phrases: Sequence[str], runtime: Runtime) -> Self:
        """Against the shipped bank."""
        from streamer.phrases.models import shipped_bank

        bank = shipped_bank()
        return cls(bank, embed_texts(phrases, runtime), np.array([bank.implying(phrase) for phrase in phrases]))

    def logits(self, pictures: Array, *, cropped: bool = False) -> Array:
        """(pictures, phrases): the log-odds that each of the pictures' embeddings shows each phrase."""
        bank, own, rivals, implied_by, offsets = self._prepared
        cosines = pictures @ bank
        best = cosines.max(axis=1, keepdims=True)
        soft_maximum = best + np.log(np.exp(SOFT * (cosines - best)) @ rivals) / SOFT
        alone = PER_COSINE * ((matches := pictures @ own) - soft_maximum) + offsets
        if self.competing:
            alone -= PER_COSINE_BEHIND * (best - matches).clip(0) + COMPETING_PENALTY
        weights = np.exp(SHARPNESS * (cosines - best))
        share = (weights @ implied_by / weights.sum(axis=1, keepdims=True)).clip(UNLIKELY, 1 - 1e-4)
        return np.maximum(alone, np.log(share / (1 - share)) + (0 if cropped else GENERAL_WORD_BONUS))

    @cached_property
    def _prepared(self) -> tuple[Array, ...]:
        bank, own = self.bank.embeddings.astype(np.float32), self.embeddings.astype(np.float32)
        offsets = INTERCEPT + PER_DISTANCE * np.linalg.norm(own - bank.mean(axis=0), axis=1)
        rivals = bank @ own.T < SAME_MEANING
        return bank.T, own.T, rivals.astype(np.float32), self.implied_by.T.astype(np.float32), offsets
