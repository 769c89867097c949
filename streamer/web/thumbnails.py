"""Chooses and fetches the stills of a recording."""

import logging
import math
import threading
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tqdm import tqdm

from streamer.analyzers.previews import THUMBNAIL_SIDE
from streamer.errors import SourceError
from streamer.media.stills import stills_of
from streamer.web.recording import Recording

log = logging.getLogger(__name__)

SMALLEST_SIDE = 128
# Stills shrink once they would hold more pixels than this many of the largest.
FULL_SIZE_STILLS = 800
# Evenly spaced stills stand in for a video that the browser cannot play: so many a source, and so many in all.
STRIP, ALL_STRIPS = 100, 500


def attach_stills(recordings: Sequence[Recording]) -> None:
    """Leave each recording with the stills that it wants, and no others."""
    wanted = [wanted_seconds(recording, among=len(recordings)) for recording in recordings]
    total = sum(map(len, wanted))
    stop = threading.Event()

    def fill(recording: Recording, seconds: set[int]) -> None:
        recording.stills = {second: still for second, still in recording.stills.items() if second in seconds}
        progress.update(len(recording.stills))
        for second, still in fetch_stills(recording, seconds - recording.stills.keys(), total, stop):
            recording.stills[second] = still
            progress.update()

    with (
        tqdm(total=total, desc="stills", unit="", leave=False, disable=None) as progress,
        ThreadPoolExecutor(2) as pool,
    ):
        try:
            list(pool.map(fill, recordings, wanted))
        finally:
            stop.set()


def wanted_seconds(recording: Recording, *, among: int) -> set[int]:
    """Those of its events, near misses and visits, and a strip that is sparser the more sources it is `among`."""
    if not (recording.clips or (recording.media and recording.header.picture)):
        return set()
    strip = min(STRIP, math.ceil(ALL_STRIPS / among)) if recording.media else 0
    peaks = [event.peak for event in recording.events.values()] + [one["peak"] for one in recording.most_uncertain()]
    wanted = set(map(int, peaks)) | {int(recording.reached * index / strip) for index in range(strip)}
    wanted |= recording.visits.stills
    limit = recording.header.settings.get("duration") or math.inf
    return {second for second in wanted if second + 0.5 <= limit}  # a still shows the middle of its second


def fetch_stills(
    recording: Recording, seconds: Collection[int], total: int, stop: threading.Event
) -> Iterator[tuple[int, bytes]]:
    """Decode stills at the size that suits a page with `total` of them."""
    if not seconds:
        return
    side = max(round(THUMBNAIL_SIDE * math.sqrt(min(FULL_SIZE_STILLS / total, 1))), SMALLEST_SIDE)
    for path, wanted in _by_file(recording, seconds):
        try:
            for second, still in stills_of(path, wanted, side):
                if stop.is_set():
                    return
                yield wanted[second], still
        except SourceError as error:
            log.warning("%s: no stills: %s", recording.name, error)


def _by_file(recording: Recording, seconds: Collection[int]) -> Iterator[tuple[Path, dict[int, int]]]:
    """The files that show these seconds, each with the recording's seconds by the nearest of its own."""
    if recording.media:
        yield recording.media, {second: second for second in seconds}
    left = set(seconds)
    for clip in recording.clips:
        if within := left.intersection(range(math.ceil(clip.start), math.floor(clip.end - 0.5) + 1)):
            left -= within
            yield clip.path, {second - round(clip.start): second for second in within}
