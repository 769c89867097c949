"""From labelled rows to a model of new concepts."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from tqdm import tqdm

from streamer.config.training import TrainingConfig
from streamer.model.model import Model
from streamer.model.terms import terms_of_views
from streamer.networks.network import Runtime
from streamer.phrases.whole import ImageText
from streamer.training import negatives
from streamer.training.cross_validation import Candidate, cross_validate
from streamer.training.examples import WINDOW_BUDGET, Examples, bags_of, encode, fit_views, windows_per_row
from streamer.training.fixed_camera import by_patches, may_be_fixed
from streamer.training.fusion import fuse
from streamer.training.labels import Row, concepts_of
from streamer.training.memories import memories_of
from streamer.training.model_selection import choose_candidates, choose_views
from streamer.training.music import discount_music, music_in
from streamer.training.patch_fitting import VIEW
from streamer.training.phrase_labels import IMAGE_TEXT, teach
from streamer.training.phrasing import by_phrase, phrases_for, phrases_teach, with_names
from streamer.training.pseudo_labels import pseudo_label
from streamer.training.reading import Reader
from streamer.training.spans import by_file
from streamer.training.summary import on_one_camera, summarise
from streamer.training.table import LabelsError
from streamer.training.thresholds import choose_threshold
from streamer.views.base import View
from streamer.views.patches import PATCHES

log = logging.getLogger(__name__)

MUSIC_PREFIX = "music:"


def fit_concepts(
    rows: Sequence[Row], concepts: Sequence[str], config: TrainingConfig, reader: Reader, detector: Model | None
) -> Model:
    """Learn `concepts`. `detector` is a model with a music detector, which is copied if it helps."""
    counts = Counter(row.labelled for row in rows if row.split != "test")
    offered = choose_views(config, counts.total() if config.find else counts[True])
    labelled = concepts_of([row for row in rows if row.split != "test"])
    phrases, runtime = phrases_for(concepts, config), Runtime.of(reader.settings)
    teacher_views = {IMAGE_TEXT: ImageText()} if counts[False] and phrases_teach(config, offered, runtime) else {}
    if not {"sound"} < {view.medium for view in offered.values()}:
        detector = None  # music can only lower sound's weight against other views
    music_views = {MUSIC_PREFIX + name: view for name, view in detector.views.items()} if detector else {}
    if config.cotraining == "off" and not (config.transductive or config.find):
        # An unlabelled span stays, to keep its time from being taken for a negative.
        rows = [row for row in rows if row.labelled or not row.whole]
    files = [own for own in by_file(rows).values() if any(row.split != "test" for row in own)]
    # What a phrase names may be rare, so a long file gets all the windows that there is room for.
    most_unlabelled = max(WINDOW_BUDGET // counts[False], 1) if config.find else windows_per_row(counts[False])
    most = windows_per_row(counts[True]), most_unlabelled
    found = zip(reader.read(files, offered | music_views | teacher_views), files, strict=True)
    bags = [bag for described, own in found for bag in bags_of(own, described, *most)]

    with tqdm(total=4, desc="learning", unit="step", disable=None, leave=False) as progress:
        views = fit_views(offered, bags)
        examples = encode(views | music_views | teacher_views, bags)
        views = _usable(views, offered, examples, named=bool(config.views))
        examples = negatives.with_background(negatives.without_likely_positives(examples, concepts), views, concepts)
        candidates = choose_candidates(config, views, len(examples.bag_indices))
        progress.update()
        taught = teach(examples, candidates, phrases, config, runtime)
        examples = taught or _use_unlabelled(examples, candidates, config)
        if config.find:  # motion has helped to label, but would cost the model more time than it is worth
            views = {name: view for name, view in views.items() if name in choose_views(config, counts[True])}
            candidates = choose_candidates(config, views, len(examples.bag_indices))
        progress.update()
        validations = cross_validate(with_names(candidates, views, [*phrases.values()], runtime), examples, concepts)
        _check_learnt(concepts, validations, rows, views)
        no_negatives = not any(b.role != "background" and b.row.complete and not b.row.present for b in examples.bags)
        fusion = "sum" if config.fusion == "early" else config.fusion
        learnt = fuse(validations, fusion=fusion, weights=config.weights, no_negatives=no_negatives)
        progress.update()
        common = [name for name in concepts if negatives.contaminates_background(validations[name], learnt[name])]
        if common and not no_negatives:
            candidates = with_names(candidates, views, [phrases[name] for name in common], runtime)
            validations |= cross_validate(candidates, negatives.without_background(examples, common), common)
            learnt = fuse(validations, fusion=fusion, weights=config.weights, no_negatives=no_negatives)
        progress.update()

    music = music_in(examples, detector, MUSIC_PREFIX) if detector else None
    notes = {}
    for name, validation in validations.items():
        concept = discount_music(name, learnt[name], validation, music)
        scores = validation.scores(concept, music)
        threshold = choose_threshold(scores, validation, no_negatives=no_negatives)
        voters = {key: voter for key, voter in concept.voters.items() if voter.weight > 0}
        concept = replace(concept, voters=voters, threshold=threshold)
        learnt[name] = replace(concept, memories=memories_of(name, concept, views, examples))
        known = rows if name in labelled else [bag.row for bag in examples.bags if bag.role == "labelled"]
        notes[name] = summarise(name, learnt[name], validation, scores, known)
        if name not in labelled:
            notes[name] = by_phrase(notes[name], phrases[name])
    free = config.automatic and not taught
    fixed = [name for name in concepts if free and may_be_fixed(name, examples, "picture_strong")]
    marked = [own for own in files if any(row.labelled for row in own)]
    patches = list(zip(marked, reader.read(marked, {PATCHES.key: PATCHES}), strict=True)) if fixed else []
    for name in fixed:
        if matched := by_patches(name, patches, learnt[name], validations[name], notes[name]["ap"]):
            views[VIEW], learnt[name], notes[name] = PATCHES, matched[0], on_one_camera(notes[name], *matched)
    if no_negatives:
        log.info("no example is labelled 'none'; a few from your own video are the best guard against false events")
    return Model("", views, learnt, about={"concepts": notes}, terms=terms_of_views(views.values()))


def _usable(
    views: Mapping[str, View], offered: Mapping[str, View], examples: Examples, *, named: bool
) -> dict[str, View]:
    usable = {name: view for name, view in views.items() if name in examples.features}
    if not usable:
        raise LabelsError(f"the examples are blank, silent or without words to every view ({', '.join(offered)})")
    for name in offered.keys() - usable.keys() if named else ():
        log.warning("the view %s finds nothing in the examples, and is left out", name)
    return usable


def _use_unlabelled(examples: Examples, candidates: Mapping[str, Candidate], config: TrainingConfig) -> Examples:
    if config.transductive:
        return examples
    if config.cotraining == "off" or "unlabelled" not in examples.roles:
        return examples.only(examples.roles != "unlabelled")
    return pseudo_label(examples, candidates, weighted=config.cotraining == "cautious")


def _check_learnt(
    concepts: Sequence[str], learnt: Mapping[str, object], rows: Sequence[Row], views: Mapping[str, View]
) -> None:
    for name in concepts:
        if name not in learnt:
            first = next((row for row in rows if name in row.present), rows[0])
            lacks_negatives = not any(row.truth(name) is False for row in rows)
            cause = (
                "no example is without it; add some labelled 'none'"
                if lacks_negatives
                else "its examples, or all the others, are blank or silent there"
            )
            raise LabelsError(f"{first.where}: {name!r} cannot be learnt from {', '.join(views)}: {cause}")
