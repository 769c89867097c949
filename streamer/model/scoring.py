"""Turns an unbroken run of seconds into a score for every concept in every window."""

from collections import deque
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from streamer.arrays import Array
from streamer.media.second import Region, Second
from streamer.model.concept import SENSES, Concept
from streamer.model.corrections import Observation, correction_views
from streamer.model.evidence import Evidence, SubjectScorer, subject_scorers
from streamer.model.model import Model
from streamer.model.subjects import ACTIVITY, Subject, changes_in
from streamer.model.window_buffer import DescribeView, WindowBuffer
from streamer.model.windows import WINDOW, stands_from
from streamer.views.activity import Changes

# The probability of a window that resembles one marked as missed.
MARKED = 0.99


@dataclass(frozen=True)
class Score:
    probability: float
    concept: Concept
    votes: Mapping[str, Array]
    region: Region | None = None
    """Where the concept is, if a subject there shows it."""
    seen: float | None = None
    """The picture's probability, where that comes from a subject and not from `votes` alone."""

    def by_medium(self) -> dict[str, float]:
        """What sound, picture, motion and text each said alone."""
        media = sorted({self.concept.voters[name].medium for name in self.votes})
        parts = {m: {name: v for name, v in self.votes.items() if self.concept.voters[name].medium == m} for m in media}
        alone: dict[str, float] = {medium: float(self.concept.fuse(votes)[0]) for medium, votes in parts.items()}
        return alone if self.seen is None else alone | {"picture": self.seen}


@dataclass(frozen=True)
class Window:
    """The scores of one window, and the time that it stands for."""

    start: float
    end: float
    scores: Mapping[str, Score]


class _Moment(NamedTuple):
    start: float
    end: float
    changes: Changes | None
    subjects: dict[str, list[Subject]]
    """By the key of the view that found them."""
    second: Second | None
    """Kept only if a concept has corrections."""


class Scoring:
    """Scores `models` with the descriptors that `describe` gives.

    With `subjects`, detected and `moving` concepts are also looked for in parts of the picture. Those in `moving` count
    only there, unless the camera moves. A view remembers what it last saw, so a cascade's strong view runs through
    `describe_gated`, apart from other concepts' use of the same view in every second.
    """

    def __init__(
        self,
        models: Sequence[Model],
        describe: DescribeView,
        *,
        subjects: bool = True,
        moving: Collection[str] = (),
        describe_gated: DescribeView | None = None,
    ) -> None:
        self._describe, self._moving = describe, moving
        self._tracks = [
            (model, WindowBuffer(model, describe, describe_gated), subject_scorers(model, moving) if subjects else {})
            for model in models
        ]
        self._finders = {one.view.key: one.view for *_, scorers in self._tracks for one in scorers.values()}
        self._correction_views = correction_views(models)
        self._recent: deque[_Moment] = deque(maxlen=WINDOW)
        self._count = 0

    def push(self, second: Second) -> Window | None:
        """Take the next second, and give the window that it completes."""
        for _, track, _ in self._tracks:
            track.push(second)
        changes = changes_in(self._describe(ACTIVITY, second)) if self._finders or self._moving else None
        subjects = {key: view.read(self._describe(view, second)) for key, view in self._finders.items()}
        keys = {view.key: self._describe(view, second) for view in self._correction_views}
        kept = replace(second, described={**second.described, **keys}) if keys else None
        self._recent.append(_Moment(second.start, second.end, changes, subjects, kept))
        self._count += 1
        if self._count < WINDOW:
            return None
        first, middle, last = self._recent
        # On a fixed camera, what has just been found was on its way a second ago, and an alert comes that much sooner.
        ahead = {key: [one for one in found if one.steady] for key, found in last.subjects.items()}
        begins = self._count - WINDOW
        moments = [first, middle, last._replace(subjects=ahead)][stands_from(begins) - begins :]
        return self._window(moments[0].start, middle.end, moments)

    def finish(self) -> Window | None:
        """The only window of a run that was too short for `push` to give one."""
        if not 0 < self._count < WINDOW:
            return None
        return self._window(self._recent[0].start, self._recent[-1].end, self._recent)

    def _window(self, start: float, end: float, moments: Sequence[_Moment]) -> Window:
        """Subjects count from `moments`."""
        scores: dict[str, Score] = {}
        changes = moments[len(moments) // WINDOW].changes
        seconds = [moment.second for moment in self._recent if moment.second]
        observation = Observation(self._describe, seconds) if seconds else None
        for model, track, scorers in self._tracks:
            music = float(model.music.fuse(track.votes(model.music))[0]) if model.music else 0.0
            for name, concept in model.concepts.items():
                votes = track.votes(concept)
                score = Score(float(concept.fuse(votes, music)[0]), concept, votes)
                if score.probability >= concept.threshold:
                    score = replace(score, region=track.region(concept))
                if observation and concept.memories:
                    score = _corrected(score, observation.verdicts(model, concept), music)
                if name in scorers:
                    alone = name in self._moving and not (changes and changes.camera_moves)
                    score = _with_subject(
                        score, _best(scorers[name], moments, concept, observation), music, alone=alone
                    )
                elif name in self._moving and not (changes and changes.amount):
                    score = Score(0.0, concept, {})
                if name not in scores or score.probability > scores[name].probability:
                    scores[name] = score
        return Window(start, end, scores)


def _corrected(score: Score, verdicts: Mapping[str, bool | None], music: float) -> Score:
    """Without the votes of a sense that is known to err here, or certain where it is known to miss."""
    concept = score.concept
    if True in verdicts.values():
        return replace(score, probability=max(score.probability, MARKED))
    if False not in verdicts.values():
        return score
    votes = {key: one for key, one in score.votes.items() if verdicts.get(SENSES[concept.voters[key].medium]) is None}
    return Score(min(score.probability, float(concept.fuse(votes, music)[0])), concept, votes)


def _best(
    scorer: SubjectScorer, moments: Sequence[_Moment], concept: Concept, observation: Observation | None
) -> Evidence | None:
    """From the first of the moments that shows the concept, so that the region is of the second that it stands for."""
    subjects = [moment.subjects[scorer.view.key] for moment in moments]
    if observation and (memory := concept.memories.get("seen")):
        subjects = [[one for one in own if not observation.denies(memory, one.box)] for own in subjects]
    found = [evidence for own in subjects if (evidence := scorer.best(own))]
    if not found:
        return None
    likeliest = max(found, key=lambda evidence: evidence.probability)
    return likeliest._replace(box=next((one for one in found if one.probability > 0.5), likeliest).box)


def _with_subject(whole: Score, evidence: Evidence | None, music: float, *, alone: bool) -> Score:
    """The higher of the whole picture's score and the subject's, or the subject's `alone`. Other senses join either."""
    concept = whole.concept
    if evidence is None:
        return Score(0.0, concept, {}) if alone else whole
    region = evidence.box if evidence.probability >= concept.threshold else None
    others = {key: vote for key, vote in whole.votes.items() if concept.voters[key].medium != "picture"}
    probability = 1 - (1 - evidence.probability) * (1 - float(concept.fuse(others, music)[0]))
    if not alone and probability <= whole.probability:
        return replace(whole, region=region)
    return Score(probability, concept, others | evidence.votes, region, evidence.probability)
