"""How far a mark may reach: short of ordinary footage, and of every window with the opposite label."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from streamer.arrays import Array
from streamer.model.corrections import Observation
from streamer.model.memory import SAME, Mark, Memory, Span, Summary
from streamer.training.negatives import background_of
from streamer.views.base import View
from streamer.views.patches import sketch, unit

# A mark stops at this share of the way to the nearest ordinary window, and to one with the opposite label.
TO_ORDINARY, TO_OPPOSITE = 0.8, 0.45


class Look(NamedTuple):
    observation: Observation
    key: Array
    movement: Array | None
    subjects: list[Array]
    """The cells of each that speaks for the concept."""


def ordinary_keys(view: View) -> Array | None:
    background = background_of(view)
    return None if background is None else sketch(background)


def distances_to(mark: Mark, looks: Sequence[Look]) -> Array:
    """(keys, looks). A look that the mark's patches rule out is infinitely far."""
    distances = mark.distances(np.array([look.key for look in looks]))
    for number in np.flatnonzero((TO_OPPOSITE * distances <= mark.radii[:, None]).any(axis=0)).tolist():
        look = looks[number]
        if not any(look.observation.fits(mark, cells) for cells in (look.movement, *look.subjects)):
            distances[:, number] = np.inf
    return distances


def short_of_known(mark: Mark, memory: Memory) -> Mark:
    """`mark`, short of ordinary footage and of what the concept was taught. Only its own windows overrule those."""
    radii, opposite = mark.radii, memory.summary.present != mark.present
    if (ordinary := ordinary_keys(memory.view)) is not None:
        radii = np.minimum(radii, TO_ORDINARY * mark.distances(ordinary).min(axis=1))
    if opposite.any():
        radii = np.minimum(radii, TO_OPPOSITE * mark.distances(unit(memory.summary.features[opposite])).min(axis=1))
    return replace(mark, radii=radii.clip(SAME))


def short_of_opposites(mark: Mark, looks: Sequence[tuple[bool, Look]]) -> Mark:
    """`mark`, short of the windows that the labels give the opposite verdict, and without any that it shares."""
    if not (opposite := [look for present, look in looks if present != mark.present]):
        return mark
    nearest = distances_to(mark, opposite).min(axis=1)
    radii = np.clip(TO_OPPOSITE * nearest, SAME, mark.radii)
    return replace(mark, keys=mark.keys[nearest > SAME], radii=radii[nearest > SAME])


def overruled_spans(summary: Summary, learnt: Sequence[tuple[Span, Array]]) -> set[Span]:
    """The spans with windows that now have the opposite label: any of an absence, or most of a presence."""
    if not (learnt and summary.spans):
        return set()
    new = Summary.of(learnt)
    same = 1 - unit(summary.features) @ unit(new.features).T <= SAME
    denied = (same & (summary.present[:, None] != new.present)).any(axis=1)
    shares = (denied[summary.span_indices == n].mean() for n in range(len(summary.spans)))
    return {span for span, share in zip(summary.spans, shares, strict=True) if share > span.present / 2}
