"""Puts frames, samples and subtitles on one clock, and cuts them into seconds."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from streamer.arrays import Array
from streamer.media.picture import Picture
from streamer.media.second import (
    FRAME_HEIGHT,
    FRAME_WIDTH,
    SAMPLE_RATE,
    DecodeRequirements,
    Gap,
    Miniature,
    Phrase,
    Second,
    TimedPicture,
)

# Containers round timestamps to as little as a millisecond.
TOLERANCE = 0.002
LONGEST_HOLD = 60.0
SHORTEST_SECOND = 0.1
SHORTEST_GAP = 10
# In seconds: how often a frame that stays on show is given again, and how long TimedPictures wait for late sound.
REPEAT, LONGEST_WAIT = 0.5, 2
# In seconds: how much sooner than the last a live frame may follow, and the most that is expected between two.
FRAME_JITTER, LONGEST_INTERVAL = 0.02, 0.2

Timed = Second | Gap | TimedPicture


def instants(needs: DecodeRequirements) -> list[float]:
    """The moments of each second at which some view looks at the picture."""
    ticks = {index / rate for rate in {*needs.frame_rates, needs.picture_rate} for index in range(rate)}
    return sorted(ticks | {0.5} if needs.picture else ticks)


class DecodedFrame(NamedTuple):
    """The arguments of `Timeline.add_picture`."""

    picture: Picture | None
    time: float
    duration: float
    grey: Array | None = None
    miniature: Array | None = None


@dataclass
class _Draft:
    sound: Array | None = None
    picture: Picture | None = None
    opening: Picture | None = None
    skipped: bool = False
    greys: dict[float, Array] = field(default_factory=dict)
    timed: list[TimedPicture] = field(default_factory=list)
    miniatures: list[Miniature] = field(default_factory=list)


class Timeline:
    """Takes timed pictures and sound in any interleaving, and gives whole seconds in order.

    A second closes when sound and picture have both reached its end, or when one has fallen further behind the other
    than its patience. A frame up to `early` before a second's end may close it, where no view looks later.
    """

    def __init__(
        self,
        needs: DecodeRequirements,
        *,
        start: int = 0,
        sound_patience: float = 10.0,
        picture_patience: float = LONGEST_HOLD,
        early: float = 0.0,
    ) -> None:
        self.expect_sound = needs.sound
        self.expect_picture = bool(instants(needs))
        self.late_seconds = 0.0
        """How much sound and picture came after its second had closed."""
        self.read_until = math.inf
        """How far a file has been read. Long, reordered frames are stored well before the sound of their time."""
        self._needs, self._early = needs, early
        self._instants = instants(needs)
        self._sound_patience, self._picture_patience = sound_patience, picture_patience
        self._next = start
        self._drafts: defaultdict[int, _Draft] = defaultdict(_Draft)
        self._undecoded: set[int] = set()
        self._phrases: list[Phrase] = []
        self._lasts = self._sound_until = self._shown_from = self._shown_until = float(start)
        self._shown: Picture | None = None
        self._shown_grey: Array | None = None
        self._last_tick, self._last_timed = -1, -math.inf
        self._interval, self._given_early = 0.0, -1

    @property
    def reached(self) -> float:
        """The latest time that sound or picture covers."""
        return max(self._sound_until, self._shown_until)

    def add_sound(self, samples: Array, time: float) -> None:
        """Place samples at SAMPLE_RATE: (count, 1) or (count, 2). Holes between calls stay silent."""
        position = round(time * SAMPLE_RATE)
        self._sound_until = max(self._sound_until, (position + len(samples)) / SAMPLE_RATE)
        while len(samples):
            index, offset = divmod(position, SAMPLE_RATE)
            part, samples = samples[: SAMPLE_RATE - offset], samples[SAMPLE_RATE - offset :]
            position += len(part)
            if index >= self._next:
                draft = self._drafts[index]
                if draft.sound is None:
                    draft.sound = np.zeros((2, SAMPLE_RATE), np.float32)
                draft.sound[:, offset : offset + len(part)] = part.T
            elif index >= 0:
                self.late_seconds += len(part) / SAMPLE_RATE

    def add_picture(
        self,
        picture: Picture | None,
        time: float,
        duration: float,
        grey: Array | None = None,
        miniature: Array | None = None,
    ) -> None:
        """Show `picture` from `time` until the next one, or for `duration` if none follows in time.

        A frame that is not on show in the middle of a second may come as just its `grey` version, or as neither.
        """
        time = max(time, self._shown_from)
        if time < self._next - TOLERANCE:
            self.late_seconds += min(duration, self._next - time)
        self._show_until(time if time - self._shown_from <= LONGEST_HOLD else self._shown_until)
        self._shown, self._shown_grey = picture, grey
        self._interval = min(time - self._shown_from, LONGEST_INTERVAL)
        self._shown_from, self._shown_until = time, time + min(duration, LONGEST_HOLD)
        if miniature is not None:
            self._drafts[max(math.floor(time), self._next)].miniatures.append(Miniature(time, duration, miniature))

    def end_picture(self, time: float) -> None:
        """Take the last picture off show at `time`, where the recording pauses."""
        self._show_until(time)
        self._shown, self._shown_grey, self._shown_until = None, None, time

    def hold_picture(self, until: float) -> None:
        """Keep the last picture on show, in place of frames that are not decoded."""
        self._shown_until = max(self._shown_until, until)

    def skip(self, index: int) -> None:
        """Note that frames of this second are left out."""
        self._drafts[index].skipped = True

    def add_phrase(self, phrase: Phrase) -> None:
        self._phrases.append(phrase)

    def add_undecoded(self, start: float, end: float) -> None:
        """Note that a stream which is not decoded covers this time, so that it is no gap."""
        self._undecoded.update(range(max(math.floor(start), self._next), math.ceil(end - TOLERANCE)))

    def extend(self, time: float) -> None:
        """Note that the source lasts until `time`, though nothing that was decoded shows it."""
        self._lasts = max(self._lasts, time)

    def closed(self) -> Iterator[Timed]:
        """Give the seconds that have closed since the last call, and the TimedPictures of those and the next."""
        shown = self._shown_from + TOLERANCE + (self._early if self._shown else 0.0)
        shown -= SHORTEST_SECOND if self._needs.miniatures else 0.0  # a sliver may have to join this second
        lead = max(self._sound_until, shown)
        sound = max(self._sound_until, min(lead, self.read_until) - self._sound_patience) if self.expect_sound else lead
        # Sound that has leapt over a pause is not yet far ahead.
        overdue = lead - self._picture_patience if len(self._drafts) >= self._picture_patience else shown
        picture = max(shown, overdue) if self.expect_picture else lead
        yield from self._cut(math.floor(min(sound, picture)))
        if self._needs.picture_rate:
            for index in range(self._next, max(math.floor(self._shown_from) - LONGEST_WAIT, self._next) + 1):
                if index not in self._drafts:  # a Gap may have to come first
                    break
                yield from self._take_timed(index)

    def early(self) -> Second | None:
        """The next second's picture and frames, once, as soon as the frame on show at its last instant has come.

        That is judged by the time between the last two frames, since a stream's stated durations are guesses.
        """
        index = self._next
        last = index + max(self._instants, default=0)
        if index == self._given_early or index not in self._drafts or not self._shown:
            return None
        if self._shown_from + max(self._interval - FRAME_JITTER, TOLERANCE) < last:
            return None
        self._given_early, draft = index, self._drafts[index]
        greys = draft.greys | {one: self._grey() for one in self._instants if self._is_on_show(index + one)}
        picture = self._shown if self._is_on_show(index + 0.5) else draft.picture
        return Second(float(index), index + 1.0, picture=picture, frames=self._frames(greys))

    def _is_on_show(self, time: float) -> bool:
        return self._shown_from <= time + TOLERANCE

    def _frames(self, greys: dict[float, Array]) -> dict[int, Array]:
        return {rate: _stack(greys, rate) for rate in self._needs.frame_rates if len(greys) > 1}

    def finish(self) -> Iterator[Timed]:
        """Give all that is left."""
        end = max(self.reached, self._lasts)
        # A sliver past the last whole second is codec padding, and too short to judge.
        if end % 1 < SHORTEST_SECOND and end >= 1:
            end = math.floor(end)
            if end - 1 in self._drafts and end in self._drafts:
                self._drafts[end - 1].miniatures += self._drafts[end].miniatures
        return self._cut(end)

    def _cut(self, end: float) -> Iterator[Timed]:
        while self._next < end:
            if self._shown_from < self._next + 1:
                self._show_until(min(self._shown_until, self._next + 1))
            index = self._next
            if index in self._undecoded:
                self._undecoded.remove(index)
            elif index not in self._drafts:
                resumes = min([math.floor(end), *self._drafts, *self._undecoded, *self._showing_after(index)])
                if resumes - index >= SHORTEST_GAP:
                    self._next = resumes
                    yield Gap(index, resumes, "nothing recorded")
                    continue
            yield from self._take_timed(index)
            self._next += 1
            yield self._second(index, min(index + 1, end), self._drafts.pop(index, _Draft()))

    def _take_timed(self, index: int) -> list[TimedPicture]:
        if index not in self._drafts:
            return []
        timed, self._drafts[index].timed = self._drafts[index].timed, []
        return timed

    def _showing_after(self, index: int) -> list[int]:
        return [math.floor(self._shown_from)] if self._shown_from > index else []

    def _show_until(self, end: float) -> None:
        """Hand the picture on show to every instant from its start until `end`."""
        if self._shown is None and self._shown_grey is None:
            return
        for index in range(max(math.floor(self._shown_from), self._next), math.ceil(end - TOLERANCE)):
            draft = self._drafts[index]
            # The second may end before its middle, or its pictures begin after it.
            if self._needs.picture and (draft.picture is None or self._shown_from <= index + 0.5 + TOLERANCE):
                draft.picture = self._shown or draft.picture
            if self._needs.busyness and self._needs.picture and self._shown_from <= index + TOLERANCE:
                draft.opening = self._shown
            for instant in self._instants if self._needs.frame_rates else ():
                if self._shown_from <= index + instant + TOLERANCE < end:
                    draft.greys[instant] = self._grey()
            self._sample(draft, index, end)

    def _sample(self, draft: _Draft, index: int, end: float) -> None:
        rate = self._needs.picture_rate
        for tick in range(max(index * rate, self._last_tick + 1), (index + 1) * rate):
            if self._shown and self._shown_from <= tick / rate + TOLERANCE < end:
                self._last_tick, is_new = tick, self._shown_from > self._last_timed
                if is_new or tick / rate + TOLERANCE >= self._last_timed + REPEAT:
                    self._last_timed = self._shown_from if is_new else tick / rate
                    draft.timed.append(TimedPicture(self._last_timed, self._shown))

    def _grey(self) -> Array:
        if self._shown_grey is None:
            assert self._shown is not None
            self._shown_grey = self._shown.grey(FRAME_WIDTH, FRAME_HEIGHT)
        return self._shown_grey

    def _second(self, index: int, end: float, draft: _Draft) -> Second:
        self._phrases = [phrase for phrase in self._phrases if phrase.end > index]
        return Second(
            float(index),
            float(end),
            sound=None if draft.sound is None else _mono(draft.sound)[: max(round((end - index) * SAMPLE_RATE), 1)],
            picture=draft.picture,
            skipped=draft.skipped,
            opening=draft.opening,
            frames=self._frames(draft.greys),
            phrases=tuple(phrase for phrase in self._phrases if phrase.start < end),
            miniatures=tuple(draft.miniatures),
        )


def _mono(channels: Array) -> Array:
    """The mean of both channels, unless they cancel, as when a balanced microphone is wired to a stereo jack."""
    mean, difference = (channels[0] + channels[1]) / 2, (channels[0] - channels[1]) / 2
    return difference if np.square(difference).sum() > 4 * np.square(mean).sum() else mean


def _stack(greys: dict[float, Array], rate: int) -> Array:
    """The frames at `rate`, with the first and last repeated where the second is not covered."""
    frames = [greys[min(greys)]]
    for index in range(rate):
        frames.append(greys.get(index / rate, frames[-1]))
    return np.stack(frames[1:])
