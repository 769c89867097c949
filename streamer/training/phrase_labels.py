"""Co-training with a phrase as a view: it labels what it is sure of, and the other views teach each other the rest."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import logit

from streamer.arrays import Array
from streamer.config.training import TrainingConfig
from streamer.networks.network import Runtime
from streamer.phrases.bank import Phrasebook
from streamer.training.calibration import average_precision
from streamer.training.cross_validation import Candidate, cross_validate
from streamer.training.examples import Bag, Examples, Role
from streamer.training.folds import FOLDS
from streamer.training.fusion import fuse
from streamer.training.labels import Row, concepts_of
from streamer.training.table import LabelsError

log = logging.getLogger(__name__)

IMAGE_TEXT = "phrases:image_text"
ROUNDS = 2
# In log-odds. Between these two an example stays unlabelled.
PRESENT, ABSENT = -0.5, -4.5
# The other views can tip a doubtful example, but never turn a sure one into its opposite.
MOST_SUPPORT = 4.0
# Phrases as alike as this, by their cosine around the bank's mean, are alternatives: only the better one is present.
RIVAL_COSINE = 0.4
LEAST_MATCHES = 2


def teach(
    examples: Examples,
    candidates: Mapping[str, Candidate],
    phrases: Mapping[str, str],
    config: TrainingConfig,
    runtime: Runtime,
) -> Examples | None:
    """The examples as the phrases and the views label them, or None if that is better left to the views alone."""
    if IMAGE_TEXT not in examples.features or "unlabelled" not in examples.roles:
        if config.find:
            raise LabelsError("--find needs unlabelled video or pictures, and these are all sounds or blank")
        return None
    teacher = PhraseTeacher(Phrasebook.of(list(phrases.values()), runtime), list(phrases), examples, candidates)
    labelled = set(concepts_of([bag.row for bag in examples.bags]))
    teacher.check_matches(unseen := {name: phrase for name, phrase in config.find.items() if name not in labelled})
    taught = {*config.find, *(teacher.proven() if phrases.keys() - config.find.keys() else ())}
    if not config.find and taught != phrases.keys():
        return None
    # Where no other labels are there to measure by, those of the phrases have to count in full.
    role: Role = "labelled" if unseen else "pseudo_labelled"
    return teacher.label(sorted(taught), role, 0 if config.cotraining == "off" else ROUNDS)


class PhraseTeacher:
    """For `examples` that have the view IMAGE_TEXT, and a book with a phrase for each of `concepts`, in order."""

    def __init__(
        self, book: Phrasebook, concepts: Sequence[str], examples: Examples, candidates: Mapping[str, Candidate]
    ) -> None:
        self._concepts, self._candidates, self._examples = list(concepts), candidates, _in_blocks(examples)
        self._pool = np.array([bag.role == "unlabelled" for bag in examples.bags])
        embeddings = examples.features[IMAGE_TEXT]
        self._window_logits = book.logits(embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True))
        self._logits = self._per_bag(self._window_logits)
        directions = book.embeddings - book.bank.embeddings.mean(axis=0, dtype=np.float32)
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        self._rivals = directions @ directions.T > RIVAL_COSINE

    def proven(self) -> list[str]:
        """The concepts whose phrase matches their labelled examples, if those phrases rank as well as the views do."""
        truth, weights = self._examples.truth(self._concepts), self._examples.weights
        truth[(self._examples.roles != "labelled") | np.isnan(self._window_logits[:, 0])] = np.nan
        learnt, gains = self._held_out_logits(self._examples), {}
        for name, own, phrased, viewed in zip(self._concepts, truth.T, self._window_logits.T, learnt.T, strict=True):
            if {0, 1} <= set(own) and np.median(phrased[own == 1]) > ABSENT:
                gains[name] = average_precision(phrased, own, weights) - average_precision(viewed, own, weights)
        return list(gains) if np.nansum(list(gains.values())) >= 0 else []

    def label(self, taught: Sequence[str], role: Role, rounds: int) -> Examples:
        """The examples, with the unlabelled ones labelled for the concepts `taught`, or left out."""
        logits = np.where(np.isin(self._concepts, taught), self._logits, np.nan)
        truth = first = self._decide(logits)
        for _ in range(rounds):
            support = self._per_bag(self._held_out_logits(self._labelled(truth, role)))
            truth = self._decide(logits + np.nan_to_num(support).clip(-MOST_SUPPORT, MOST_SUPPORT))
            # With few matches the views have little to learn from, and would only vote those down.
            truth = np.where((first == 1) & np.isnan(truth), 1, truth)
        counts = [(one[self._pool] == 1).any(axis=1).sum() for one in (first, truth)]
        log.info("phrases matched %d unlabelled examples, and with co-training %d, of %d", *counts, self._pool.sum())
        labelled = self._labelled(truth, role)
        return labelled.only(labelled.roles != "unlabelled")

    def check_matches(self, phrases: Mapping[str, str]) -> None:
        """Raises LabelsError unless each of these concepts has enough matches to start from."""
        truth = self._decide(self._logits)[self._pool]
        for name, phrase in phrases.items():
            if (count := np.sum(truth[:, self._concepts.index(name)] == 1)) < LEAST_MATCHES:
                raise LabelsError(
                    f"{phrase!r} matches {count} of the {len(truth)} unlabelled examples, too few to learn {name!r}; "
                    "add video in which it fills more of the picture, or word it differently"
                )

    def _decide(self, logits: Array) -> Array:
        """(bags, concepts): 1, 0 or NaN."""
        known = np.nan_to_num(logits, nan=-np.inf)
        best_rival = np.column_stack([known[:, rivals].max(axis=1) for rivals in self._rivals])
        beaten = (logits < best_rival) & (best_rival > PRESENT)
        return np.where(beaten | (logits < ABSENT), 0, np.where(logits > PRESENT, 1, np.nan))

    def _labelled(self, truth: Array, role: Role) -> Examples:
        bags, names = list(self._examples.bags), np.array(self._concepts)
        for number in np.flatnonzero(self._pool & ~np.isnan(truth).all(axis=1)):
            row, own = bags[number].row, truth[number]
            present, unsure = dict.fromkeys(names[own == 1].tolist()), frozenset(names[np.isnan(own)].tolist())
            labels = Row(row.path, row.where, present, unsure=unsure, complete=True, group=row.group)
            bags[number] = Bag(labels, role)
        return replace(self._examples, bags=bags)

    def _held_out_logits(self, examples: Examples) -> Array:
        """(windows, concepts), from classifiers that have seen nothing of each window's group."""
        validations = cross_validate(self._candidates, examples, self._concepts)
        learnt = fuse(validations, fusion="sum") if validations else {}
        logits = np.full((len(examples.bag_indices), len(self._concepts)), np.nan)
        for name, validation in validations.items():
            if validation.held_out:
                logits[:, self._concepts.index(name)] = logit(validation.scores(learnt[name]).clip(1e-9, 1 - 1e-9))
        return logits

    def _per_bag(self, values: Array) -> Array:
        return replace(self._examples, features={"": values}).pooled("")


def _in_blocks(examples: Examples) -> Examples:
    """If the unlabelled video is a few long recordings, stretches of those take the place of groups."""
    sizes = Counter(bag.row.group for bag in examples.bags if bag.role == "unlabelled")
    if len(sizes) >= FOLDS:
        return examples
    bags, passed = list(examples.bags), Counter[str]()
    for number, bag in enumerate(bags):
        if bag.role == "unlabelled":
            block = passed[group := bag.row.group] * 2 * FOLDS // sizes[group]
            bags[number] = replace(bag, row=replace(bag.row, group=f"{group} {block}"))
            passed[group] += 1
    return replace(examples, bags=bags)
