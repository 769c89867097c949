"""Where the records go, for the command line and Python alike."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta

from streamer.config.schema import Flag, Form, Schema, Text, choice, number, setting
from streamer.errors import UsageError

FORMAT_NAMES = ("jsonl", "json", "text", "csv", "vtt", "frames", "label-studio", "mot", "srt", "otio", "edl")

LIBRARY_SETTINGS = ("library", "library_days", "library_cap", "no_embeddings")
"""These can also stand at the top of a cameras file."""


class _Bytes(int):
    """A size that was given with its unit. It passes the check again, as when settings are copied."""


def _size(given: Any) -> int:
    """The bytes in a size such as 100MB or 1.5 GiB. A bare number could mean anything."""
    if isinstance(given, _Bytes):
        return int(given)
    if not (match := re.fullmatch(r"(\d{1,15}(?:\.\d+)?) *([KMGT])(I?)B?", str(given).strip().upper())):
        raise ValueError
    return int(float(match[1]) * (1024 if match[3] else 1000) ** ("KMGT".index(match[2]) + 1))


def _rotation(given: Any) -> int | str:
    return "day" if str(given).strip().lower() in ("day", "daily") else _size(given)


Size = Annotated[int, Meta(gt=0), Form("a size with its unit, such as 500MB or 1.5GB", _size)]
Days = Annotated[float, Meta(gt=0, le=1e6), Form("a number of days, such as 30", number)]
Rotation = Annotated[Annotated[int, Meta(gt=0)] | Literal["day"], Form("day, or a size such as 100MB", _rotation)]


@dataclass(frozen=True, kw_only=True)
class OutputSettings(Schema):
    """Each field is the `streamer annotate` option of the same name."""

    output: Text = setting(None, "A file, or a folder for one log per file, which can resume.", "PATH", short="-o")
    format: Annotated[str, choice(*FORMAT_NAMES)] | None = setting(
        None, "By default, by the ending of the output; else text at a terminal and jsonl in a pipe."
    )
    scores: Text = setting(None, "Write each second's scores as CSV.", "FILE")
    rotate: Rotation | None = setting(None, "Begin a new live log daily, or at a size like 100MB.", "day|SIZE")
    overlay: Text = setting(None, "Draw the events on a copy (.mp4).", "FILE")
    font: Text = setting(None, "For the overlay's labels.", "FILE")
    clips: Text = setting(None, "Save a clip and a snapshot of each event here.", "FOLDER")
    clips_cap: Size | None = setting(None, "Delete the oldest live clips to stay under this size.", "20GB")
    library: Text = setting(None, "Keep events, cameras' clips and what search needs here.", "FOLDER")
    library_days: Days | None = setting(None, "Delete cameras' history from the library at this age.", "DAYS")
    library_cap: Size | None = setting(None, "Delete the oldest history to keep the library under this size.", "50GB")
    no_embeddings: Flag = setting(False, "Leave out of the library what searching by picture needs.")
    mqtt: Text = setting(None, "Publish to mqtt://[USER:PASSWORD@]HOST.", "URL", envvar="STREAMER_MQTT")
    webhook: Text = setting(None, "POST each record to this address.", "URL", envvar="STREAMER_WEBHOOK")
    mqtt_snapshots: Flag = setting(False, "Also publish each alert's picture to the broker.")
    webhook_snapshots: Flag = setting(False, "Also post each alert's picture to the webhook.")
    force: Flag = setting(False, "Replace a file that streamer did not write as this output.")

    @classmethod
    def convert(cls, name: str, value: Any) -> Any:
        converted = super().convert(name, value)
        return _Bytes(converted) if type(converted) is int else converted

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.clips_cap and not self.clips:
            raise UsageError("--clips-cap needs --clips")
        for name in ("mqtt", "webhook"):
            if getattr(self, f"{name}_snapshots") and not getattr(self, name):
                raise UsageError(f"--{name}-snapshots needs --{name}")
        if self.font and not self.overlay:
            raise UsageError("--font needs --overlay")
        for name in ("scores", "overlay", "font"):
            if (path := getattr(self, name)) and os.path.isdir(path):
                raise UsageError(f"--{name} {path}: is a folder, where a file is needed")
        if self.font and not Path(self.font).is_file():
            raise UsageError(f"--font {self.font}: no such file")
        if self.overlay and Path(self.overlay).suffix.lower() != ".mp4":
            raise UsageError(f"--overlay writes an MP4, so {self.overlay} should end in .mp4")
