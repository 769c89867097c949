"""Builds models/open.model, which also carries the bank that `--find` is calibrated against."""

import numpy as np

from streamer.model.file import SHIPPED, save_model
from streamer.phrases.bank import Phrasebook
from streamer.phrases.models import model_of
from streamer.phrases.scores import PhraseMatches
from tools.phrases import vocabulary


def build() -> None:
    bank, names = vocabulary.bank(), list(vocabulary.labels())
    implied_by = np.array([bank.implying(name) for name in names])
    book = Phrasebook(bank, bank.embeddings[: len(names)], implied_by, competing=True)  # the labels come first
    save_model(model_of("open", names, PhraseMatches(phrases=book)), SHIPPED / "open.model")
