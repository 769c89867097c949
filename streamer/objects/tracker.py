"""Multi-object tracking by detection, with optical flow between the detector's passes."""

from collections import deque

import numpy as np

from streamer.arrays import Array
from streamer.config.shapes import Polygon, foot
from streamer.media.picture import WHOLE, Picture, covered
from streamer.networks.boxes import Detections, overlaps
from streamer.networks.detector import Detector, detect
from streamer.objects import flow
from streamer.objects.attention import Attention, Look
from streamer.objects.classes import Classes
from streamer.objects.colours import colours
from streamer.objects.frames import Frame
from streamer.objects.matching import PART, SAME_BOX, match, share_inside, without_parts
from streamer.objects.track import FAINT, MISS, NEUTRAL_SCORE, SURE, Track

STIRRING = 0.03  # the share of a box that has changed
CROWDED = 0.3  # the share of a box that lies in others, from which its colours are theirs too
# Once it has had these seconds to find what was there, the detector must be surer of a place where nothing has changed.
# It sees the same pixels for hours, and would otherwise take a shrub for a car sooner or later.
STOCKTAKING, UNCHANGED_SCORE = 10.0, 0.95
MOST_TRIES = 8
TRACE_BACK = 3.0  # seconds
CROP_EDGE = 0.01  # of the crop


