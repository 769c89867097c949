"""The one tag in streamer's MP4s, which says what each was written as. An editor that saves the file replaces it."""

import re
from pathlib import Path

import av

from streamer.files import tail_of
from streamer.media.writing.tracks import VIDEO_RATE

# FFmpeg writes the tags last.
TAG_BYTES = 256


def tags_for(mark: str) -> dict[str, str]:
    return {"encoding_tool": f"streamer ({mark})"}


def mark_of(path: Path) -> str | None:
    found = re.search(rb"\xa9too.{16}streamer \(([ -~]*)\)\Z", tail_of(path, TAG_BYTES), re.DOTALL)
    return found[1].decode() if found else None


def resembles_unmarked_clip(path: Path) -> bool:
    """Whether a file is laid out as the first release's clips, which have no mark. Others can be, too."""
    if not re.search(rb"\xa9too.{16}Lavf[\d.]+\Z", tail_of(path, TAG_BYTES), re.DOTALL):
        return False
    try:
        with av.open(f"file:{path}", format="mp4") as clip:
            return all(video.time_base and 1 / video.time_base == VIDEO_RATE for video in clip.streams.video)
    except av.FFmpegError:
        return False
