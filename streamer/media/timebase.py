"""How an editing program counts a file's frames."""

import re
from pathlib import Path

import av
from av.container import InputContainer

from streamer.events.records import Header, Timebase
from streamer.media.container import choose_streams
from streamer.media.files import open_file

FASTEST = 1000
# These hold only decoding times, so every frame is shown as late as frames are reordered.
DELAYED = frozenset({"avi", "asf"})


def timebase_of(container: InputContainer, video: av.VideoStream | None) -> Timebase | None:
    if video is None or not (rate := video.guessed_rate) or not 1 / FASTEST <= rate <= FASTEST:
        return None
    holders = [video.metadata, container.metadata, *(stream.metadata for stream in container.streams.data)]
    tags = [value for metadata in holders for name, value in metadata.items() if name.lower() == "timecode"]
    timecode = next((tag for tag in tags if re.fullmatch(r"\d\d:[0-5]\d:[0-5]\d[:;]\d{2,3}", tag, re.ASCII)), None)
    start = 0.0
    if video.start_time is not None and video.time_base and container.start_time is not None:
        start = float(video.start_time * video.time_base) - container.start_time / av.time_base
    if container.format.name in DELAYED and video.codec_context:
        start += video.codec_context.reorder_depth / rate
    return Timebase(f"{rate.numerator}/{rate.denominator}", round(min(max(start, 0.0), 1e9), 6), timecode)


def header_of(path: Path) -> Header:
    """What a file's own header says of it. Raises SourceError."""
    with open_file(path) as container:
        streams = choose_streams(container)
        return Header(
            live=False,
            run="",
            sound=streams.audio is not None,
            picture=streams.video is not None,
            duration=container.duration / av.time_base if container.duration else None,
            timebase=timebase_of(container, streams.video),
        )
