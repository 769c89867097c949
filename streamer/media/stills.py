"""JPEG stills of a picture, and of chosen seconds of a file."""

import contextlib
from collections import deque
from collections.abc import Collection, Iterator
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer
from av.video.reformatter import Colorspace, VideoReformatter

from streamer.errors import SourceError
from streamer.media.clock import clock_for, decoded_at, shown_at
from streamer.media.decoder import Decoder
from streamer.media.demuxer import Demuxer
from streamer.media.files import open_file
from streamer.media.hdr import is_hdr
from streamer.media.picture import WHOLE, Picture
from streamer.media.second import DecodeRequirements, Second
from streamer.media.timeline import Timed, Timeline

QUANTISER = 6
PICTURES = DecodeRequirements(picture=True)


def jpeg(picture: Picture, side: int) -> bytes:
    """The upright picture, shrunk until its longer side is at most `side` pixels."""
    scale = min(side / max(picture.size), 1.0)
    width, height = (max(round(length * scale / 2), 1) * 2 for length in picture.size)
    encoder = av.CodecContext.create("mjpeg", "w")
    encoder.width, encoder.height, encoder.pix_fmt = width, height, "yuvj420p"
    encoder.time_base, encoder.thread_count = Fraction(1), 1
    encoder.qmin = encoder.qmax = QUANTISER
    frame = VideoReformatter().reformat(
        _scaled(picture, width, height),
        format="yuvj420p",
        dst_colorspace=Colorspace.ITU601,
        dst_color_range="JPEG",
        threads=1,
    )
    frame.pts = None
    return b"".join(map(bytes, encoder.encode(frame) + encoder.encode(None)))


def _scaled(picture: Picture, width: int, height: int) -> av.VideoFrame:
    if not picture.turns and not picture.ignored and picture.region == WHOLE and not is_hdr(picture.frame):
        # FFmpeg's scaler is several times as fast at these sizes, but refuses some colour spaces.
        with contextlib.suppress(av.FFmpegError):
            return VideoReformatter().reformat(picture.frame, width, height, "rgb24", threads=1)
    return av.VideoFrame.from_ndarray(picture.rgb(width, height), format="rgb24")


def stills_of(path: Path, seconds: Collection[int], side: int) -> Iterator[tuple[int, bytes]]:
    """A still of each of these seconds that the file shows. Raises SourceError.

    It decodes only from a key frame to each second. Reading past the rest, unlike seeking, keeps the analysis's clock.
    """
    with open_file(path) as container:
        for item in _decode_towards(container, seconds):
            if isinstance(item, Second) and item.picture and item.start in seconds:
                yield int(item.start), jpeg(item.picture, side)


def lasts(path: Path, duration: float | None) -> bool:
    """Whether `path` is a media file that is `duration` seconds long, as far as either is known."""
    try:
        with open_file(path) as container:
            return not (duration and container.duration) or abs(container.duration / av.time_base - duration) <= 1
    except SourceError:
        return False


def _decode_towards(container: InputContainer, seconds: Collection[int]) -> Iterator[Timed]:
    timeline = Timeline(PICTURES)
    decoder = Decoder(container, PICTURES, timeline, clock_for(container))
    if decoder.pictures:
        decoder.pictures.drops_frames = False  # a frame may be on show for longer than its packet says
    for after_skip, packets in _needed(_video_packets(container, decoder), seconds):
        if after_skip:
            decoder.drain_video(hold_until=shown_at(packets[0]))
        for packet in packets:
            decoder.decode(packet)
            yield from timeline.closed()
    decoder.finish()
    yield from timeline.finish()


def _video_packets(container: InputContainer, decoder: Decoder) -> Iterator[av.Packet]:
    for packet in Demuxer(container):
        decoder.retime(packet)
        if packet.stream is decoder.video:
            yield packet


def _needed(packets: Iterator[av.Packet], seconds: Collection[int]) -> Iterator[tuple[bool, list[av.Packet]]]:
    """The packets that lead up to the middle of each second, and whether any were skipped before them."""
    instants = deque(second + 0.5 for second in sorted(seconds))
    waiting: list[av.Packet] = []
    skipped = False
    for packet in packets:
        if instants[0] < decoded_at(packet):  # until then, a B-frame of that instant may yet come
            yield skipped, [*waiting, packet]
            waiting, skipped = [], False
            while instants[0] < decoded_at(packet):
                instants.popleft()
                if not instants:
                    return
        elif packet.is_keyframe and waiting and shown_at(packet) <= instants[0]:
            waiting, skipped = [packet], True
        else:
            waiting.append(packet)
    if waiting:
        yield skipped, waiting
