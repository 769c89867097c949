"""Correcting a model's false positives and false negatives, and checking what that did."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from streamer.model.concept import Concept
from streamer.model.model import Model
from streamer.model.selection import select
from streamer.training.checking import Claim, Findings, Footage, changes_elsewhere, claims_of, compared, described
from streamer.training.fixed_camera import MAX_ROWS, taught_more
from streamer.training.labels import SENSES, Row
from streamer.training.marks import Marker, empty_memory
from streamer.training.reach import ordinary_keys
from streamer.training.reading import Reader
from streamer.training.replay import views_to_replay
from streamer.training.spans import by_file
from streamer.views.patches import PATCHES

log = logging.getLogger(__name__)


def correct(model: Model, rows: Sequence[Row], names: Sequence[str], reader: Reader) -> tuple[Model, dict[str, Any]]:
    """`model` with the concepts `names` adjusted to the rows, and a note on each."""
    for name in names:
        concept = model.concepts[name]
        memories = {sense: empty_memory(model, concept, sense) for sense in sorted(concept.senses)}
        model = _with(model, name, replace(concept, memories=memories | dict(concept.memories)))
    keys = [memory.view for name in names for memory in model.concepts[name].memories.values()]
    keys += [PATCHES] * any(view.medium == "picture" for view in keys)
    views = views_to_replay(select([model], concepts=names)[0]) | {view.key: view for view in keys}
    files = [own for own in by_file(rows).values() if any(_speaks_of(row, names) for row in own)]
    footage = [Footage(own, found) for found, own in zip(reader.read(files, views), files, strict=True)]
    notes = {}
    for name in names:
        concept, notes[name] = _correct(model, name, footage)
        model = _with(model, name, concept)
    return model, notes


def check_new(model: Model, rows: Sequence[Row], names: Sequence[str], reader: Reader) -> dict[str, list[Any]]:
    """How each new concept does on its own spans, if those are few. Cross-validation speaks for the rest."""
    spanned = [own for own in by_file(rows).values() if any(not row.whole and _speaks_of(row, names) for row in own)]
    files = spanned if len(rows) <= MAX_ROWS else []
    found = reader.read(files, views_to_replay(select([model], concepts=names)[0]))
    results: dict[str, list[Any]] = {name: [] for name in names}
    for one, own in zip(found, files, strict=True):
        for name in names:
            findings = Findings(model, name)
            claims = claims_of(name, model.concepts[name].senses, Footage(own, one))
            results[name] += [compared(claim, None, findings) for claim in claims]
    return results


def _correct(model: Model, name: str, files: Sequence[Footage]) -> tuple[Concept, dict[str, Any]]:
    concept, before = model.concepts[name], Findings(model, name)
    claims = [claim for footage in files for claim in claims_of(name, concept.senses, footage)]
    files = list(dict.fromkeys(claim.footage for claim in claims))
    for candidate in taught_more(name, concept, [(one.rows, one.described) for one in files]):
        taught = before if candidate is concept else Findings(_with(model, name, candidate), name)
        if all(taught.right(claim) for claim in claims if before.right(claim)):
            break
    concept, overruled = Marker(_with(model, name, candidate), name, taught).corrected(claims)
    after = Findings(_with(model, name, concept), name)
    for claim in (claim for claim in claims if not after.right(claim)):
        log.warning("%s: %r is still wrong here; do other rows say the opposite of it?", claim.row.where, name)
    return concept, {
        "examples": len(claims),
        "threshold": concept.threshold,
        "advice": _outcome(claims, before, after, len(overruled)),
        "spans": [compared(claim, before, after) for claim in claims],
        "elsewhere": [change for one in files for change in changes_elsewhere(one, claims, before, after)],
        "not_kept": [described(span) for span in sorted(overruled, key=str)],
        "ordinary": _ordinary(concept),
    }


def _outcome(claims: Sequence[Claim], before: Findings, after: Findings, overruled: int) -> str:
    mistakes = [claim for claim in claims if not before.right(claim)]
    spoilt = sum(before.right(claim) and not after.right(claim) for claim in claims)
    outcome = (
        f"corrected {sum(map(after.right, mistakes))} of {len(mistakes)} mistakes" if mistakes else "was right already"
    )
    return outcome + (f"; could not keep {spoilt + overruled} of its other labels" if spoilt + overruled else "")


def _ordinary(concept: Concept) -> dict[str, int]:
    """How many windows of ordinary footage the marks were checked against, and how many they reach."""
    windows = reached = 0
    for memory in concept.memories.values():
        if memory.marks and (keys := ordinary_keys(memory.view)) is not None:
            within = np.vstack([mark.distances(keys) <= mark.radii[:, None] for mark in memory.marks])
            windows, reached = windows + len(keys), reached + int(within.any(axis=0).sum())
    return {"windows": windows, "reached": reached}


def _speaks_of(row: Row, names: Sequence[str]) -> bool:
    return row.split != "test" and any(row.truth(name, sense) is not None for name in names for sense in SENSES)


def _with(model: Model, name: str, concept: Concept) -> Model:
    return replace(model, concepts={**model.concepts, name: concept})
