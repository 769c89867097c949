"""What an archive remembers of each log: which file it describes, and how it was made."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

DONE, ORIGINS = ".streamer-done", ".streamer-origins"
BLOCK = 1 << 14


@dataclass(frozen=True)
class Origin:
    place: str
    """The file's path from the archive."""
    size: int
    sample: str
    """What `sample_of` gave for its `size` bytes."""
    written: dict[str, int] = field(default_factory=dict)
    """The size of each output, by its ending."""
    clips: str | None = None
    """The folder that its clips were saved in, from the archive."""


class Manifest:
    """Two files of lines `KEY VALUE`, of which the last for a key counts. The first release wrote only DONE."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._values: dict[str, dict[str, str]] = {DONE: {}, ORIGINS: {}}
        self._read = dict.fromkeys(self._values, 0)
        self.refresh()

    def refresh(self) -> None:
        """Take in what was added since, by any process."""
        for name, values in self._values.items():
            with suppress(FileNotFoundError), (self._folder / name).open("rb") as file:
                file.seek(self._read[name])
                values.update(line.partition(" ")[::2] for line in file.read().decode("ascii", "replace").splitlines())
                self._read[name] = file.tell()

    def fingerprint(self, log: str) -> str:
        """Empty unless the log was made completely."""
        return self._values[DONE].get(digest(log), "")

    def origin(self, log: str) -> Origin | None:
        try:
            return Origin(**json.loads(self._values[ORIGINS][digest(log)]))
        except (KeyError, ValueError, TypeError):
            return None

    def put(self, log: str, fingerprint: str, origin: Origin | None) -> None:
        for name, value in (ORIGINS, json.dumps(asdict(origin)) if origin else ""), (DONE, fingerprint):
            if self._values[name].get(digest(log), "") != value:
                self._values[name][digest(log)] = value
                with (self._folder / name).open("a") as file:
                    file.write(f"\n{digest(log)} {value}")


def sample_of(path: Path, size: int) -> str:
    """A digest of parts of a file's first `size` bytes. It leaves out the header, which a recorder rewrites."""
    sample = hashlib.sha256()
    with suppress(OSError), open(path if path.is_file() else os.devnull, "rb") as file:
        for start in size // 8, size // 3, size * 2 // 3, max(size - BLOCK, size // 8):
            file.seek(start)
            sample.update(file.read(min(BLOCK, size - start)))
    return sample.hexdigest()[:32]


def digest(text: str) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:32]
