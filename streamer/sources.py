"""Turns what users type into sources."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from streamer.media.files import FileSource
from streamer.media.paths import matches, media_in
from streamer.settings import Settings


@dataclass(frozen=True)
class FileInput:
    path: Path
    relative: Path
    """Its place below the folder that was named, or just its name."""

    def source(self, settings: Settings) -> FileSource:
        return FileSource(self.path, fast=settings.fast, skim=not settings.every_frame, hwaccel=settings.hwaccel)


def find_files(locations: Iterable[str | Path]) -> list[FileInput]:
    """Every file that paths, folders and patterns name, once each. One that names nothing is kept, to fail later."""
    found: dict[str, FileInput] = {}
    for location in locations:
        path = Path(os.path.expanduser(location))  # noqa: PTH111
        if os.path.isdir(path):  # noqa: PTH112
            inputs = [FileInput(file, file.relative_to(path)) for file in media_in(path)]
        else:
            files = [] if os.path.lexists(path) else matches(str(path))
            inputs = [FileInput(file, Path(file.name)) for file in files]
        for one in inputs or [FileInput(path, Path(path.name))]:
            found.setdefault(os.path.abspath(one.path), one)  # noqa: PTH100
    return list(found.values())
