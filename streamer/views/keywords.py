"""Whether given words are said or subtitled."""

from dataclasses import dataclass

import numpy as np

from streamer.arrays import Array
from streamer.media.second import Phrase, Second
from streamer.networks.network import Runtime
from streamer.views.base import Describe, View
from streamer.views.text import UNSPACED, stem, words_of


@dataclass(frozen=True, kw_only=True)
class Keywords(View, kind="keywords"):
    """One row a second: 1 for each keyword whose last word is in it. English words match by their stems."""

    medium = "text"
    keywords: tuple[str, ...]

    def start(self, runtime: Runtime) -> Describe:
        wanted = [f" {' '.join(_units(keyword))} " for keyword in self.keywords]
        longest = max(map(len, wanted))
        shown: tuple[Phrase, ...] = ()
        past = ""

        def describe(second: Second) -> Array:
            nonlocal shown, past
            ended = set(shown) - set(second.phrases)
            past = (past + _spaced([phrase for phrase in shown if phrase in ended]))[-longest:]
            shown = second.phrases
            text = f"{past}{_spaced(list(shown))} "
            return np.array([[one in text[max(len(past) - len(one) + 2, 0) :] for one in wanted]], np.float32)

        return describe


def _spaced(phrases: list[Phrase]) -> str:
    return "".join(f" {unit}" for phrase in phrases for unit in _units(phrase.text))


def _units(text: str) -> list[str]:
    """Stems, or single characters in a script whose words cannot be told apart by spaces."""
    return [unit for word in words_of(text) for unit in (word if UNSPACED.match(word) else [stem(word)])]
