"""How an editing program counts a file's frames."""

import re
from pathlib import Path

import av
from av.container import InputContainer

from streamer.events.records import Timebase
from streamer.media.container import choose_streams
from streamer.media.files import open_file

FASTEST = 1000


def timebase_of(container: InputContainer, video: av.VideoStream | None) -> Timebase | None:
    if video is None or not (rate := video.guessed_rate) or not 1 / FASTEST <= rate <= FASTEST:
        return None
    tags = [stream.metadata.get("timecode", "") for stream in (video, *container.streams.data)]
    tags.append(container.metadata.get("timecode", ""))
    timecode = next((tag for tag in tags if re.fullmatch(r"\d\d:[0-5]\d:[0-5]\d[:;]\d{2,3}", tag, re.ASCII)), None)
    start = 0.0
    if video.start_time is not None and video.time_base and container.start_time is not None:
        start = float(video.start_time * video.time_base) - container.start_time / av.time_base
    return Timebase(f"{rate.numerator}/{rate.denominator}", round(min(max(start, 0.0), 1e9), 6), timecode)


def read_timebase(path: Path) -> Timebase | None:
    """None for sound alone. Raises SourceError."""
    with open_file(path) as container:
        return timebase_of(container, choose_streams(container).video)