class Tracker:
    """Is pushed pictures in order of time, about ten a second."""

    def __init__(self, detector: Detector, classes: Classes, ignored: tuple[Polygon, ...] = ()) -> None:
        self.tracks: list[Track] = []
        """All that are followed. Those with a number are confirmed."""
        self._detector, self._classes, self._ignored = detector, classes, ignored
        self._numbered, self._began = 0, 0.0
        self._last: Frame | None = None
        self._attention: Attention
        self._cut_off: list[Array] = []
        self._recent: deque[tuple[float, Array]] = deque()

    def push(self, time: float, picture: Picture) -> list[Track]:
        """Update `tracks`, and give those that have ended."""
        frame, last = Frame(time, picture), self._last
        if frame.is_dark:  # a parked car is still there, but one who has switched the light off is not
            for track in self.tracks:
                if not track.is_established:
                    track.miss(time)
            return self._retire(time)
        ended = self.end("cut", last.time) if last and frame.is_cut_from(last) else []
        if self._last is None:
            self._began = time
            self._attention = Attention(frame, ~covered(self._ignored, WHOLE, frame.coarse.shape))
        else:
            self._attention.observe(frame)
            self._carry(self._last, frame)
        self._last = frame
        if self._attention.changes.any() or not self._recent:
            self._recent.appendleft((time, frame.fine))
        while self._recent[-1][0] < time - TRACE_BACK and len(self._recent) > 1:
            self._recent.pop()
        followed = [track.box for track in self.tracks if track.stirs or self._is_pending(track)]
        awaited = [track.box for track in self.tracks if track.misses]
        if look := self._attention.next_look(followed + self._cut_off, awaited):
            self._look(frame, look)
            ended += self._retire(time)
        self._confirm(frame)
        return ended

    def _retire(self, time: float) -> list[Track]:
        over = [track for track in self.tracks if track.is_over(time)]
        self.tracks = [track for track in self.tracks if track not in over]
        for track in over:
            track.conclude(time, "left")
        return [track for track in over if track.number]

    def end(self, reason: str, time: float) -> list[Track]:
        """End all tracks, as at a cut or a gap, and give the confirmed ones."""
        ended, self.tracks = [track for track in self.tracks if track.number], []
        for track in ended:
            track.conclude(time, reason)
        self._last, self._cut_off = None, []
        self._recent.clear()
        return ended

    def _is_pending(self, track: Track) -> bool:
        """Whether another look would settle what it is, though it does not move."""
        if track.number:
            return track.score < FAINT and not (track.misses or track.overlooked)
        return track.close_up is not False and track.hits < MOST_TRIES

    def _carry(self, last: Frame, frame: Frame) -> None:
        for track in self.tracks:
            if not track.stirs and self._attention.share_changed(track.box) > STIRRING:
                track.stir(last.time)
        elapsed = frame.time - last.time
        if moving := [track for track in self.tracks if track.stirs]:
            expected = np.array([track.flow for track in moving]) * elapsed
            found = flow.shifts(last.fine, frame.fine, np.array([track.box for track in moving]), expected)
            for track, shift in zip(moving, found, strict=True):
                track.carry(frame.time, elapsed, track.velocity * elapsed if np.isnan(shift[0]) else shift)

    def _look(self, frame: Frame, look: Look) -> None:
        found, cut_off = self._detect(frame, look)
        by_family = without_parts(found.boxes, self._classes.by_family(found.scores))
        wanted = np.flatnonzero(by_family.max(axis=1) >= FAINT).tolist()
        palette = {index: colours(frame.picture, found.boxes[index]) for index in wanted}
        crowded = share_inside(found.boxes, found.boxes[wanted]) > 1 + CROWDED
        pairs = match(self.tracks, frame.time, found.boxes, by_family, palette)
        for track in self.tracks:
            if (index := pairs.get(track)) is not None:
                score = float(by_family[index, track.family])
                track.correct(frame, found.boxes[index], score, None if crowded[index] else palette.get(index))
                track.vote(found.scores[index], score)
            elif track.stirs or track.misses or share_inside(track.box[None], np.array([look.region]))[0] > 0.99:
                if track.number and track.remains(frame) and not self._is_double(track):
                    track.stay(frame.time)
                else:
                    track.miss(frame.time)
        self._attention.note(frame, look, [track.box for track in self.tracks if track.stirs and track.number])
        for track in self.tracks:
            track.stirs = False
        for index in (index for index in wanted if index not in pairs.values()):
            family, box = int(by_family[index].argmax()), found.boxes[index]
            could_be_new = frame.time < self._began + STOCKTAKING or self._attention.share_changed(box) > STIRRING
            neutral = NEUTRAL_SCORE if could_be_new else UNCHANGED_SCORE
            if by_family[index, family] >= max(SURE, neutral) and self._is_new(box, family):
                self.tracks.append(track := Track(frame, box, family, palette[index], neutral))
                track.vote(found.scores[index], float(by_family[index, family]))
        # What the crop has cut through is looked at again, with room around it.
        families = self._classes.by_family(cut_off.scores)
        self._cut_off = [
            box + (box - np.roll(box, 2))
            for box, scores in zip(cut_off.boxes, families, strict=True)
            if scores.max() >= SURE and self._attention.share_changed(box) and self._is_new(box, int(scores.argmax()))
        ]

    def _detect(self, frame: Frame, look: Look) -> tuple[Detections, Detections]:
        """The detections that are whole, and those that the edge of the crop cuts through."""
        found = detect(self._detector, frame.picture.crop(look.region), look.side)
        boxes, region = found.boxes.astype(float), np.array(look.region)
        near = np.abs(boxes - region) < CROP_EDGE * np.tile(region[2:] - region[:2], 2)
        cut = (near & (region > 0) & (region < 1)).any(axis=1)
        kept = np.array([not any(shape.contains(foot(box)) for shape in self._ignored) for box in boxes], bool)
        whole, cut = kept & ~cut, kept & cut
        return Detections(boxes[whole], found.scores[whole]), Detections(boxes[cut], found.scores[cut])

    def _is_new(self, box: Array, family: int) -> bool:
        """Detectors also give boxes for a part of an object, and for several objects together."""
        known = np.array([track.box for track in self.tracks if track.family == family and not track.misses])
        if not len(known):
            return True
        return bool(share_inside(box[None], known)[0] < PART and share_inside(known, box[None]).max() < PART)

    def _is_double(self, track: Track) -> bool:
        others = [one.box for one in self.tracks if one.number and one.family == track.family and one is not track]
        return bool(others) and share_inside(track.box[None], np.array(others))[0] > PART

    def _confirm(self, frame: Frame) -> None:
        for track in sorted((track for track in self.tracks if not track.number), key=lambda track: -track.evidence):
            fresh = not track.misses and frame.time > track.seen.time and track.close_up is None
            if self._is_double(track):
                continue
            if fresh and track.evidence > 0 and (look := self._attention.close_up(frame, track.box)):
                self._verify(frame, look, track)
            if track.is_proven and (concept := self._classes.elected(track.votes, track.family, track.close_up)):
                self._numbered += 1
                track.number, track.concept = self._numbered, concept
                track.precede(flow.traced_back(self._recent, *track.settled[0]))

    def _verify(self, frame: Frame, look: Look, track: Track) -> None:
        found = detect(self._detector, frame.picture.crop(look.region), look.side)
        same = np.flatnonzero(overlaps(track.box[None], found.boxes)[0] > SAME_BOX / 2)
        scores = self._classes.by_family(found.scores[same])[:, track.family]
        track.close_up = bool(scores.max(initial=0) >= NEUTRAL_SCORE)
        if len(same):
            track.vote(found.scores[same[scores.argmax()]], float(scores.max()))
        else:
            track.weigh(MISS)
