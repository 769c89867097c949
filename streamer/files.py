"""Where streamer keeps its files, and how it writes them without losing earlier ones."""

import hashlib
import itertools
import os
import re
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import platformdirs

from streamer.errors import StreamerError, UsageError

SAMPLE_BYTES, SAMPLE_BLOCK = 1 << 16, 1 << 14
# What live clips are recovered from, after a kill.
JOURNALS = ".unfinished-*.mkv"


def cache_folder(name: str) -> Path:
    """A subfolder of the user's cache, or of $STREAMER_CACHE. It may not exist yet."""
    return Path(os.environ.get("STREAMER_CACHE") or platformdirs.user_cache_dir("streamer")) / name


@dataclass(frozen=True)
class OutputKind:
    name: str
    """As in "this is not a report"."""
    recognises: Callable[[Path], bool]
    """Whether a file's content shows that streamer wrote it as this kind of output."""


def may_replace(path: Path, kind: OutputKind, *, force: bool = False) -> bool:
    """The rule for every output: without `force`, it replaces only what streamer wrote as the same kind of output."""
    return force or is_device(path) or not has_content(path) or kind.recognises(path)


def check_output(path: Path, kind: OutputKind, *, force: bool = False, inputs: Iterable[str | Path] = ()) -> None:
    """Raise UsageError unless `path` may be written. Not even `force` lets it be one of the `inputs`."""
    if blocking := next(filter(Path.is_file, path.parents), None):
        raise UsageError(f"{path}: cannot write in {blocking}, which is a file")
    for source in filter(os.path.isfile, inputs if path.is_file() else ()):
        if path.samefile(source):
            raise UsageError(f"{source} is an input, and would be overwritten; choose another name for the output")
    if not may_replace(path, kind, force=force):
        raise UsageError(
            f"{path} is not {kind.name} that streamer wrote, and would be overwritten; "
            "choose another name, or give --force"
        )


def check_writable(folder: Path) -> None:
    """Fail before the analysis, and not after it."""
    if folder.is_file():
        raise UsageError(f"{folder}: is a file, where a folder is needed")
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise StreamerError(f"{folder}: cannot be written to")


def begins(pattern: str) -> Callable[[Path], bool]:
    """Tells whether a file begins with a regular expression."""
    return lambda path: bool(re.match(pattern.encode(), head_of(path)))


def head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(SAMPLE_BYTES)


def tail_of(path: Path, size: int = SAMPLE_BYTES) -> bytes:
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - size, 0))
        return file.read()


def has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def is_device(path: Path) -> bool:
    """Whether `path` is a pipe or such, or a name for an open stream that may happen to lead to a file."""
    return str(path).startswith(("/dev/std", "/dev/fd/")) or (path.exists() and not path.is_file())


def numbered(path: Path) -> Iterator[Path]:
    """`path`, then `name_002.ext`, `name_003.ext`..."""
    yield path
    yield from (path.with_stem(f"{path.stem}_{number:03}") for number in itertools.count(2))


def unused(path: Path) -> Path:
    return next(itertools.filterfalse(has_content, numbered(path)))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It takes the place of `path` only if the block finishes.

    A symbolic link is written through. An earlier file's owner and permissions are kept, and until then its
    replacement is private.
    """
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".partial-{os.urandom(6).hex()}{path.suffix}")
    try:
        if target.is_file():
            partial.touch(0o600, exist_ok=False)
        yield partial
        if target.is_file():
            copy_permissions(target, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def copy_permissions(source: Path, target: Path) -> None:
    """Give `target` the owner, group, mode and access list of `source`, as far as the user and the disk allow."""
    with suppress(OSError):  # FAT and many network shares have none of these
        wanted = source.stat()
        for owner in ((-1, wanted.st_gid), (wanted.st_uid, -1)) if hasattr(os, "chown") else ():
            with suppress(OSError):
                os.chown(target, *owner)
        shutil.copystat(source, target)
        os.utime(target)
        if target.stat().st_gid != wanted.st_gid:  # or another group would gain the rights of this one
            target.chmod(stat.S_IMODE(wanted.st_mode) & ~stat.S_IRWXG)


@contextmanager
def locked(path: Path, *, wait: float = 0.0) -> Iterator[None]:
    """Keep other streamer processes from writing `path`. Raises UsageError if one still does after `wait` seconds."""
    import filelock  # slow to import, and a run over files needs none

    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    # A service's log may be writable in a folder that is not.
    folder = target.parent if os.access(target.parent, os.W_OK) else cache_folder("locks")
    name = hashlib.sha256(os.fsencode(target.name.casefold())).hexdigest()[:12]
    lock = filelock.FileLock(folder / f".streamer-{name}.lock", thread_local=False)
    try:
        lock.acquire(wait)
    except filelock.Timeout:
        raise UsageError(f"{path} is being written by another run of streamer; give each its own") from None
    try:
        yield
    finally:
        lock.release()


def open_text(file: Path | int, mode: str = "w") -> TextIO:
    """Open a text file for writing. A file name that is not valid Unicode is written with escapes."""
    return open(file, mode, encoding="utf-8", errors="backslashreplace", newline="", closefd=isinstance(file, Path))  # type: ignore[return-value]


def sample_of(path: Path, size: int) -> str:
    """A digest of parts of a file's first `size` bytes. It leaves out the header, which a recorder rewrites."""
    sample = hashlib.sha256()
    with suppress(OSError), open(path if path.is_file() else os.devnull, "rb") as file:
        for start in size // 8, size // 3, size * 2 // 3, max(size - SAMPLE_BLOCK, size // 8):
            file.seek(start)
            sample.update(file.read(min(SAMPLE_BLOCK, size - start)))
    return sample.hexdigest()[:32]


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
