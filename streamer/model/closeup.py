"""Close-ups: the picture views look again at whatever moves, so that small subjects are found."""

import dataclasses
from collections.abc import Collection

from streamer.arrays import Array
from streamer.media.second import Region
from streamer.model.model import Model
from streamer.model.selection import select

MARGIN = 0.15
# Of the picture. A subject that is one patch wide has a region of no width.
LEAST_MARGIN = 0.01


def closeup_of(model: Model, moving: Collection[str]) -> Model | None:
    """The part of `model` that judges close-ups."""
    concepts = {}
    for name, concept in model.concepts.items():
        voters = {key: voter for key, voter in concept.voters.items() if voter.medium == "picture" and voter.weight > 0}
        if voters and (concept.small or name in moving):
            concepts[name] = dataclasses.replace(concept, voters=voters, music_discount=0.0)
    return select([dataclasses.replace(model, concepts=concepts)])[0] if concepts else None


def subject_of(movement: Array | None) -> Region | None:
    """Where to look, given a second's row from the Movement view."""
    if movement is None or not movement[0, 1:].any():
        return None
    left, top, right, bottom = movement[0, 1:].tolist()
    across, down = (MARGIN * (right - left)) or LEAST_MARGIN, (MARGIN * (bottom - top)) or LEAST_MARGIN
    return Region(max(left - across, 0.0), max(top - down, 0.0), min(right + across, 1.0), min(bottom + down, 1.0))
