"""Chooses and fetches the stills of a recording."""

import logging
import math
import threading
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from tqdm import tqdm

from streamer.analysis import Analysis
from streamer.errors import SourceError
from streamer.media.second import Second
from streamer.media.source import Item, Source
from streamer.media.stills import jpeg, stills_of
from streamer.outputs.report.recording import Recording

log = logging.getLogger(__name__)

LARGEST_SIDE, SMALLEST_SIDE = 480, 128
# Stills shrink once they would hold more pixels than this many of the largest.
FULL_SIZE_STILLS = 800
# Evenly spaced stills stand in for a video that the browser cannot play: so many a source, and so many in all.
STRIP, ALL_STRIPS = 100, 500
SHORT_FILE = 600


def keep_stills(stills: dict[int, bytes], source: Source, item: Item, _: Analysis) -> None:
    """Observe a short file. A still of each second costs less than decoding it again for those that are wanted."""
    if isinstance(item, Second) and item.picture and source.facts.media.get("duration", math.inf) <= SHORT_FILE:
        stills[int(item.start)] = jpeg(item.picture, LARGEST_SIDE)


def illustrate(recordings: Sequence[Recording]) -> None:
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
    """The peaks of its events and doubts, and a strip that is the sparser the more sources it is `among`."""
    if not (recording.media and recording.header.get("picture")):
        return set()
    strip = min(STRIP, math.ceil(ALL_STRIPS / among))
    peaks = {int(moment["peak"]) for moment in [*recording.events.values(), *recording.doubtful()]}
    wanted = peaks | {int(recording.reached * index / strip) for index in range(strip)}
    limit = recording.header.get("settings", {}).get("duration") or math.inf
    return {second for second in wanted if second + 0.5 <= limit}  # a still shows the middle of its second


def fetch_stills(
    recording: Recording, seconds: Collection[int], total: int, stop: threading.Event
) -> Iterator[tuple[int, bytes]]:
    """Decode stills at the size that suits a page with `total` of them."""
    if not (recording.media and seconds):
        return
    side = round(LARGEST_SIDE * math.sqrt(min(FULL_SIZE_STILLS / total, 1)))
    try:
        for still in stills_of(recording.media, seconds, max(side, SMALLEST_SIDE)):
            if stop.is_set():
                return
            yield still
    except SourceError as error:
        log.warning("%s: no stills: %s", recording.name, error)
