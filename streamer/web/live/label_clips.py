"""The files that labels point at: which footage covers a span, and the clips that are kept beside the labels file."""

import os
import re
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from streamer.errors import SourceError
from streamer.files import replacing
from streamer.media.files import open_file
from streamer.media.ring_buffer import Excerpt
from streamer.names import slug
from streamer.web.live.footage import StoredFootage

CLIP_NAME = re.compile(r"\d{8}-\d{6}-(?P<source>[^-]*)-[^-]*-[0-9a-f]{6}\.mp4")
# What is left over beside a longer part is not worth a clip of its own.
SHORTEST_PART = 0.5


@dataclass(frozen=True)
class Piece:
    """Footage from `start` to `end` of a source's run."""

    start: float
    end: float
    start_utc: datetime | None
    content: Excerpt | StoredFootage


def measured(stored: Sequence[StoredFootage]) -> list[Piece]:
    """Those that can still be opened."""
    pieces = []
    for one in stored:
        try:
            with open_file(one.path) as container:
                length = container.duration / 1e6 if container.duration else float("inf")
        except SourceError:
            continue
        pieces.append(Piece(one.start, one.start + length, one.start_utc, one))
    return pieces


def cover(start: float, end: float, pieces: Sequence[Piece]) -> list[tuple[Piece, float, float]]:
    """The parts of a span that `pieces` hold, in order, with the piece of each. Of two as good, the first is taken."""
    least = min(SHORTEST_PART, (end - start) / 2)

    def parts(first: float, last: float) -> list[tuple[Piece, float, float]]:
        held = [(one, max(first, one.start), min(last, one.end)) for one in pieces]
        best = max((part for part in held if part[2] - part[1] >= least), key=_tenths, default=None)
        return [*parts(first, best[1]), best, *parts(best[2], last)] if best else []

    return parts(start, end)


def _tenths(part: tuple[Piece, float, float]) -> float:
    return round(part[2] - part[1], 1)


class LabelClips:
    def __init__(self, labels: Path) -> None:
        self._folder = Path(os.path.realpath(labels.parent / "clips"))

    def owns(self, path: Path) -> bool:
        return path.parent == self._folder and bool(CLIP_NAME.fullmatch(path.name))

    def is_of(self, path: Path, source: str) -> bool:
        """Going by its name, which is all that tells for a row without the `source` column."""
        named = CLIP_NAME.fullmatch(path.name)
        return bool(named and named["source"] == _word(source))

    def file_for(self, content: Excerpt | StoredFootage, source: str, concept: str) -> Path:
        """A file with this content that will last, which is a new clip unless there is one. Raises StreamerError."""
        if isinstance(content, StoredFootage) and (self.owns(content.path) or not content.is_clip):
            return content.path.resolve()
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{_word(source)}-{_word(concept)}-{os.urandom(3).hex()}.mp4"
        if isinstance(content, Excerpt):
            content.save(self._folder / name)
        else:
            with replacing(self._folder / name) as partial:
                shutil.copyfile(content.path, partial)
        return self._folder / name


def _word(name: str) -> str:
    return slug(name)[:24]
