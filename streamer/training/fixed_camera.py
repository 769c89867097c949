"""Concepts that are a change in one fixed camera's picture, which an embedding of the whole picture would swamp."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import median_filter

from streamer.arrays import Array
from streamer.model.concept import SENSES, CalibratedClassifier, Concept
from streamer.model.memory import Span, Summary
from streamer.model.patch_matcher import PatchMatcher, familiarity, pooled
from streamer.training.examples import Examples
from streamer.training.features import FileFeatures
from streamer.training.fusion import OutOfFoldScores
from streamer.training.labels import Row
from streamer.training.memories import evenly, span_of
from streamer.training.patch_fitting import VIEW, Fitted, fit_matcher
from streamer.training.spans import segments, surroundings
from streamer.training.summary import ENOUGH_GROUPS, GOOD_PRECISION
from streamer.views.patches import CELLS, PATCHES, packed, unit

MAX_ROWS = 200
# Two embeddings with a lower cosine are not of one camera, so no patches need be described.
MAYBE_SAME_CAMERA = 0.5
# Pictures that are kept: of the positives and of the negatives in all, of one span, and of the unlabelled time.
PICTURES, PICTURES_PER_SPAN, PRESUMED = 32, 8, 20
# From this many seconds, a span's first and last are left out, since people mark loosely.
LONG_SPAN = 6
# Unlabelled pictures are taken for negatives below these log-odds: always, and if those beside them are.
ABSENT, PASSING = -2.0, 3.0
# With few recordings, the whole picture's average precision is partly luck.
LUCK = 0.1
TELLING_SENSE = 0.9

Files = Sequence[tuple[Sequence[Row], FileFeatures]]
Pictures = list[tuple[Span, Array]]


def may_be_fixed(name: str, examples: Examples, view: str) -> bool:
    """Whether the usual positive has a negative of the user's that looks much the same to `view`."""
    if view not in examples.features or np.count_nonzero([b.role == "labelled" for b in examples.bags]) > MAX_ROWS:
        return False
    features, truth = examples.features[view], examples.truth([name], "seen")[:, 0]
    own = np.isin(examples.roles, ["labelled", "surroundings"]) & ~np.isnan(features[:, 0])
    cosines = unit(features[own & (truth == 1)]) @ unit(features[own & (truth == 0)]).T
    all_seen = (examples.truth([name])[:, 0] == 1).sum() == (truth == 1).sum()
    return bool(all_seen and cosines.size and np.median(cosines.max(axis=1)) >= MAYBE_SAME_CAMERA)


def by_patches(
    name: str, files: Files, usual: Concept, validation: OutOfFoldScores, usual_ap: float | None
) -> tuple[Concept, float] | None:
    """The concept as a PatchMatcher and its AP, unless the `usual` one is better. Sound and text stay if they tell."""
    fitted = _learn(pictures_of(name, files))
    recordings = len({row.group for rows, _ in files for row in rows if name in row.present and row.split != "test"})
    if not fitted or fitted.ap < max(GOOD_PRECISION, (usual_ap or 0) - LUCK * (recordings < ENOUGH_GROUPS)):
        return None
    voters = {VIEW: fitted.voter}
    for sense in usual.senses - {"seen"} if validation.held_out else ():
        own = {key: voter for key, voter in usual.voters.items() if SENSES[voter.medium] == sense}
        if validation.average_precision(replace(usual, voters=own)) >= TELLING_SENSE:
            voters |= own
    concept = Concept(voters, calibration=usual.calibration)
    return replace(
        concept, memories={sense: one for sense, one in usual.memories.items() if sense in concept.senses}
    ), fitted.ap


def taught_more(name: str, concept: Concept, files: Files) -> list[Concept]:
    """With the files' pictures added to a PatchMatcher: fitted again if its own stay right, then scoring as it did."""
    if not (voter := concept.voters.get(VIEW)) or not isinstance(voter.scorer, PatchMatcher):
        return [concept]
    earlier = voter.scorer.pictures
    pictures = earlier.extended(pictures_of(name, files))
    voters = [replace(voter, scorer=replace(voter.scorer, pictures=pictures))]
    if (fitted := _learn(pictures.windows)) and _right(fitted.voter, earlier) >= _right(voter, earlier):
        voters.insert(0, fitted.voter)
    return [replace(concept, voters={**concept.voters, VIEW: one}) for one in voters]


