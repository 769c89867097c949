"""Turns the spans that a concept gets wrong into marks, each reaching only as far as the evidence allows."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from streamer.arrays import Array
from streamer.events.smoothing import RELEASE
from streamer.media.second import Second
from streamer.model.concept import SENSES, Concept
from streamer.model.corrections import Observation
from streamer.model.evidence import subject_scorers
from streamer.model.memory import NEW_PATCH, SAME, Mark, Memory, Span, Summary
from streamer.model.model import Model
from streamer.model.patch_matcher import familiarity
from streamer.model.scoring import Score
from streamer.model.windows import WINDOW
from streamer.training.checking import Claim, Findings, Footage
from streamer.training.memories import evenly
from streamer.training.reach import TO_OPPOSITE, Look, distances_to, overruled_spans, short_of_known, short_of_opposites
from streamer.training.replay import describer
from streamer.views.patches import cells_in, packed
from streamer.views.picture import MobileNet
from streamer.views.sound import Spectrogram

# The furthest that a mark reaches, as a cosine distance between windows.
RADII = {"picture": 0.25, "motion": 0.1, "sound": 0.07, "text": 0.1}
# A missed span may recur unmarked, in up to this share of the time around it.
RECURRING = 0.25
# A camera is fixed if half its patches keep this cosine from one second to the next.
FIXED = 0.9
MAX_PATCHES, MAX_MISSED, REMEMBERED = 3000, 12, 16


def empty_memory(model: Model, concept: Concept, sense: str) -> Memory:
    """For a concept that kept no summary. Some views, such as `motion`'s one number, cannot tell scenes apart."""
    own = next(model.views[voter.views[0]] for voter in concept.voters.values() if SENSES[voter.medium] == sense)
    return Memory({"seen": MobileNet(), "heard": Spectrogram()}.get(sense, own), Summary.of([]))


