"""Where streamer keeps its files, and how it writes them without losing earlier ones."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import platformdirs


def cache_folder(name: str) -> Path:
    """A subfolder of the user's cache, or of $STREAMER_CACHE. It may not exist yet."""
    return Path(os.environ.get("STREAMER_CACHE") or platformdirs.user_cache_dir("streamer")) / name


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It takes the place of `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{os.urandom(6).hex()}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def open_text(path: Path) -> TextIO:
    """Open a text file for writing. A file name that is not valid Unicode is written with escapes."""
    return path.open("w", encoding="utf-8", errors="backslashreplace", newline="")


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