def pictures_of(name: str, files: Files) -> Pictures:
    """Some pictures of each span that speaks of `name`, and of the time around the spans as presumed negatives."""
    labelled: list[tuple[Span, list[Array]]] = []
    presumed: Pictures = []
    for rows, described in files:
        frames = described.descriptors[PATCHES.key]
        for row, seconds in segments(rows, len(frames)):
            if row.split != "test" and (present := row.truth(name, "seen")) is not None:
                inner = seconds[1:-1] if len(seconds) >= LONG_SPAN else seconds
                labelled.append((span_of(row, present), [one for n in inner if (one := frames[n]) is not None]))
        around = np.array(surroundings(rows, len(frames), margin=1), int)
        for run in np.split(around, np.flatnonzero(np.diff(around) > 1) + 1) if len(around) else ():
            span = Span(rows[0].path.name, int(run[0]), int(run[-1]) + 1, present=False, presumed=True)
            presumed += [(span, one) for n in run if (one := frames[n]) is not None]
    pictures = evenly(presumed, 3 * PRESUMED)
    for side in (True, False):
        spans = evenly([pair for pair in labelled if pair[0].present == side], PICTURES)
        for span, own in spans:
            pictures += [(span, one) for one in evenly(own, min(PICTURES // len(spans), PICTURES_PER_SPAN))]
    return [(span, packed(one.reshape(CELLS, -1))) for span, one in pictures]


def _learn(pictures: Pictures) -> Fitted | None:
    """Users seldom mark every occurrence, so a first fit says which presumed negatives to believe."""
    labelled, presumed = ([one for one in pictures if one[0].presumed == side] for side in (False, True))
    if not any(span.present for span, _ in labelled):
        return None
    first = fit_matcher(Summary.of(labelled))
    if not presumed:
        return first
    if first:
        return _refined(first, labelled, presumed)[0]
    guesses = (fit_matcher(Summary.of(labelled + guess)) for guess in _guesses(labelled, presumed))
    refined = [_refined(guess, labelled, presumed) for guess in guesses if guess]
    # A fit that finds the concept in most unlabelled time has probably learnt something else.
    return max(refined, key=lambda pair: pair[0].separation * pair[1])[0] if refined else None


def _refined(first: Fitted, labelled: Pictures, presumed: Pictures) -> tuple[Fitted, float]:
    """The fit with the presumed negatives that `first` believes, and their share."""
    logits = _logits(first.voter, Summary.of(presumed))
    # A moment that is only somewhat like the concept is a passer-by, and the best of negatives.
    passing = (median_filter(logits, 3, mode="mirror") < ABSENT) & (logits < PASSING)
    hardest_first = [n for n in np.argsort(-logits) if logits[n] < ABSENT or passing[n]]
    chosen = hardest_first[: PRESUMED // 4] + evenly(sorted(hardest_first[PRESUMED // 4 :]), PRESUMED - PRESUMED // 4)
    fitted = fit_matcher(Summary.of(labelled + [presumed[n] for n in chosen]))
    return fitted or first, len(hardest_first) / len(presumed)


def _guesses(labelled: Pictures, presumed: Pictures) -> Iterator[Pictures]:
    """Sets that may show the scene without the concept: all pictures, those unlike the marked ones, their medians."""
    yield evenly(presumed, PRESUMED)
    spans = dict.fromkeys(span for span, _ in labelled if span.present)
    marked = [_median([one for own, one in labelled if own == span]) for span in spans]
    frames = unit(np.array([one for _, one in presumed]))
    distances = np.min([pooled(1 - familiarity(frames, one[None]), 2) for one in marked], axis=0)
    unlike = list(itertools.compress(presumed, distances >= np.quantile(distances, 0.9) / 3))
    yield evenly(unlike, PRESUMED)
    by_file: dict[str, Pictures] = {}
    for span, one in unlike:
        by_file.setdefault(span.file, []).append((span, one))
    enough = min(3, max(map(len, by_file.values())))
    yield [(own[0][0], packed(_median([one for _, one in own]))) for own in by_file.values() if len(own) >= enough]


def _median(frames: Sequence[Array]) -> Array:
    return unit(np.median(unit(np.array(frames)), axis=0))


def _logits(voter: CalibratedClassifier, pictures: Summary) -> Array:
    return voter.logits(unit(pictures.features).reshape(len(pictures.features), -1))


def _right(voter: CalibratedClassifier, pictures: Summary) -> set[Span]:
    found = set(pictures.span_indices[_logits(voter, pictures) >= 0])
    return {span for n, span in enumerate(pictures.spans) if not span.presumed and span.present == (n in found)}