class Marker:
    """For the concept `name`, which has a memory for each of its senses."""

    def __init__(self, model: Model, name: str, findings: Findings) -> None:
        self._model, self._concept, self._findings = model, model.concepts[name], findings
        self._subjects = subject_scorers(model, ()).get(name)
        # With all senses below this, their fusion cannot keep a detection going.
        self._faint = RELEASE * self._concept.threshold / 3

    def corrected(self, claims: Sequence[Claim]) -> tuple[Concept, set[Span]]:
        """The concept with marks for the claims that it gets wrong, and the earlier labels that those overrule."""
        wrong = [(claim, self._marks(claim)) for claim in claims if not self._findings.right(claim)]
        memories, overruled = {}, set[Span]()
        for sense, memory in self._concept.memories.items():
            labelled = [(claim.span, self._evidence(claim, sense)) for claim in claims]
            new = [(claim.span, mark) for claim, marks in wrong for mark in marks.get(sense, ())]
            looks = [(span.present, look) for span, own in labelled for look in own]
            limited = (short_of_opposites(short_of_known(mark, memory), looks) for _, mark in new)
            earlier = [short_of_opposites(mark, looks) for mark in memory.marks]
            marks = tuple(mark for mark in (*earlier, *limited) if len(mark.keys))
            learnt = [(span, key) for span, mark in new for key in evenly(list(mark.keys), REMEMBERED)]
            learnt += [(span, packed(look.key)) for span, own in labelled for look in evenly(own, REMEMBERED)]
            lost = overruled_spans(memory.summary, learnt) if new or _count(earlier) < _count(memory.marks) else set()
            kept = Summary.of([(span, key) for span, key in memory.summary.windows if span not in lost])
            memories[sense], overruled = Memory(memory.view, kept.extended(learnt), marks), overruled | lost
        return replace(self._concept, memories=memories), overruled

    def _evidence(self, claim: Claim, sense: str) -> list[Look]:
        """The windows that no opposite mark may reach. A span is seldom filled by its concept."""
        if claim.sense not in (None, sense):
            return []
        windows = claim.windows
        if claim.present and self._findings.right(claim):
            scores, firing = self._findings.scores(claim.footage), self._findings.firing(claim.footage, claim.sense)
            windows = [n for n in windows if firing[n] and _by_sense(scores[n], sense) >= self._faint]
        return self._looks(claim.footage, windows, sense)

    def _marks(self, claim: Claim) -> dict[str, list[Mark]]:
        senses = [claim.sense] if claim.sense else sorted(self._concept.memories)
        if not claim.present:
            return {sense: list(self._false_positive(claim, sense)) for sense in senses}
        scores = self._findings.scores(claim.footage)
        found = {sense: self._missed(claim, sense) for sense in senses}

        def promise(sense: str) -> tuple[float, float]:
            """How well the span stands out from the time around it, and then how near the sense came."""
            reach = max((mark.radii[0] for mark in found[sense]), default=-1)
            nearest = max(_by_sense(scores[window], sense) for window in claim.windows)
            return round(reach / RADII[self._concept.memories[sense].view.medium], 1), nearest

        best = max(senses, key=promise)
        return {best: found[best]}

    def _false_positive(self, claim: Claim, sense: str) -> Iterator[Mark]:
        scores, summed = self._findings.scores(claim.footage), self._concept.fusion == "sum"
        windows = [n for n in claim.windows if summed or _by_sense(scores[n], sense) >= self._faint]
        if windows and sense == "seen":  # what fires depends on earlier seconds too, and so differs between runs
            windows = claim.windows
        if not (looks := self._looks(claim.footage, windows, sense)):
            return
        mark = self._mark(looks, sense, present=False)
        if self._is_fixed(claim, sense):
            seen = [(look, patches) for look in looks if (patches := look.observation.patches) is not None]
            focus = [own[cells] for look, own in seen for cells in (*look.subjects, look.movement) if cells is not None]
            whole = _distinct([patches for _, patches in seen])
            if 0 < len(whole) <= MAX_PATCHES:  # or it is too busy for anything in it to be new
                mark = replace(mark, patches=whole, focus=_distinct(focus) if focus else None)
        yield mark

    def _missed(self, claim: Claim, sense: str) -> list[Mark]:
        """A mark for each of the span's windows that stands out from the quiet time around it."""
        footage, windows = claim.footage, claim.windows
        firing, scores = self._findings.firing(footage, claim.sense), self._findings.scores(footage)
        around = self._looks(footage, evenly([n for n in footage.around if not firing[n]], 40), sense)
        if not around:
            middle = np.median([_by_sense(scores[n], sense) for n in windows])
            windows = [n for n in windows if _by_sense(scores[n], sense) >= middle]
        marks, fixed = [], self._is_fixed(claim, sense)
        for look in self._looks(footage, evenly(windows, MAX_MISSED), sense):
            mark = self._mark([look], sense, present=True)
            if fixed and look.observation.patches is not None:
                mark = replace(mark, patches=packed(look.observation.patches))
            if around:
                usual = np.quantile(distances_to(mark, around), RECURRING, method="lower")
                mark = replace(mark, radii=np.clip(TO_OPPOSITE * usual, SAME, mark.radii))
            marks.append(mark)
        return [mark for mark in marks if mark.radii[0] >= max(one.radii[0] for one in marks) / 2]

    def _mark(self, looks: Sequence[Look], sense: str, *, present: bool) -> Mark:
        radius = RADII[self._concept.memories[sense].view.medium]
        return Mark(present, packed(np.array([look.key for look in looks])), np.full(len(looks), radius))

    def _is_fixed(self, claim: Claim, sense: str) -> bool:
        if self._concept.memories[sense].view.medium != "picture":
            return False
        seen = (look.observation.patches for look in self._looks(claim.footage, claim.windows, sense))
        frames = [patches[None] for patches in seen if patches is not None]
        steps = [np.median(familiarity(*pair)) for pair in itertools.pairwise(frames)]
        return not steps or bool(np.median(steps) >= FIXED)

    def _looks(self, footage: Footage, windows: Sequence[int], sense: str) -> list[Look]:
        describe, looks = describer(footage.described), []
        for window in windows:
            seconds = [Second(n, n + 1) for n in range(window, min(window + WINDOW, len(footage.standing)))]
            observation = Observation(describe, seconds)
            if (key := observation.key(self._concept.memories[sense].view)) is None:
                continue
            boxes = []
            for second in seconds if (scorer := self._subjects) else ():
                assert scorer is not None
                found = (scorer.best([one]) for one in scorer.view.read(describe(scorer.view, second)))
                boxes += [cells_in(one.box) for one in found if one and one.probability >= self._faint]
            looks.append(Look(observation, key, observation.movement(self._model, self._concept), boxes))
        return looks


def _by_sense(score: Score, sense: str) -> float:
    alone = score.by_medium()
    return 1 - math.prod([1.0 - alone.get(medium, 0.0) for medium, own in SENSES.items() if own == sense])


def _distinct(groups: Sequence[Array]) -> Array:
    """Packed patches such that every one of `groups` is well within NEW_PATCH of one of them (a greedy coreset)."""
    kept = groups[0][:0]
    for patches in groups:
        if len(kept) <= MAX_PATCHES:
            kept = np.vstack([kept, patches[(patches @ kept.T).max(axis=1, initial=-1) < 1 - NEW_PATCH / 4]])
    return packed(kept)


def _count(marks: Sequence[Mark]) -> int:
    return sum(len(mark.keys) for mark in marks)
