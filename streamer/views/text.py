"""The text view: the stems of what is said, subtitled or captioned."""

import re
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from streamer.arrays import Array
from streamer.errors import ModelError
from streamer.media.second import Second
from streamer.names import slug
from streamer.views.base import Encoder, View

STOP_WORDS = frozenset(
    """a about above after again against all also am an and any are aren as at be because been before being below
    between both but by could couldn d did didn do does doesn doing don during each few for from further had hadn has
    hasn have haven having he her here hers herself him himself his how i if in into is isn it its itself just ll m me
    more most my myself no nor not now of off on once only or other our ours ourselves own re s same she should shouldn
    so some such t than that the their theirs them themselves then there these they this those through to too until ve
    very was wasn we were weren what when where which while who whom why will with would wouldn you your yours yourself
    yourselves""".split()  # noqa: SIM905
)
# Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces, and Hangul joins its particles to the word.
UNSPACED = re.compile("([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+)")
LONGEST_WORD = 40


def words_of(text: str) -> list[str]:
    """Lower-case words. A run of a script that has no spaces is one word."""
    return UNSPACED.sub(r"_\1_", slug(text)).replace("_", " ").split()


@lru_cache(maxsize=1 << 14)
def stem(word: str) -> str:
    """The Porter stem of a word in plain Latin letters; any other word as it is."""
    from snowballstemmer import stemmer  # loads every language

    return stemmer("porter").stemWord(word) if word.isascii() and len(word) > 2 else word


def terms_of(text: str) -> list[str]:
    """What the text view counts: stems without stop words, and pairs of characters where words are not spaced."""
    terms = []
    for word in words_of(text):
        if UNSPACED.match(word):
            terms += [*word, *map("".join, pairwise(word))]
        elif word not in STOP_WORDS:
            terms.append(stem(word[:LONGEST_WORD]))
    return terms


@dataclass(frozen=True, kw_only=True)
class Terms(Encoder, kind="text.terms"):
    """Counts of known terms, scaled to unit length. Training fills in `vocabulary`, and `weights` with `idf`."""

    size: int = 5000
    """The most terms that training keeps."""
    idf: bool = False
    vocabulary: tuple[str, ...] | None = None
    weights: Array | None = None
    """The inverse document frequency of each term."""

    def slice(self, descriptors: Array) -> Array:
        known = [self._columns[term] for term in descriptors.ravel().tolist() if term in self._columns]
        return np.bincount(np.array(known, np.intp), minlength=len(self._columns)).astype(np.float32)

    def vector(self, total: Array) -> Array | None:
        counts = total if self.weights is None else total * self.weights
        return (counts / np.linalg.norm(counts)).astype(np.float32) if counts.any() else None

    @cached_property
    def _columns(self) -> dict[str, int]:
        if self.vocabulary is None:
            raise ModelError("the text view's vocabulary has not been trained")
        return {term: column for column, term in enumerate(self.vocabulary)}


@dataclass(frozen=True, kw_only=True)
class Text(View, kind="text"):
    """Describes a second with a flat array of strings: the terms of every phrase that overlaps it."""

    medium = "text"
    encoder: Encoder = field(default_factory=Terms)

    def describe(self, second: Second) -> Array | None:
        terms = [term for phrase in second.phrases for term in terms_of(phrase.text)]
        return np.array(terms) if terms else None
