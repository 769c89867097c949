"""Labels for the unlabelled pieces, by co-training."""

import logging
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from streamer.learn.cautious import GUESS_WEIGHT, CautiousCoTraining
from streamer.learn.cotraining import UNLABELLED, CoTraining
from streamer.learn.examples import Examples, Piece
from streamer.learn.labels import Row
from streamer.learn.multiclass import Multiclass
from streamer.learn.voters import Candidate

log = logging.getLogger(__name__)

NOTHING = 0
# The paper's thresholds for text and for any other view: on captioned pictures, and on video with commentary.
PICTURE_THRESHOLDS, VIDEO_THRESHOLDS = (0.98, 0.65), (0.9, 0.6)


def guess_labels(examples: Examples, candidates: Mapping[str, Candidate], *, cautious: bool) -> Examples:
    """`examples` with the unlabelled pieces labelled, or left out where co-training would not say."""
    templates, classes = _classes(examples)
    used = np.flatnonzero([label is not None for label in classes])
    y = np.array([classes[number] for number in used])
    if UNLABELLED not in y or len(set(y)) < 3:
        return examples.only(examples.roles != "unlabelled")
    views = [np.hstack([examples.pooled(view)[used] for view in one.views]) for one in candidates.values()]
    for features in views:
        features[np.isnan(features).any(axis=1)] = np.nan
    estimators = [Multiclass(candidate.classifiers[0]) for candidate in candidates.values()]
    pieces = [examples.pieces[number] for number in used.tolist()]
    if cautious:
        groups, weights = np.array([p.row.group for p in pieces]), np.array([p.weight for p in pieces])
        fitted: CoTraining = CautiousCoTraining(estimators, background=NOTHING).fit(views, y, groups, weights)
    else:
        media = [candidate.medium for candidate in candidates.values()]
        text, other = VIDEO_THRESHOLDS if "motion" in media else PICTURE_THRESHOLDS
        fitted = CoTraining(estimators, [text if medium == "text" else other for medium in media])
        # The paper has no background, whose hundreds of examples would outvote the few labels.
        kept = np.array([piece.role != "background" for piece in pieces])
        if len(set(y[kept])) > 2:
            used, views, y = used[kept], [features[kept] for features in views], y[kept]
        fitted.fit(views, y)
    log.info(
        "co-training labelled %d of %d unlabelled examples (%s)",
        len(fitted.pseudo_labels_),
        np.sum(y == UNLABELLED),
        "; ".join(
            f"{name}: {why.replace('_', ' ')}" for name, why in zip(candidates, fitted.stop_reasons_, strict=True)
        ),
    )
    guessed = list(examples.pieces)
    for guess in fitted.pseudo_labels_:
        row = replace(templates[guess.label], group=guessed[used[guess.example]].row.group, fold="")
        guessed[used[guess.example]] = Piece(row, "guessed", weight=GUESS_WEIGHT)
    examples = replace(examples, pieces=guessed)
    return examples.only(examples.roles != "unlabelled")


def _classes(examples: Examples) -> tuple[list[Row], list[int | None]]:
    """Each set of concepts that occurs is a class. Returns a row that says what all of a class's rows agree on,
    and each piece's class: None for one that only says what it is not.
    """
    numbers: dict[frozenset[tuple[str, str | None]], int] = {frozenset(): NOTHING}
    templates = [Row(examples.pieces[0].row.path, complete=True)]
    classes: list[int | None] = []
    for piece in examples.pieces:
        row = piece.row
        if piece.role == "unlabelled":
            classes.append(UNLABELLED)
        elif not row.present:
            classes.append(NOTHING if row.complete and not row.unsure else None)
        else:
            number = numbers.setdefault(frozenset(row.present.items()), len(numbers))
            if number == len(templates):
                templates.append(row)
            known = templates[number]
            templates[number] = replace(
                known,
                absent=known.absent & row.absent,
                unsure=known.unsure | row.unsure,
                complete=known.complete and row.complete,
            )
            classes.append(number)
    return templates, classes
