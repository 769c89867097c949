"""Models whose concepts are phrases."""

import functools
import itertools
from collections.abc import Iterable, Mapping

from streamer.model.concept import CalibratedClassifier, Concept
from streamer.model.file import load_model
from streamer.model.model import Model
from streamer.networks.network import Runtime
from streamer.phrases.bank import Bank, Phrasebook
from streamer.phrases.scores import Phrase, PhraseMatches, PhraseMatchesInCrops

VIEW = "phrases"


def phrases_model(phrases: Mapping[str, str], runtime: Runtime, *, crops: bool = True) -> Model:
    """A model with a concept for each name. With `crops`, it also looks at the detector's boxes."""
    book = Phrasebook.of(list(phrases.values()), runtime)
    return model_of("find", phrases, (PhraseMatchesInCrops if crops else PhraseMatches)(phrases=book))


def model_of(name: str, concepts: Iterable[str], view: PhraseMatches) -> Model:
    """`concepts` name the view's phrases, in order."""
    voters = (CalibratedClassifier((VIEW,), "picture", Phrase(index)) for index in itertools.count())
    return Model(name, {VIEW: view}, {concept: Concept({VIEW: next(voters)}) for concept in concepts})


@functools.cache
def shipped_bank() -> Bank:
    view = load_model("open").views[VIEW]
    assert isinstance(view, PhraseMatches)
    return view.phrases.bank
