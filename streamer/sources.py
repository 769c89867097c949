"""Turns the paths, folders and patterns that users type into files."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from streamer.media.files import FileSource
from streamer.media.paths import matches, media_in
from streamer.settings import Settings


@dataclass(frozen=True)
class FileInput:
    name: str
    """As it was typed or found. Records carry this."""
    path: Path
    """Absolute, so that it means the same to a worker."""
    relative: Path
    """Its place below the folder that all the inputs share."""

    def source(self, settings: Settings) -> FileSource:
        skim = not settings.every_frame
        return FileSource(self.path, name=self.name, fast=settings.fast, skim=skim, hwaccel=settings.hwaccel)


def find_files(locations: Iterable[str | Path]) -> list[FileInput]:
    """Every file that paths, folders and patterns name, once each. One that names nothing is kept, to fail later."""
    found: dict[Path, str] = {}
    roots = set()
    for location in locations:
        path = Path(os.path.expanduser(location))
        if os.path.isdir(path) and (files := media_in(path)):
            roots.add(os.path.abspath(path))
        else:
            files = [path] if os.path.lexists(path) else matches(str(path)) or [path]
            roots.update(os.path.dirname(os.path.abspath(file)) for file in files)
        for file in files:
            found.setdefault(Path(os.path.abspath(file)), str(file))
    one_drive = len({Path(root).anchor for root in roots}) == 1
    shared = len(Path(os.path.commonpath(list(roots))).parts) if one_drive else 0
    return [
        FileInput(name, path, Path(*path.parts[shared:]) if shared else Path(path.drive.strip(":\\"), *path.parts[1:]))
        for path, name in found.items()
    ]
