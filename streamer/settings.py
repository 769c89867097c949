"""What to look for and how, for the command line, the cameras file and Python alike."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Union

from msgspec import Meta

from streamer.errors import UsageError
from streamer.schema import Count, Flag, Form, Names, Schema, Seconds, Text, names, number, setting

if TYPE_CHECKING:
    from streamer.model.model import Model

ModelChoice = Union[str, Path, "Model"]


def _models(given: Any) -> list[Any]:
    models = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(model, str | os.PathLike) or hasattr(model, "concepts") for model in models):
        raise TypeError
    return models


def _thresholds(given: Any) -> dict[str, float]:
    """By concept, where "" stands for the rest."""
    if isinstance(given, Mapping):
        return {name: number(value) for name, value in given.items()}
    if not isinstance(given, Iterable):
        return {"": number(given)}
    entries = [given] if isinstance(given, str) else given
    with_points = [re.sub(r"(?<![\w.])0,(\d+)(?![\w.=])", r"0.\1", entry) for entry in entries]  # a decimal comma
    pairs = (entry.rpartition("=") for entry in names(with_points))
    return {concept.strip(): number(value) for concept, _, value in pairs}


Models = Annotated[tuple[Any, ...], Form("a model's name or path, a loaded model, or a list of those", _models)]
Thresholds = Annotated[
    dict[str, Annotated[float, Meta(gt=0, le=1)]],
    Form("a number above 0 and at most 1, such as 0.6, or one for each concept, such as dog=0.8", _thresholds),
]
Duration = Annotated[float, Meta(gt=0), Form("more than zero seconds", number)]


@dataclass(frozen=True, kw_only=True)
class Settings(Schema):
    """Each field is the `streamer annotate` option of the same name."""

    model: Models = setting(("general",), "Repeatable; later ones win.", "NAME|PATH", per_camera=True)
    concepts: Names = setting((), "Look only for these.", "A,B", per_camera=True)
    threshold: Thresholds = setting({}, "For all concepts or one; repeatable.", "0.6|dog=0.8", per_camera=True)
    pad: Seconds = setting(3.0, "Seconds added at both ends of a detection.", "SECONDS", per_camera=True)
    gap: Seconds = setting(3.0, "Events closer than this many seconds are merged.", "SECONDS", per_camera=True)
    moving: Names = setting((), "Count these concepts only while they move.", "A,B", per_camera=True)
    sounds: Names = setting((), "Also report these of YAMNet's 521 sounds.", "A,B", per_camera=True)
    keywords: Names = setting((), "Also report these words when they are said.", "A,B", per_camera=True)
    speech: Text = setting(None, "Transcribe with this Vosk model.", "NAME|FOLDER", per_camera=True)
    subtitles: Text = setting(None, "An .srt or .vtt file to read along.", "FILE")
    duration: Duration | None = setting(None, "Stop after this much of each source.", "SECONDS")
    scores: Flag = setting(False, "Give a `scores` record for every second.")
    fast: Flag = setting(False, "Key frames and sound only; no motion.")
    every_frame: Flag = setting(False, "Take no shortcut in decoding a file.")
    offline: Flag = setting(False, "Never download a network.")
    hwaccel: Text = setting(None, "Decode on hardware: cuda, videotoolbox, d3d11va...", "KIND")
    provider: Text = setting(None, "Run the networks on this ONNX Runtime provider.", "NAME")
    jobs: Count | None = setting(None, "Work on this many files at once; by default, one for each core.", "N")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.fast and self.moving:
            raise UsageError("--moving needs motion, which --fast leaves out")
        if self.fast and self.every_frame:
            raise UsageError("--fast and --every-frame contradict each other")
