"""Finds the files that a path, folder or pattern stands for."""

import glob
import os
from pathlib import Path

VIDEO = """
    264 265 360 3g2 3gp 3gpp asf avi dav divx dv f4v flv gif h264 h265 hevc insv m1v m2t m2ts m2v m4v mjpeg mjpg mkv mod
    mov mp4 mpeg mpg mts mxf nut ogm ogv qt rm rmvb tod ts vob vro webm wmv wtv y4m
"""
SOUND = "aac ac3 aif aifc aiff amr ape au caf eac3 flac m4a m4b mka mp2 mp3 oga ogg opus w64 wav weba wma wv"
PICTURES = "avif bmp heic heif jfif jp2 jpe jpeg jpg pgm png ppm tif tiff webp"
MEDIA_SUFFIXES = frozenset(f".{suffix}" for suffix in f"{VIDEO} {SOUND} {PICTURES}".split())


def media_in(folder: Path) -> list[Path]:
    """The video, sound and picture files below `folder`, in order. Hidden ones, such as macOS's `._x.mp4`, are not.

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
        found += filter(_is_media, (Path(parent, name) for name in files))
    return sorted(found + [Path(failure.filename) for failure in failures])


def matches(pattern: str) -> list[Path]:
    """The media files that a pattern with `*`, `?` or `**` matches, for shells that leave it unexpanded."""
    return sorted(filter(_is_media, map(Path, glob.glob(pattern, recursive=True))))


def _is_media(path: Path) -> bool:
    return path.suffix.lower() in MEDIA_SUFFIXES and not path.name.startswith(".")
