"""Writes photos as a video."""

from collections.abc import Sequence
from pathlib import Path

import av

from streamer.files import replacing

WIDTH, HEIGHT, RATE = 640, 426, 10


def write_slideshow(photos: Sequence[Path], path: Path, *, seconds: int) -> None:
    """Write a silent H.264 video that shows each of `photos` for `seconds`."""
    with replacing(path) as partial, av.open(str(partial), "w") as video:
        stream = video.add_stream("h264", RATE, {"preset": "ultrafast"}, width=WIDTH, height=HEIGHT)
        for number, photo in enumerate(photos):
            with av.open(str(photo)) as still:
                frame = next(still.decode(video=0)).reformat(WIDTH, HEIGHT, "yuv420p", dst_color_range="MPEG")
            frame.time_base, frame.pict_type = 1 / stream.codec_context.framerate, av.video.frame.PictureType.NONE
            for tick in range(seconds * RATE):
                frame.pts = number * seconds * RATE + tick
                video.mux(stream.encode(frame))
        video.mux(stream.encode())
