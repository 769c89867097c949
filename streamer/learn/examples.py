"""The windows that training learns from, and their features."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from streamer.learn.cache import Described
from streamer.learn.codebooks import fit_encoder
from streamer.learn.labels import Row
from streamer.learn.spans import SURROUNDINGS, seconds_of, segments, wanted_seconds
from streamer.model.windows import WINDOW, windows
from streamer.parts import Array
from streamer.views.base import View

# Windows overlap, so a few of each row say nearly all that it has to say.
WINDOW_BUDGET = 1500
MOST_WINDOWS = 200
MOST_SURROUNDINGS = 120
# A longer unlabelled stretch may show several things, so its windows are labelled one by one.
LONGEST_CLIP = 15

Role = Literal["labelled", "unlabelled", "guessed", "surroundings", "background"]


@dataclass(frozen=True)
class Piece:
    """Some windows that share their labels: usually those of one row."""

    row: Row
    role: Role
    """`guessed`: co-training labelled it. The `surroundings` of spans and the `background` are presumed negatives."""
    windows: Sequence[Mapping[str, Sequence[Array | None]]] = ()
    """For each window and view, the descriptors of its seconds."""
    weight: float = 1.0


@dataclass(frozen=True)
class Examples:
    """Windows as features. A view that a window lacks is a row of NaN."""

    pieces: Sequence[Piece]
    owners: Array
    """The number of each window's piece."""
    features: Mapping[str, Array]

    @property
    def weights(self) -> Array:
        """A piece's weight is shared among its windows."""
        return (np.array([piece.weight for piece in self.pieces]) / self._sizes.clip(1))[self.owners]

    @property
    def groups(self) -> Array:
        return np.unique([piece.row.group for piece in self.pieces], return_inverse=True)[1][self.owners]

    @property
    def roles(self) -> Array:
        return np.array([piece.role for piece in self.pieces])[self.owners]

    def truth(self, concepts: Sequence[str], sense: str | None = None) -> Array:
        """(windows, concepts): 1, 0 or NaN."""
        known = [[piece.row.truth(concept, sense) for concept in concepts] for piece in self.pieces]
        return np.array(known, float)[self.owners]

    def pooled(self, view: str) -> Array:
        """Each piece's mean features."""
        features = self.features[view]
        present = ~np.isnan(features[:, 0])
        sums = np.zeros((len(self.pieces), features.shape[1]), np.float32)
        np.add.at(sums, self.owners[present], features[present])
        counts = np.bincount(self.owners[present], minlength=len(sums)).astype(np.float32)
        return sums / np.where(counts, counts, np.nan)[:, None]

    def only(self, kept: Array) -> "Examples":
        """Some of the windows, and the pieces that those belong to."""
        numbers, owners = np.unique(self.owners[kept], return_inverse=True)
        features = {view: rows[kept] for view, rows in self.features.items()}
        return Examples([self.pieces[number] for number in numbers], owners, features)

    def __add__(self, other: "Examples") -> "Examples":
        """Both sets of windows, with this one's views."""
        features = {
            view: np.vstack([rows, other.features.get(view, _missing(len(other.owners), rows.shape[1]))])
            for view, rows in self.features.items()
        }
        owners = np.concatenate([self.owners, other.owners + len(self.pieces)])
        return Examples([*self.pieces, *other.pieces], owners, features)

    @property
    def _sizes(self) -> Array:
        return np.bincount(self.owners, minlength=len(self.pieces))


def windows_per_row(rows: int) -> int:
    return max(1, min(MOST_WINDOWS, round(WINDOW_BUDGET / max(rows, 1))))


def pieces_of(rows: Sequence[Row], described: Described, most: int, most_unlabelled: int = 1) -> Iterator[Piece]:
    """Cut one file into pieces, with `most` windows for a row. Its test rows give none, and neither does their time."""
    count = len(described.ends)
    standing_for = {second: covered for covered, seconds in windows(count) for second in seconds}

    @functools.cache
    def kept(view: str, second: int) -> Array | None:
        descriptors = described.descriptors[view][second]
        return None if descriptors is None else descriptors.copy()  # or it would keep those of the whole file alive

    def sample(seconds: Sequence[int], limit: int) -> list[dict[str, Sequence[Array | None]]]:
        found = list(dict.fromkeys(standing_for[second] for second in seconds))
        taken = min(limit, len(found))
        chosen = [found[int((place + 0.5) * len(found) / taken)] for place in range(taken)]
        return [{view: [kept(view, second) for second in one] for view in described.descriptors} for one in chosen]

    for row, seconds in segments(rows, count):
        if row.split == "test":
            continue
        if row.labelled:
            yield Piece(row, "labelled", sample(seconds, most), weight=max(1.0, len(seconds) / 10) ** 0.5)
        elif len(seconds) <= LONGEST_CLIP:
            yield Piece(row, "unlabelled", sample(seconds, most_unlabelled))
        else:
            yield from (Piece(row, "unlabelled", [window]) for window in sample(seconds, most_unlabelled))
    nothing = Row(rows[0].path, complete=True, group=rows[0].group)
    for window in sample(_surroundings(rows, count), min(most * len(rows), MOST_SURROUNDINGS)):
        yield Piece(nothing, "surroundings", [window], 1 / WINDOW)


def _surroundings(rows: Sequence[Row], count: int) -> list[int]:
    """The seconds near the rows' spans whose windows touch none of them."""
    taken = {second + step for row in rows for second in seconds_of(row, count) for step in (-2, -1, 0, 1, 2)}
    near = wanted_seconds([row for row in rows if row.split != "test"], SURROUNDINGS - WINDOW)
    return [
        second for second in (range(count) if near is None else sorted(near)) if second < count and second not in taken
    ]


def fit_views(views: Mapping[str, View], pieces: Sequence[Piece]) -> dict[str, View]:
    """The views that some piece has, with their encoders fitted to the pieces."""
    fitted = {}
    for name, view in views.items():
        seconds = ([one for one in window[name] if one is not None] for piece in pieces for window in piece.windows)
        documents = [np.concatenate(found) for found in seconds if found]
        if any(map(len, documents)):
            fitted[name] = replace(view, encoder=fit_encoder(view.encoder, documents))
    return fitted


def encode(views: Mapping[str, View], pieces: Sequence[Piece]) -> Examples:
    """The pieces' features in those views that give any."""
    owners = np.array([number for number, piece in enumerate(pieces) for _ in piece.windows], int)
    features = {}
    for name, view in views.items():
        vectors = [vector for piece in pieces for vector in _vectors(view, name, piece)]
        if size := max((len(vector) for vector in vectors if vector is not None), default=0):
            features[name] = np.vstack([_missing(1, size) if vector is None else vector for vector in vectors])
    return Examples([replace(piece, windows=()) for piece in pieces], owners, features)


def _vectors(view: View, name: str, piece: Piece) -> list[Array | None]:
    seconds = {id(one): one for window in piece.windows for one in window[name] if one is not None}
    slices = {key: view.encoder.slice(one) for key, one in seconds.items()}
    return [view.encoder.window(slices.get(id(one)) for one in window[name]) for window in piece.windows]


def _missing(count: int, size: int) -> Array:
    return np.full((count, size), np.nan, np.float32)
