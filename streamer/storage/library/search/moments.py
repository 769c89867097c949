"""Joins the matches of one place and time into a moment, so that it is one hit."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from streamer.storage.library.search.matches import Match

GOOD = math.log(2)
"""The strength of even odds."""
# In seconds. A good match that is further than the first from a moment is another; a poor one must be further off.
ADJOINING, NEARBY = 1.5, 15.0
# A moment takes in the adjoining matches that are good, or have this share of its own best one's strength.
ALIKE = 0.2
# An event that lasts longer is the background of a moment, and not its length.
LONGEST_EVENT = 60.0


@dataclass
class Moment:
    recording: int
    start: float
    end: float
    matches: list[Match]
    """The one that it was found by, then the best of each other kind that overlaps that."""

    @property
    def strength(self) -> float:
        return sum(match.strength for match in self.matches)


def best_moments(matches: Iterable[Match], events_during: Callable[[Match], Iterable[Match]], top: int) -> list[Moment]:
    tracks: dict[tuple[int, str], list[Match]] = defaultdict(list)
    for match in sorted(matches, key=lambda match: match.start):
        tracks[match.recording, match.kind].append(match)
    seeds = [seed for track in tracks for seed in _seeds(track, tracks, events_during)]
    chosen: list[Moment] = []
    taken: dict[int, list[Moment]] = defaultdict(list)
    for seed in sorted(seeds, key=lambda seed: (-seed.strength, -seed.recording, seed.start)):
        others = taken[seed.recording]
        if not any(_is_part_of(seed, other) for other in others):
            _widen(seed, tracks[seed.recording, seed.matches[0].kind], others)
            others.append(seed)
            chosen.append(seed)
            if len(chosen) == top:
                break
    return chosen


def _seeds(
    track: tuple[int, str],
    tracks: dict[tuple[int, str], list[Match]],
    events_during: Callable[[Match], Iterable[Match]],
) -> Iterator[Moment]:
    recording, kind = track
    beside = [] if kind == "concepts" else tracks.get((recording, "words" if kind == "picture" else "picture"), [])
    starts, ends, strengths = np.array([match[2:5] for match in beside]).reshape(-1, 3).T
    for match in tracks[track]:
        matches = [
            match,
            *(event for event in events_during(match) if kind != "concepts" or event.label != match.label),
        ]
        if beside and (overlapping := (starts < match.end) & (ends > match.start)).any():
            matches.append(beside[(strengths * overlapping).argmax()])
        yield Moment(recording, match.start, match.end, matches)


def _is_part_of(seed: Moment, moment: Moment) -> bool:
    distance = max(seed.start - moment.end, moment.start - seed.end)
    return distance <= (ADJOINING if seed.strength >= GOOD else NEARBY)


def _widen(moment: Moment, track: list[Match], others: list[Moment]) -> None:
    seed = moment.matches[0]
    if seed.kind == "picture":
        alike = [match for match in track if match.strength >= min(GOOD, ALIKE * seed.strength)]
        for match in alike:
            moment.end = max(moment.end, match.end) if match.start <= moment.end + ADJOINING else moment.end
        for match in reversed(alike):
            moment.start = min(moment.start, match.start) if match.end >= moment.start - ADJOINING else moment.start
    for match in moment.matches:
        if match.kind != "picture" and match.strength >= GOOD and match.end - match.start <= LONGEST_EVENT:
            moment.start, moment.end = min(moment.start, match.start), max(moment.end, match.end)
    moment.start = max([moment.start, *(other.end for other in others if other.end <= seed.start)])
    moment.end = min([moment.end, *(other.start for other in others if other.start >= seed.end)])
