"""What the experiments share: features of labelled rows, and tables."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from streamer.arrays import Array
from streamer.training.codebooks import fit_encoder
from streamer.training.features import extract_features
from streamer.training.labels import Row
from streamer.views.base import Encoder, View

Seconds = Sequence[Array | None]


def descriptors_of(rows: Sequence[Row], views: Mapping[str, View]) -> dict[str, list[Seconds]]:
    """For each view and row, the descriptors of each second."""
    described = list(extract_features([row.path for row in rows], views))
    return {name: [clip.descriptors[name] for clip in described] for name in views}


def fitted(encoder: Encoder, clips: Sequence[Seconds], training: Array) -> Encoder:
    """`encoder`, fitted to the clips that `training` marks."""
    present = ([one for one in clips[number] if one is not None] for number in np.flatnonzero(training))
    return fit_encoder(encoder, [np.concatenate(seconds) for seconds in present if seconds])


def slices(encoder: Encoder, seconds: Seconds) -> list[Array | None]:
    return [None if one is None else encoder.slice(one) for one in seconds]


def stacked(vectors: Iterable[Array | None]) -> Array:
    """A row for each vector, of zeros for a missing one."""
    vectors = list(vectors)
    blank = np.zeros_like(next(vector for vector in vectors if vector is not None))
    return np.array([blank if vector is None else vector for vector in vectors])


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table. Floats are shares, and are shown as percentages."""
    for cells in header, ["---"] * len(header), *rows:
        print(
            "|",
            " | ".join(
                f"{100 * cell:.1f}" if isinstance(cell, float) else str("-" if cell is None else cell) for cell in cells
            ),
            "|",
        )
    print(flush=True)
