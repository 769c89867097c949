"""From labelled rows to a model of new concepts."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from tqdm import tqdm

from streamer.learn.examples import Examples, encode, fit_views, pieces_of, windows_per_row
from streamer.learn.fusion import fuse
from streamer.learn.guessing import guess_labels
from streamer.learn.labels import Row
from streamer.learn.music import discount_music, music_in
from streamer.learn.negatives import too_common, with_background, without_background, without_lookalikes
from streamer.learn.reading import Reader
from streamer.learn.recipe import Recipe
from streamer.learn.spans import by_file
from streamer.learn.summary import summarise
from streamer.learn.table import LabelsError
from streamer.learn.thresholds import choose_threshold
from streamer.learn.voters import Candidate, try_voters
from streamer.model.model import Model
from streamer.views.base import View

log = logging.getLogger(__name__)

MUSIC_PREFIX = "music:"


def teach(
    rows: Sequence[Row], concepts: Sequence[str], recipe: Recipe, reader: Reader, detector: Model | None
) -> Model:
    """Learn `concepts`. `detector` is a model with a music detector, which is copied if it helps."""
    counts = Counter(row.labelled for row in rows if row.split != "test")
    offered = recipe.views_for(counts[True])
    listens = detector and {"sound"} < {view.medium for view in offered.values()}
    music_views = {MUSIC_PREFIX + name: view for name, view in detector.views.items()} if detector and listens else {}
    if recipe.cotraining == "off" and not recipe.transductive:
        # An unlabelled span stays, to keep its time from being taken for a negative.
        rows = [row for row in rows if row.labelled or not row.whole]
    files = [own for own in by_file(rows).values() if any(row.split != "test" for row in own)]
    most = windows_per_row(counts[True]), windows_per_row(counts[False])
    found = zip(reader.read(files, offered | music_views), files, strict=True)
    pieces = [piece for described, own in found for piece in pieces_of(own, described, *most)]

    with tqdm(total=4, desc="learning", unit="step", disable=None, leave=False) as progress:
        views = fit_views(offered, pieces)
        examples = encode(views | music_views, pieces)
        views = _usable(views, offered, examples, named=bool(recipe.views))
        examples = with_background(without_lookalikes(examples, concepts), views, concepts)
        candidates = recipe.candidates(views, len(examples.owners))
        progress.update()
        examples = _use_unlabelled(examples, candidates, recipe)
        progress.update()
        trials = try_voters(candidates, examples, concepts)
        _check_learnt(concepts, trials, rows, views)
        wary = not any(p.role != "background" and p.row.complete and not p.row.present for p in examples.pieces)
        fusion = "sum" if recipe.fusion == "early" else recipe.fusion
        learnt = fuse(trials, fusion=fusion, weights=recipe.weights, wary=wary)
        progress.update()
        if common := [name for name in concepts if not wary and too_common(trials[name], learnt[name])]:
            trials |= try_voters(candidates, without_background(examples, common), common)
            learnt = fuse(trials, fusion=fusion, weights=recipe.weights, wary=wary)
        progress.update()

    music = music_in(examples, detector, MUSIC_PREFIX) if detector and listens else None
    notes = {}
    for name, trial in trials.items():
        concept = discount_music(name, learnt[name], trial, music)
        scores = trial.scores(concept, music)
        threshold = choose_threshold(scores, trial, wary=wary)
        voters = {key: voter for key, voter in concept.voters.items() if voter.weight > 0}
        learnt[name] = replace(concept, voters=voters, threshold=threshold)
        notes[name] = summarise(name, learnt[name], trial, scores, rows)
    if wary:
        log.info("no example is labelled 'none'; a few from your own video are the best guard against false events")
    return Model("", views, learnt, about={"concepts": notes})


def _usable(
    views: Mapping[str, View], offered: Mapping[str, View], examples: Examples, *, named: bool
) -> dict[str, View]:
    usable = {name: view for name, view in views.items() if name in examples.features}
    if not usable:
        raise LabelsError(f"the examples are blank, silent or without words to every view ({', '.join(offered)})")
    for name in offered.keys() - usable.keys() if named else ():
        log.warning("the view %s finds nothing in the examples, and is left out", name)
    return usable


def _use_unlabelled(examples: Examples, candidates: Mapping[str, Candidate], recipe: Recipe) -> Examples:
    if recipe.transductive:
        return examples
    if recipe.cotraining == "off" or "unlabelled" not in examples.roles:
        return examples.only(examples.roles != "unlabelled")
    return guess_labels(examples, candidates, cautious=recipe.cotraining == "cautious")


def _check_learnt(
    concepts: Sequence[str], learnt: Mapping[str, object], rows: Sequence[Row], views: Mapping[str, View]
) -> None:
    for name in concepts:
        if name not in learnt:
            first = next(row for row in rows if name in row.present)
            lacks_negatives = not any(row.truth(name) is False for row in rows)
            cause = (
                "no example is without it; add some labelled 'none'"
                if lacks_negatives
                else "its examples, or all the others, are blank or silent there"
            )
            raise LabelsError(f"{first.where}: {name!r} cannot be learnt from {', '.join(views)}: {cause}")
