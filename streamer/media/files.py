"""Opens a file on disk."""

import itertools
from pathlib import Path

import av
from av.container import InputContainer

from streamer.errors import SourceError
from streamer.media.container import choose_streams, open_container
from streamer.media.demuxer import Demuxer

# A playlist in a file's clothing must not make FFmpeg reach for the network; nor is "%d" in a name a pattern.
OPTIONS = {"protocol_whitelist": "file", "pattern_type": "none"}


def open_file(path: Path, hwaccel: str | None = None) -> InputContainer:
    """Raises SourceError, with the cause."""
    try:
        if path.is_dir():
            next(path.iterdir(), None)  # fails with the cause if it cannot be listed
            raise SourceError("this folder holds no video, sound or picture files")
        if path.is_file() and path.stat().st_size == 0:
            raise SourceError("the file is empty")
        # A pipe cannot be opened twice.
        needless = hwaccel and path.is_file() and not _holds_video(path)
        return open_container(f"file:{path}", options=OPTIONS, hwaccel=None if needless else hwaccel)
    except OSError as error:
        raise SourceError((error.strerror or "cannot be read").lower()) from None
    except av.FFmpegError:
        raise SourceError("not a video, sound or picture file, or one whose header or index is missing") from None


def _holds_video(path: Path) -> bool:
    """Whether there is work for a hardware decoder, which sound and a still picture are not."""
    with open_container(f"file:{path}", options=OPTIONS) as container:
        video = choose_streams(container).video
        packets = (packet for packet in Demuxer(container) if packet.stream is video)
        return video is not None and len(list(itertools.islice(packets, 2))) > 1
