"""Turns an unbroken run of seconds into a score for every concept in every window."""

import dataclasses
from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from streamer.arrays import Array
from streamer.media.second import Region, Second
from streamer.model.closeup import closeup_of, subject_of
from streamer.model.concept import Concept
from streamer.model.model import Model
from streamer.model.window_buffer import DescribeView, WindowBuffer
from streamer.model.windows import WINDOW, stands_from
from streamer.views.movement import Movement

MOVEMENT = Movement()


@dataclass(frozen=True)
class Score:
    probability: float
    concept: Concept
    votes: Mapping[str, Array]
    region: Region | None = None
    """What moved, where a close-up of it shows the concept."""

    def by_medium(self) -> dict[str, float]:
        """What sound, picture, motion and text each said alone."""
        media = sorted({self.concept.voters[name].medium for name in self.votes})
        parts = {m: {name: v for name, v in self.votes.items() if self.concept.voters[name].medium == m} for m in media}
        return {medium: float(self.concept.fuse(votes)[0]) for medium, votes in parts.items()}


@dataclass(frozen=True)
class Window:
    """The scores of one window, and the time that it stands for."""

    start: float
    end: float
    scores: Mapping[str, Score]


class Scoring:
    """Scores `models` with the descriptors that `describe` gives.

    With `describe_closeup`, small and `moving` concepts are also looked for in a crop of whatever moves.
    Those in `moving` count only there. A view remembers what it last saw, so a cascade's strong view runs through
    `describe_gated`, apart from other concepts' use of the same view in every second.
    """

    def __init__(
        self,
        models: Sequence[Model],
        describe: DescribeView,
        describe_closeup: DescribeView | None = None,
        *,
        moving: Collection[str] = (),
        describe_gated: DescribeView | None = None,
    ) -> None:
        self._describe, self._moving = describe, moving
        self._tracks = [(model, WindowBuffer(model, describe, describe_gated)) for model in models]
        self._closeups: dict[str, Callable[[], dict[str, Array]]] = {}
        self._closeup_tracks: list[WindowBuffer] = []
        for model in models if describe_closeup else ():
            if describe_closeup and (narrowed := closeup_of(model, moving)):
                self._closeup_tracks.append(track := WindowBuffer(narrowed, describe_closeup))
                self._closeups |= {name: partial(track.votes, concept) for name, concept in narrowed.concepts.items()}
        self._recent: deque[tuple[float, float, Array | None]] = deque(maxlen=WINDOW)
        self._count = 0

    def push(self, second: Second) -> Window | None:
        """Take the next second, and give the window that it completes."""
        for _, track in self._tracks:
            track.push(second)
        movement = self._describe(MOVEMENT, second) if self._closeups or self._moving else None
        region = subject_of(movement)
        for track in self._closeup_tracks:
            crop = second.picture.crop(region) if second.picture and region and not second.hurried else None
            track.push(dataclasses.replace(second, picture=crop, described={}))
        self._recent.append((second.start, second.end, movement))
        self._count += 1
        if self._count < WINDOW:
            return None
        first = self._count - WINDOW
        return self._window(self._recent[stands_from(first) - first][0], *self._recent[WINDOW // 2][1:])

    def finish(self) -> Window | None:
        """The only window of a run that was too short for `push` to give one."""
        if not 0 < self._count < WINDOW:
            return None
        return self._window(self._recent[0][0], *self._recent[-1][1:])

    def _window(self, start: float, end: float, movement: Array | None) -> Window:
        scores: dict[str, Score] = {}
        region = subject_of(movement)
        for model, track in self._tracks:
            music = float(model.music.fuse(track.votes(model.music))[0]) if model.music else 0.0
            for name, concept in model.concepts.items():
                score = _score(concept, track.votes(concept), music)
                if region and name in self._closeups and (near := self._closeups[name]()):
                    score = self._with_closeup(name, score, near, region, music)
                elif name in self._moving and (movement is None or not movement[0, 0]):
                    score = Score(0.0, concept, {})
                if name not in scores or score.probability > scores[name].probability:
                    scores[name] = score
        return Window(start, end, scores)

    def _with_closeup(self, name: str, whole: Score, near: dict[str, Array], region: Region, music: float) -> Score:
        concept = whole.concept
        others = {voter: vote for voter, vote in whole.votes.items() if concept.voters[voter].medium != "picture"}
        closeup = _score(concept, others | near, music)
        best = closeup if name in self._moving or closeup.probability > whole.probability else whole
        shown = concept.fuse(near)[0] >= concept.threshold
        return dataclasses.replace(best, region=region if shown else None)


def _score(concept: Concept, votes: dict[str, Array], music: float) -> Score:
    return Score(float(concept.fuse(votes, music)[0]), concept, votes)
