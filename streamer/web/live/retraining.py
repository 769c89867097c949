"""Trains a run's models on the labels. It runs in a worker process, so that cameras do not wait for it."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from streamer.config.settings import Settings
from streamer.files import unused
from streamer.model.file import load_model
from streamer.names import without_sense
from streamer.training.labels import Row, concepts_of
from streamer.training.table import LabelsError

NICENESS = 10
NO_MODEL = ""
"""Stands for the models of a source that has none, as with --find alone."""


@dataclass(frozen=True)
class Retrained:
    files: dict[str, Path]
    """The new model for each that was trained."""
    new_concepts: list[str]
    notes: dict[str, dict[str, Any]]
    """What `train` says of each concept, with the sentences on what else changed as `findings`."""


def retrain(
    rows: Sequence[Row], stacks: Collection[Sequence[str]], fixed: Collection[str], output: Path, settings: Settings
) -> Retrained:
    """Each of `stacks` is the models of some source. A concept is corrected in the last of them that has it, and a new
    one goes into the very last. Those in `fixed` belong to no model. Raises StreamerError, and then leaves no file.
    """
    from streamer.training.summary import details
    from streamer.training.training import train

    if hasattr(os, "nice"):
        os.nice(NICENESS)
    known = {base: set(load_model(base).concepts if base else ()) for stack in stacks for base in stack}
    new = set(concepts_of(rows)).difference(fixed, *known.values())
    owned: dict[str, set[str]] = {base: set() for base in known}
    for stack in stacks:
        owners = {name: base for base in stack for name in known[base]} | dict.fromkeys(new, stack[-1])
        for name, base in owners.items():
            owned[base].add(name)
    result = Retrained({}, sorted(new), {})
    try:
        for base, concepts in owned.items():
            narrowed = [kept for row in rows if (kept := _only(row, concepts)).labelled or not row.labelled]
            if any(row.present or row.absent for row in narrowed):
                result.files[base] = path = unused(output)
                model = train(
                    narrowed, path, base=base or None, speech=settings.speech, offline=settings.offline, jobs=1
                )
                for name, note in model.about["concepts"].items():
                    lines = details({name: note | {"spans": ()}})  # the page has a table of those
                    result.notes[name] = note | {"findings": [line.removeprefix(f"{name}: ") for line in lines]}
    except BaseException:
        for path in result.files.values():
            path.unlink(missing_ok=True)
        raise
    if not result.files:
        raise LabelsError("no label corrects a concept of the model, or shows where a new one is")
    return result


def _only(row: Row, concepts: Collection[str]) -> Row:
    present = {name: sense for name, sense in row.present.items() if name in concepts}
    return replace(row, present=present, absent=frozenset(one for one in row.absent if without_sense(one) in concepts))
