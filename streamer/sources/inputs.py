"""Turns the paths, folders and patterns that users type into files."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from streamer.config.settings import Settings
from streamer.paths import files_in, is_media, matches, warn_of_unknown
from streamer.sources.files import FileSource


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
    met: set[Path] = set()
    for location in locations:
        path = Path(os.path.expanduser(location))
        if os.path.isdir(path):
            candidates = files_in(path)
            files = list(filter(is_media, candidates))
        else:
            candidates = [path] if os.path.lexists(path) else matches(str(path))
            # An ending that the user typed is asked for, known or not.
            files = [file for file in candidates if is_media(file) or (path.suffix and file.suffix == path.suffix)]
        met.update(Path(os.path.abspath(file)) for file in candidates)
        if files and os.path.isdir(path):
            roots.add(os.path.abspath(path))
        else:
            files = files or [path]
            roots.update(os.path.dirname(os.path.abspath(file)) for file in files)
        for file in files:
            found.setdefault(Path(os.path.abspath(file)), str(file))
    warn_of_unknown(sorted(met - found.keys()))
    one_drive = len({Path(root).anchor for root in roots}) == 1
    shared = len(Path(os.path.commonpath(list(roots))).parts) if one_drive else 0
    return [
        FileInput(name, path, Path(*path.parts[shared:]) if shared else Path(path.drive.strip(":\\"), *path.parts[1:]))
        for path, name in found.items()
    ]
