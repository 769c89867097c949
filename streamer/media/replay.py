"""Reads a file again, on the timeline that its analysis had."""

import itertools
import math
import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av

from streamer.errors import SourceError
from streamer.media.clock import clock_for
from streamer.media.container import Streams
from streamer.media.decoder import Decoder
from streamer.media.demuxer import Demuxer
from streamer.media.files import open_file
from streamer.media.second import DecodeRequirements
from streamer.media.timeline import SHORTEST_SECOND, TOLERANCE, Timeline
from streamer.media.video import GUESSED_TIMES, DecodeStats, quarter_turns

# How far the streams of a file may be out of step.
INTERLEAVING = 10.0


@contextmanager
def replaying(path: str, *, until: float) -> Iterator[tuple[Streams, Iterator[av.Packet]]]:
    """The streams that were analysed, and their retimed packets until a little after `until`."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise SourceError(f"{path}: this output reads its source twice, which a pipe does not allow; save it as a file")
    with open_file(Path(path)) as container:
        # Only its decoded sound tells the true times of an MPEG-TS whose sample rate changes.
        needs = DecodeRequirements(sound=container.format.name == "mpegts")
        clock, timeline = clock_for(container), Timeline(needs)
        decoder = Decoder(container, needs, timeline, clock)
        streams = decoder.streams

        def packets() -> Iterator[av.Packet]:
            for packet in Demuxer(container):
                if packet.stream in (streams.video, streams.audio):
                    decoder.retime(packet)
                    decoder.decode(packet)
                    deque(timeline.closed(), maxlen=0)
                    yield packet
                    if clock.reached > until + INTERLEAVING:
                        return

        yield streams, packets()


def frame_size(path: str) -> tuple[int, int]:
    """The width and height of a file's first frame in stored pixels, once it is upright."""
    with replaying(path, until=math.inf) as (streams, packets):
        video, stats = streams.video, DecodeStats()
        for packet in itertools.chain((one for one in packets if one.stream is video), [None]) if video else ():
            for frame in stats.decode(video and video.codec_context, packet):
                return (frame.height, frame.width) if quarter_turns(frame) % 2 else (frame.width, frame.height)
    raise SourceError(f"{path}: none of its video could be decoded")


def frame_times(path: str, *, until: float, keys_only: bool = False) -> list[float]:
    """When each video frame is shown, from the packets alone. `until` is how far the analysis reached."""
    times, end = [], 0.0
    with replaying(path, until=until) as (streams, packets):
        if (video := streams.video) is None:
            return []
        tick, exact = float(video.time_base or 1), video.container.format.name not in GUESSED_TIMES
        for packet in packets:
            time = (packet.pts if exact and packet.pts is not None else packet.dts or 0) * tick
            if packet.stream is video:
                end = max(end, time)
                # An edit list hides frames, though a key frame among them is still needed.
                if packet.is_keyframe if keys_only else not packet.is_discard:
                    times.append(time)
    # Analysis leaves out a sliver after the last whole second, but its frames are the file's too.
    limit = until + SHORTEST_SECOND if end < until + SHORTEST_SECOND else until - TOLERANCE
    return sorted(time for time in times if time < limit)
