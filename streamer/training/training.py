"""`train`: from labels to a model file."""

import difflib
import logging
import os
import re
import zipfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from streamer.config.phrases import GivenPhrases
from streamer.config.schema import checked_keywords, documented
from streamer.config.settings import Settings
from streamer.config.training import TrainingConfig
from streamer.errors import UsageError, unknown
from streamer.files import OutputKind, check_output
from streamer.model.concept import Concept
from streamer.model.file import SHIPPED, ModelChoice, load_model, save_model
from streamer.model.model import Model
from streamer.model.terms import strictest
from streamer.names import without_sense
from streamer.serialization import to_json
from streamer.training.correcting import check_new, correct
from streamer.training.fitting import fit_concepts
from streamer.training.labels import Labels, Row, concepts_of, rows_of
from streamer.training.model_selection import choose_views
from streamer.training.music import detector_of, shipped_detector
from streamer.training.reading import open_reader
from streamer.training.table import LabelsError
from streamer.views.base import View

log = logging.getLogger(__name__)

MAX_CONCEPTS = 1000


@checked_keywords
@documented(Settings, TrainingConfig)
def train(
    labels: Labels,
    output: str | Path | None = None,
    *,
    base: ModelChoice | None = None,
    find: GivenPhrases = (),
    views: str | Sequence[str] | Mapping[str, View] = (),
    classifier: str = "auto",
    bootstrap: bool = False,
    fusion: str = "auto",
    weights: str = "auto",
    cotraining: str = "cautious",
    paper: bool = False,
    speech: str | Path | None = None,
    offline: bool = False,
    cluster: str | None = None,
    jobs: int | None = None,
    force: bool = False,
) -> Model:
    """Learn the concepts in `labels`. docs/teaching.md describes the labels and the methods.

    `labels` is a CSV file, a folder with a subfolder for each concept, or Label Studio's export. With `find`, phrases
    label the unlabelled files, and it may be a folder of just those, or one video. The model is written
    to `output` if that is given, and with `force` even over a file that is not a model. The concepts of `base` are
    kept, and those that the labels name are corrected. The model's `about["concepts"]` says how well each was learnt.
    """
    config, settings = TrainingConfig.select(locals()), Settings.select(locals() | {"find": ()})
    choose_views(config, 0)  # a wrong name fails before any work
    rows = rows_of(labels, unlabelled=bool(config.find))
    if output is not None:
        _check_output(
            Path(output), [row.path for row in rows] + ([Path(labels)] if isinstance(labels, str | Path) else []), force
        )
    model = Model("", {}, {}) if base is None else base if isinstance(base, Model) else load_model(base)
    training_rows = [row for row in rows if row.split != "test"]
    _check_phrases(training_rows, config.find, model)
    new = sorted({*concepts_of(training_rows), *config.find} - model.concepts.keys())
    named = {name for row in training_rows for name in (*row.present, *map(without_sense, row.absent))}
    _check_concepts(training_rows, new, named, model, config.find)

    notes: dict[str, Any] = {}
    with open_reader(settings) as reader:
        if corrected := sorted(named & model.concepts.keys()):
            model, notes = correct(model, rows, corrected, reader)
        if new:
            detector = detector_of(model) or shipped_detector()
            fitted = fit_concepts(rows, new, config, reader, detector)
            if detector and model.music is None and any(c.music_discount for c in fitted.concepts.values()):
                model = _joined(model, detector)
            model, notes = _joined(model, fitted), notes | fitted.about["concepts"]
            notes |= {name: notes[name] | {"spans": own} for name, own in check_new(model, rows, new, reader).items()}
    about = {"concepts": notes} | ({"base": model.name} if base else {})
    model = replace(model, name=Path(output).stem if output else "trained", about=about)
    if output is not None:
        save_model(model, output)
    return model


def _check_output(output: Path, inputs: Sequence[Path], force: bool) -> None:
    if output.is_dir():
        raise UsageError(f"{output} is a folder; name the model's file, as in {output / 'mine.model'}")
    if output.exists() and output.resolve().parent == SHIPPED.resolve():
        raise UsageError(f"{output} is one of streamer's own models; choose another name")
    folder = next(parent for parent in output.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise UsageError(f"{output}: cannot write in {folder}")
    check_output(output, OutputKind("a model", _is_model), force=force, inputs=inputs)


def _is_model(path: Path) -> bool:
    """Without loading it, which needs the classes of its views."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open("model.json") as description:
            return bool(re.match(rb'\{\s*"format": \d+,\s*"model":', description.read(64)))
    except Exception:  # a damaged or foreign archive can fail in many ways
        return False


def _check_phrases(rows: Sequence[Row], phrased: Collection[str], base: Model) -> None:
    if taken := base.concepts.keys() & phrased:
        raise UsageError(f"the base model already has {min(taken)!r}; give the phrase another name, as in NAME=PHRASE")
    if phrased and all(row.labelled for row in rows):
        raise LabelsError(
            "--find needs unlabelled examples, and these all have labels: a subfolder is a label, "
            "unless it is called 'unlabelled'"
        )


def _check_concepts(
    rows: Sequence[Row], new: Sequence[str], named: set[str], base: Model, phrased: Collection[str]
) -> None:
    known = {*new, *base.concepts}
    if named and base.concepts and not named & known:
        raise LabelsError(
            f"{base.name} has no concept {min(named)!r} to correct; "
            "events of --keywords, --sounds, --find and --objects come from no model, and cannot be corrected"
        )
    if not (named & known or phrased):
        raise LabelsError("no row outside the test split labels a concept; a file of corrections needs --base")
    if len(new) > MAX_CONCEPTS:
        raise LabelsError(f"the labels name {len(new):,} concepts, more than the limit of {MAX_CONCEPTS:,}")
    for name in sorted(named - known):
        first = next(row for row in rows if name in map(without_sense, row.absent))
        log.warning("%s: %s; it is ignored", first.where, unknown("concept", name, known))
    for name in (name for name in new if name not in phrased):
        first, *others = (row for row in rows if name in row.present)
        if others:
            continue
        message = f"{first.where}: this is the only example of {name!r}"
        if first.whole:
            nearest = difflib.get_close_matches(name, known - {name}, n=1)
            raise LabelsError(
                f"{message}; " + (f"did you mean {nearest[0]!r}?" if nearest else "add at least one more")
            )
        log.warning("%s, so little else will be recognised; mark a few more", message)


def _joined(model: Model, other: Model) -> Model:
    """`model` with `other`'s concepts and music detector, and the views that those use."""
    views = dict(model.views)
    # A cascade's strong view is often skipped, which a concept that has no cheap view could not bear.
    gated = model.cascade and model.cascade.strong

    def place(name: str) -> str:
        view = other.views[name]
        while name in views and (name == gated or _settings(views[name]) != _settings(view)):
            name += "'"
        views.setdefault(name, view)
        return name

    def moved(concept: Concept) -> Concept:
        voters = {key: replace(voter, views=tuple(map(place, voter.views))) for key, voter in concept.voters.items()}
        return replace(concept, voters=voters)

    concepts = {**model.concepts, **{name: moved(concept) for name, concept in other.concepts.items()}}
    music = moved(other.music) if other.music else model.music
    return replace(model, views=views, concepts=concepts, music=music, terms=strictest(model.terms, other.terms))


def _settings(view: View) -> object:
    return to_json(view, lambda array: array.tobytes().hex())
