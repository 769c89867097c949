"""All but its content that a file's results depend on. Working it out loads no model."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from streamer.config.settings import Settings
from streamer.speech.subtitles import subtitles_beside
from streamer.storage.library.file_rows import FileVersion

WITHOUT_EFFECT = frozenset({"shots", "every_frame", "offline", "hwaccel", "provider", "transport", "jobs", "cluster"})


def effective(settings: Settings) -> dict[str, Any]:
    """Defaults are left out, so that a new setting in a later release does not make every file due."""
    settings = settings.portable()
    given = {name: getattr(settings, name) for name in sorted(Settings.fields().keys() - WITHOUT_EFFECT)}
    return {name: value for name, value in given.items() if value != Settings.convert(name, None)}


class Recipes:
    def __init__(self, settings: Settings) -> None:
        self.settings, given = settings, effective(settings)
        models = [os.fspath(one) for one in given.get("model", ()) if isinstance(one, str | Path)]
        self._options = json.dumps(given | {"model": models})
        if "model" in given:
            given["model"] = [one if isinstance(one, str | Path) else os.urandom(8) for one in given["model"]]
        named = [*given.get("model", ()), given.get("detector"), given.get("subtitles")]
        self._settings = repr(
            [given, [_stamp(one) for one in named if isinstance(one, str | Path) and os.path.isfile(one)]]
        )
        self._subtitled: dict[Path, set[str]] = {}

    def version_of(self, path: Path) -> FileVersion | None:
        """None if it is no file."""
        path = Path(os.path.abspath(path))
        subtitles = subtitles_beside(path) if path.name.partition(".")[0] in self._with_subtitles(path.parent) else None
        described = f"{self._settings} {subtitles and _stamp(subtitles)}"
        return FileVersion.of(path, hashlib.sha256(ascii(described).encode()).hexdigest()[:16], self._options)

    def _with_subtitles(self, folder: Path) -> set[str]:
        """Looking for each file's subtitles would list a folder once for each file in it."""
        if folder not in self._subtitled:
            names = next(os.walk(folder), (folder, [], []))[2]
            self._subtitled[folder] = {
                name.partition(".")[0] for name in names if name.lower().endswith((".srt", ".vtt"))
            }
        return self._subtitled[folder]


def _stamp(path: str | Path) -> tuple[int, int] | None:
    version = FileVersion.of(Path(path), "")
    return (version.size, version.modified) if version else None
