"""Pseudo-labels for the unlabelled bags, by co-training."""

import logging
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from streamer.training.cotraining import UNLABELLED, CoTraining
from streamer.training.cross_validation import Candidate
from streamer.training.examples import Bag, Examples
from streamer.training.labels import Row
from streamer.training.multiclass import Multiclass
from streamer.training.weighted_cotraining import PSEUDO_LABEL_WEIGHT, WeightedCoTraining

log = logging.getLogger(__name__)

BACKGROUND_CLASS = 0
# The paper's thresholds for text and for any other view: on captioned pictures, and on video with commentary.
PICTURE_THRESHOLDS, VIDEO_THRESHOLDS = (0.98, 0.65), (0.9, 0.6)


def pseudo_label(examples: Examples, candidates: Mapping[str, Candidate], *, weighted: bool) -> Examples:
    """`examples` with the unlabelled bags pseudo-labelled, or left out where co-training gave no label."""
    templates, classes = _classes(examples)
    used = np.flatnonzero([label is not None for label in classes])
    y = np.array([classes[number] for number in used])
    if UNLABELLED not in y or len(set(y)) < 3:
        return examples.only(examples.roles != "unlabelled")
    views = [np.hstack([examples.pooled(view)[used] for view in one.views]) for one in candidates.values()]
    for features in views:
        features[np.isnan(features).any(axis=1)] = np.nan
    estimators = [Multiclass(candidate.classifiers[0]) for candidate in candidates.values()]
    bags = [examples.bags[number] for number in used.tolist()]
    if weighted:
        groups, weights = np.array([p.row.group for p in bags]), np.array([p.weight for p in bags])
        fitted: CoTraining = WeightedCoTraining(estimators, background=BACKGROUND_CLASS).fit(views, y, groups, weights)
    else:
        media = [candidate.medium for candidate in candidates.values()]
        text, other = VIDEO_THRESHOLDS if "motion" in media else PICTURE_THRESHOLDS
        fitted = CoTraining(estimators, [text if medium == "text" else other for medium in media])
        # The paper has no background, whose hundreds of examples would outvote the few labels.
        kept = np.array([bag.role != "background" for bag in bags])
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
    bags = list(examples.bags)
    for pseudo in fitted.pseudo_labels_:
        row = replace(templates[pseudo.label], group=bags[used[pseudo.example]].row.group, fold="")
        bags[used[pseudo.example]] = Bag(row, "pseudo_labelled", weight=PSEUDO_LABEL_WEIGHT)
    examples = replace(examples, bags=bags)
    return examples.only(examples.roles != "unlabelled")


def _classes(examples: Examples) -> tuple[list[Row], list[int | None]]:
    """Each set of concepts that occurs is a class. Returns a row that says what all of a class's rows agree on,
    and each bag's class: None for one that only says what it is not.
    """
    numbers: dict[frozenset[tuple[str, str | None]], int] = {frozenset(): BACKGROUND_CLASS}
    templates = [Row(examples.bags[0].row.path, complete=True)]
    classes: list[int | None] = []
    for bag in examples.bags:
        row = bag.row
        if bag.role == "unlabelled":
            classes.append(UNLABELLED)
        elif not row.present:
            classes.append(BACKGROUND_CLASS if row.complete and not row.unsure else None)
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
