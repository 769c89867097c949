"""What training found out about each concept. A model keeps it in `about`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from streamer.arrays import Array
from streamer.model.concept import Concept
from streamer.model.memory import Span
from streamer.training.calibration import average_precision
from streamer.training.fusion import OutOfFoldScores
from streamer.training.labels import Row

ENOUGH_GROUPS = 5
GOOD_PRECISION = 0.8
LISTED = 5


def summarise(
    name: str, concept: Concept, validation: OutOfFoldScores, scores: Array, rows: Sequence[Row]
) -> dict[str, Any]:
    own = [row for row in rows if name in row.present and row.split != "test"]
    groups = len({row.group for row in own})
    counted = validation.roles == "labelled"
    if 0 not in validation.truth[counted]:
        counted = validation.roles != "pseudo_labelled"
    truth = np.where(counted, validation.truth, np.nan)
    precision = average_precision(scores, truth, validation.weights) if validation.held_out else np.nan
    if not validation.held_out:
        advice = "untested: add examples from other recordings"
    elif precision < GOOD_PRECISION:
        advice = "unsure: needs more examples"
    else:
        advice = f"needs more examples: only {groups} recordings" if groups < ENOUGH_GROUPS else ""
    total = sum(voter.weight for voter in concept.voters.values())
    return {
        "examples": len(own),
        "ap": None if np.isnan(precision) else round(precision, 4),
        "negatives": sum(row.truth(name) is False and row.split != "test" for row in rows),
        "recordings": groups,
        "threshold": concept.threshold,
        "fusion": concept.fusion,
        "weights": {key: round(voter.weight / total, 2) for key, voter in concept.voters.items()},
        "advice": advice,
    }


def on_one_camera(note: dict[str, Any], concept: Concept, ap: float) -> dict[str, Any]:
    """`note`, for the concept as a PatchMatcher."""
    advice = "for this camera only" + ("" if note["examples"] > 1 else "; untested: mark a few more")
    weights = {key: round(1 / len(concept.voters), 2) for key in concept.voters}
    figures = {"ap": round(ap, 4) if note["examples"] > 1 else None, "threshold": concept.threshold}
    return note | figures | {"fusion": concept.fusion, "weights": weights, "advice": advice}


def details(notes: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
    """Lines on what the checks found, besides that a span is right."""
    for name, note in notes.items():
        findings = {
            "wrong on its own label": [span for span in note.get("spans", ()) if not span["right"]],
            "cannot keep the earlier label": note.get("not_kept", ()),
            **{
                f"also {change}, unmarked": [span for span in note.get("elsewhere", ()) if span["change"] == change]
                for change in ("removed", "added")
            },
        }
        for finding, spans in findings.items():
            if spans:
                listed = ", ".join(str(Span(one["file"], one["start"], one["end"], False)) for one in spans[:LISTED])
                yield f"{name}: {finding}: {listed}" + f" and {len(spans) - LISTED} more" * (len(spans) > LISTED)
        if "elsewhere" in note and not note["elsewhere"]:
            yield f"{name}: nothing else changed near the marked spans"
        if note.get("ordinary", {}).get("windows"):
            yield "{}: the corrections reach {reached} of {windows} windows of ordinary footage".format(
                name, **note["ordinary"]
            )
