"""What an archive remembers of each log: which file it describes, and how it was made."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

DONE, ORIGINS = ".streamer-done", ".streamer-origins"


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


def digest(text: str) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:32]
