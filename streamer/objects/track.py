"""One object's state: where it is, how it looks, and how sure it is that it exists."""

import math
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from streamer.arrays import Array
from streamer.networks.boxes import areas, overlaps
from streamer.objects.frames import SAME_LOOK, Frame

# Evidence is the sum of the detections' log odds, against those of a score that says nothing either way.
NEUTRAL_SCORE, SUREST_SCORE = 0.75, 0.99
FAINT, SURE = 0.3, 0.8  # scores from which a detection may continue a track, and start one
MISS, CONFIRMED, REFUTED = -2.0, 4.0, -3.0
DETECTION_WEIGHT = np.array([0.7, 0.7, 0.5, 0.5])  # of centre and size, against the carried box
ASTRAY = 0.2  # the overlap with the detection below which the carried box has followed something else
COLOUR_WEIGHT = 0.2
VELOCITY_SECONDS = 1.5
MOVED, LEAST_MOVE = 0.5, 0.03  # of its own size, and of the picture
TINY = 0.04  # of the picture; about half a cell of the detector's grid
# A hidden object is waited for as long as it had stood, within these seconds. One at the border has more likely left.
PATIENCE, LONGEST_PATIENCE, BORDER_PATIENCE = 4.0, 120.0, 1.0
BORDER = 0.02
IN_VIEW = 0.4  # the share of a carried box that is in the picture
ESTABLISHED, MOST_OVERLOOKED = 10.0, 6  # seconds, looks
RESTING = 1.0  # seconds without change
MOST_UNSETTLED = 100


class Sighting(NamedTuple):
    time: float
    box: Array


