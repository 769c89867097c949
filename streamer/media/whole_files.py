"""What is asked of a media file as a whole: its length, or its picture."""

import io
from pathlib import Path

import av

from streamer.errors import SourceError
from streamer.media.files import open_file
from streamer.media.picture import Picture
from streamer.media.stills import jpeg


def duration_of(path: Path) -> float | None:
    try:
        with open_file(path) as container:
            return container.duration / av.time_base if container.duration else None
    except SourceError:
        return None


def picture_in(image: bytes) -> Picture:
    """That of a JPEG, as it is stored. Raises SourceError."""
    try:
        with av.open(io.BytesIO(image), "r", format="jpeg_pipe") as container:
            return Picture(next(container.decode(video=0)))
    except (av.FFmpegError, StopIteration) as error:
        raise SourceError("the picture is not a JPEG that can be decoded") from error


def shrunk(image: bytes, side: int) -> bytes:
    """A JPEG whose longer side is at most `side` pixels. Raises SourceError."""
    return jpeg(picture_in(image), side)
