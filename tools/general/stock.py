"""Sound effects, voices and music from free games and toys, as Debian packages them.

The labelled sets hold some sixty kinds of sound. A network that has heard no others takes a violin for a car's horn.
"""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from tools.debian import unpacked

PACKAGES = (
    "asterisk-moh-opsound-wav",
    "freedroidrpg-data",
    "lincity-ng-data",
    "megaglest-data",
    "scratch",
    "sonic-pi-samples",
    "tuxpaint-stamps-default",
    "wesnoth-1.16-data",
    "widelands-data",
)
SUFFIXES = {".flac", ".mp3", ".ogg", ".wav"}
MOST_OF_A_KIND = 300
# The few whose names say that they are one of the concepts.
NAMED = {
    "babycry": "baby_cry",
    "dog": "dog_bark",
    **dict.fromkeys(("blackcat", "cat", "kitten", "meow"), "cat"),
}


@dataclass(frozen=True)
class Stock:
    path: Path
    label: str
    group: str


def stock() -> Iterator[Stock]:
    for package in PACKAGES:
        folder = unpacked(package)
        paths = [path for path in folder.rglob("*") if path.suffix in SUFFIXES and not path.is_symlink()]
        paths.sort(key=lambda path: (_is_spoken(path), zlib.crc32(bytes(path.relative_to(folder)))))
        for spoken, some in groupby(paths, _is_spoken):
            for path in list(some)[:MOST_OF_A_KIND]:
                name = re.sub(r"[-_\d]+$", "", path.stem.lower())  # takes of one sound are numbered
                yield Stock(path, NAMED.get(name, f"{package}{' voices' * spoken}"), f"{package} {name}")


def _is_spoken(path: Path) -> bool:
    """Tux Paint says the name of each of its stamps in many languages."""
    return "_desc" in path.stem