class Track:
    def __init__(self, frame: Frame, box: Array, family: int, colours: Array, neutral: float) -> None:
        self.number = 0
        """From 1, once it is confirmed."""
        self.concept, self.family, self.colours = "", family, colours
        self.box = box
        """Where it is now, as optical flow has carried it."""
        self.seen = Sighting(frame.time, box)
        """Where it was last known to be."""
        self.settled = deque([self.seen], MOST_UNSETTLED)
        """The path up to `seen` that has not been taken yet."""
        self.velocity, self.flow = np.zeros(2), np.zeros(2)
        """In fractions a second: over its latest detections, and between the last two frames."""
        self.votes: Array = np.zeros(1)
        self.score = self.evidence = 0.0
        self.hits = self.misses = 0
        self.reason = "left"
        """Why it ended."""
        self.close_up: bool | None = None
        """Whether a closer look agreed."""
        self.stirs = self.moved = False
        """Whether its pixels have changed since it was last looked at, and whether it has ever left its place."""
        self._carried: deque[Sighting] = deque(maxlen=MOST_UNSETTLED)
        self._neutral, self._travel = neutral, np.zeros(2)
        self._detected_at, self._missed_at, self.overlooked = frame.time, math.inf, 0
        self._latest = deque([self.seen])
        self._stand, self._template = self.seen, (box, frame.edges(box))

    @property
    def is_proven(self) -> bool:
        """What has never moved may be a shrub that looks like a person from afar, so it needs more."""
        enough = CONFIRMED if self.close_up or (self.moved and self.hits > 2) else 2 * CONFIRMED
        return self.evidence >= enough and not self._is_speck

    @property
    def _is_speck(self) -> bool:
        return not self.moved and bool(areas(self.seen.box) < TINY**2)

    @property
    def is_established(self) -> bool:
        """Whether it has been detected in its present place for a while."""
        return self._detected_at - self._stand.time >= ESTABLISHED

    def present_until(self, now: float) -> float:
        """Up to when it is known to have been where it was last seen."""
        return now if not self.stirs and not self.misses and now > self.seen.time + RESTING else self.seen.time

    def stir(self, since: float) -> None:
        """Its pixels have begun to change."""
        if self.present_until(since) > self.seen.time:
            self.stay(since)
        self.stirs = True

    def coasted(self, time: float) -> Array:
        """Where it would be had it kept its velocity."""
        return np.asarray(self.seen.box + np.tile(self.velocity * (time - self.seen.time), 2))

    def carry(self, time: float, elapsed: float, shift: Array) -> None:
        self.flow, self.box = shift / elapsed, self.box + np.tile(shift, 2)
        self._travel += shift
        self._carried.append(Sighting(time, self.box))

    def precede(self, earlier: Iterable[tuple[float, Array]]) -> None:
        """Begin the path before the first detection, with boxes that go back in time."""
        room = MOST_UNSETTLED - len(self.settled)
        self.settled.extendleft(_in_view(Sighting(*one) for one in earlier)[:room])

    def vote(self, scores: Array, score: float) -> None:
        self.votes, self.score = self.votes + scores, score
        neutral = NEUTRAL_SCORE if self.moved else self._neutral
        self.weigh(_log_odds(min(max(score, 1 - NEUTRAL_SCORE), SUREST_SCORE)) - _log_odds(neutral))
        self.hits += 1

    def weigh(self, evidence: float) -> None:
        self.evidence = min(self.evidence + evidence, 2 * CONFIRMED)

    def correct(self, frame: Frame, box: Array, score: float, colours: Array | None) -> None:
        """Take a detection. The error of the carried boxes is spread over the time since the last one."""
        time, (since, start) = frame.time, self.seen
        if self.misses or overlaps(self.box[None], box[None])[0, 0] < ASTRAY:
            carried = [Sighting(when, start) for when, _ in self._carried]
            error = box - start
        else:
            expected = _centred(self.box.clip(0, 1))
            box = _corners(expected + DETECTION_WEIGHT * score**2 * (_centred(box) - expected))
            carried, error = list(self._carried), box - self.box
        self.settled += _in_view(
            Sighting(t, at + error * (t - since) / (time - since)) for t, at in carried if t < time
        )
        self._settle(Sighting(time, box.clip(0, 1)))
        if score >= FAINT:
            self._template, self._detected_at, self.overlooked = (self.box, frame.edges(self.box)), time, 0
        if colours is not None:
            mixed = self.colours + max(COLOUR_WEIGHT, 1 / (self.hits + 1)) * (colours - self.colours)
            self.colours = mixed / np.linalg.norm(mixed)

    def remains(self, frame: Frame) -> bool:
        """Whether its box, which the detector has overlooked, still shows what it showed at the last detection.

        So does a box that has stuck to a signpost, so only an object that was seen to stand there is trusted for long.
        """
        self.overlooked += 1
        trusted = self.is_established or self.overlooked <= MOST_OVERLOOKED
        box, edges = self._template
        return trusted and bool(edges @ frame.edges(box) >= SAME_LOOK)

    def stay(self, time: float) -> None:
        self._settle(Sighting(time, self.seen.box))

    def conclude(self, time: float, reason: str) -> None:
        """Settle the path without another detection: up to `time`, or to the first look that missed it."""
        self.reason = self.reason if self.misses else reason
        path = [*(one for one in self._carried if one.time < time), Sighting(time, self.box)]
        if path := _in_view(one for one in path if self.seen.time < one.time < self._missed_at):
            self.settled += path[:-1]
            self._settle(path[-1])

    def miss(self, time: float) -> None:
        self._missed_at = min(self._missed_at, time)
        self.misses += 1
        self.weigh(MISS)

    def is_over(self, time: float) -> bool:
        if not self.number and (self.evidence <= REFUTED or self.misses > 1):
            return True
        if self.number and self._is_speck and self.evidence < 0:
            return True
        if self.misses and not _in_view([Sighting(time, self.box), Sighting(time, self.coasted(time))]):
            return True
        centre = _centred(self.coasted(time))[:2]
        least = BORDER_PATIENCE if at_border(self.seen.box) or centre.min() < 0 or centre.max() > 1 else PATIENCE
        patience = min(max(self.seen.time - self._stand.time, least), LONGEST_PATIENCE)
        return self.misses > 1 and time - self.seen.time > patience

    def _settle(self, sighting: Sighting) -> None:
        self.seen, self.box, self.misses, self._missed_at = sighting, sighting.box, 0, math.inf
        self.settled.append(sighting)
        self._carried.clear()
        self._latest.append(sighting)
        while len(self._latest) > 2 and sighting.time - self._latest[0].time > VELOCITY_SECONDS:
            self._latest.popleft()
        since, start = self._latest[0]
        self.velocity = (_centred(sighting.box) - _centred(start))[:2] / (sighting.time - since)
        # Both sides must shift, since a box that only shrinks is being covered, and the pixels must go with them.
        shift = np.abs(sighting.box - self._stand.box).reshape(2, 2).min(axis=0)
        size = np.minimum(_centred(sighting.box), _centred(self._stand.box))[2:]
        if (np.minimum(shift, 2 * np.abs(self._travel)) > np.maximum(MOVED * size, LEAST_MOVE)).any():
            self._stand, self._travel, self.moved = sighting, np.zeros(2), True


def at_border(boxes: Array) -> Array:
    return np.asarray(((boxes < BORDER) | (boxes > 1 - BORDER)).any(axis=-1))


def _in_view(path: Iterable[Sighting]) -> list[Sighting]:
    return [Sighting(time, box.clip(0, 1)) for time, box in path if areas(box.clip(0, 1)) > IN_VIEW * areas(box)]


def _centred(box: Array) -> Array:
    return np.concatenate([(box[:2] + box[2:]) / 2, box[2:] - box[:2]])


def _corners(box: Array) -> Array:
    return np.concatenate([box[:2] - box[2:] / 2, box[:2] + box[2:] / 2])


def _log_odds(probability: float) -> float:
    return math.log(probability / (1 - probability))
