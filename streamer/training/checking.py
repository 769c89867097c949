"""What a model says where the labels speak, and where two models differ."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from streamer.arrays import Array
from streamer.events.smoothing import Smoother
from streamer.model.memory import Span
from streamer.model.model import Model
from streamer.model.scoring import Score
from streamer.model.selection import select
from streamer.model.windows import windows
from streamer.training.features import FileFeatures
from streamer.training.labels import SENSES, Row
from streamer.training.memories import span_of
from streamer.training.replay import replay
from streamer.training.spans import seconds_of, segments, surroundings


@dataclass(frozen=True, eq=False)
class Footage:
    """A labelled file."""

    rows: Sequence[Row]
    described: FileFeatures

    @cached_property
    def standing(self) -> Array:
        """The index of the window that stands for each second."""
        return np.array([n for n, (_, seconds) in enumerate(windows(len(self.described.ends))) for _ in seconds])

    @cached_property
    def around(self) -> list[int]:
        """The windows near the spans, of which nothing was said."""
        return np.unique(self.standing[surroundings(self.rows, len(self.standing))]).tolist()


class Claim(NamedTuple):
    """That a concept is present or absent in some windows, to one sense or to any."""

    row: Row
    footage: Footage
    sense: str | None
    present: bool
    windows: list[int]

    @property
    def span(self) -> Span:
        return span_of(self.row, self.present)


def claims_of(name: str, senses: set[str], footage: Footage) -> Iterator[Claim]:
    """What each row says of the concept `name`, where no later row says otherwise."""
    count = len(footage.standing)
    merged = {second: row for row, seconds in segments(footage.rows, count) for second in seconds}
    for row in (row for row in footage.rows if row.split != "test"):
        denied = [sense for sense in SENSES if f"{name}:{sense}" in row.absent and sense in senses]
        for sense in dict.fromkeys([row.present.get(name), *denied]):
            present = row.truth(name, sense)
            seconds = [second for second in seconds_of(row, count) if merged[second].truth(name, sense) == present]
            if present is not None and seconds:
                own = np.unique(footage.standing[seconds]).tolist()
                yield Claim(row, footage, sense if sense in senses else None, present, own)


class Findings:
    """One concept's scores in the labelled files, as a whole and by sense."""

    def __init__(self, model: Model, name: str) -> None:
        self._model, self._name = model, name
        self._scores: dict[tuple[Footage, str | None], list[Score]] = {}
        self._firing: dict[tuple[Footage, str | None], Array] = {}

    def scores(self, footage: Footage, sense: str | None = None) -> list[Score]:
        if (footage, sense) not in self._scores:
            name = f"{self._name}:{sense}" if sense else self._name
            [alone] = select([self._model], concepts=[name])
            self._scores[footage, sense] = [window.scores[name] for window, _ in replay(alone, footage.described)]
        return self._scores[footage, sense]

    def firing(self, footage: Footage, sense: str | None = None) -> Array:
        """Whether each window is part of a detection."""
        if (footage, sense) not in self._firing:
            smoother = Smoother[None](threshold=self._model.concepts[self._name].threshold, pad=0, gap=0)
            events = (
                smoother.push(n, n + 1, one.probability, None) for n, one in enumerate(self.scores(footage, sense))
            )
            self._firing[footage, sense] = np.array([smoother.open is not None for _ in events])
        return self._firing[footage, sense]

    def right(self, claim: Claim) -> bool:
        return bool(self.firing(claim.footage, claim.sense)[claim.windows].any()) == claim.present

    def peak(self, claim: Claim) -> float:
        scores = self.scores(claim.footage, claim.sense)
        return round(max(scores[window].probability for window in claim.windows), 4)


def compared(claim: Claim, before: Findings | None, after: Findings) -> dict[str, Any]:
    earlier = {"before": before and before.peak(claim), "was_right": before and before.right(claim)}
    return described(claim.span) | earlier | {"after": after.peak(claim), "right": after.right(claim)}


def described(span: Span) -> dict[str, Any]:
    return {key: value for key, value in asdict(span).items() if key != "presumed"}


def changes_elsewhere(
    footage: Footage, claims: Sequence[Claim], before: Findings, after: Findings
) -> Iterator[dict[str, Any]]:
    """The stretches outside the claims in which a detection came or went."""
    change = after.firing(footage).astype(int) - before.firing(footage)
    change[[window for claim in claims if claim.footage is footage for window in claim.windows]] = 0
    for sign, word in ((-1, "removed"), (1, "added")):
        edges = np.diff(change[footage.standing] == sign, prepend=False, append=False)
        for start, end in np.flatnonzero(edges).reshape(-1, 2).tolist():
            yield {"file": footage.rows[0].path.name, "start": start, "end": end, "change": word}
