"""Finds the files that a path, folder or pattern stands for."""

import glob
import logging
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

VIDEO = """
    264 265 360 3g2 3gp 3gpp asf avi dav divx dv f4v flv gif h264 h265 hevc insv ivf lrf lrv m1v m2t m2ts m2v m4v
    mjpeg mjpg mkv mod mov mp4 mpeg mpg mts mxf nut ogm ogv qt rm rmvb tod tp trp ts vob vro webm wmv wtv y4m
"""
SOUND = "aac ac3 aif aifc aiff amr ape au caf eac3 flac m4a m4b mka mp2 mp3 oga ogg opus w64 wav weba wma wv"
PICTURES = "avif bmp heic heif jfif jp2 jpe jpeg jpg pgm png ppm tif tiff webp"
MEDIA_SUFFIXES = frozenset(f".{suffix}" for suffix in f"{VIDEO} {SOUND} {PICTURES}".split())
# Subtitles, cameras' and editors' notes, and what streamer writes: nobody expects these to be annotated.
SIDECARS = """
    aae ass csv db db-shm db-wal
    edl geojson htm html ini json jsonl log md model nfo otio srt ssa sub thm toml tsv txt vtt xml xmp
"""
SIDECAR_SUFFIXES = frozenset(f".{suffix}" for suffix in SIDECARS.split())
SUFFIXES_NAMED = 5


def media_in(folder: Path) -> list[Path]:
    """The video, sound and picture files below `folder`, in order. One warning counts those of unknown kinds."""
    files = files_in(folder)
    warn_of_unknown(path for path in files if not is_media(path))
    return list(filter(is_media, files))


def files_in(folder: Path) -> list[Path]:
    """The files below `folder`, in order, without hidden ones such as macOS's `._x.mp4`.

    A subfolder that cannot be listed is given as it is, so that reading it fails where the user will see it.
    """
    found: list[Path] = []
    failures: list[OSError] = []
    seen = set()
    for parent, folders, files in os.walk(folder, onerror=failures.append, followlinks=True):
        if (real := Path(parent).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found += (Path(parent, name) for name in files if not name.startswith("."))
    return sorted(found + [Path(failure.filename) for failure in failures])


def matches(pattern: str) -> list[Path]:
    """The files that a pattern with `*`, `?` or `**` matches, for shells that leave it unexpanded."""
    paths = map(Path, glob.glob(pattern, recursive=True))
    return sorted(path for path in paths if not path.name.startswith(".") and not os.path.isdir(path))


def is_media(path: Path) -> bool:
    """By its ending. A folder that `files_in` could not list may hold some."""
    return path.suffix.lower() in MEDIA_SUFFIXES or os.path.isdir(path)


def warn_of_unknown(left_out: Iterable[Path]) -> None:
    """Count, in one message, the files that were left out and might be recordings."""
    suffixes = (path.suffix.lower() for path in left_out)
    if counts := Counter(suffix or "without an ending" for suffix in suffixes if suffix not in SIDECAR_SUFFIXES):
        kinds = ", ".join(f"{count} {suffix}" for suffix, count in counts.most_common(SUFFIXES_NAMED))
        logging.getLogger(__name__).warning(
            "left out %d file(s) of unknown kinds (%s); name a file, or its ending in a pattern, to have it read",
            counts.total(),
            kinds + ", ..." * (len(counts) > SUFFIXES_NAMED),
        )
