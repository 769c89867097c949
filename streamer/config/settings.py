"""What to look for and how, for the command line, the cameras file and Python alike."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

from msgspec import Meta

from streamer.config.phrases import Phrases
from streamer.config.regions import Ignored, Lines, Zones
from streamer.config.schema import Count, Flag, Form, Names, Schema, Seconds, Text, choice, names, number, setting, text
from streamer.errors import UsageError
from streamer.names import slug


def _models(given: Any) -> list[Any]:
    models = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(hasattr(model, "concepts") or text(os.fspath(model)) for model in models):
        raise ValueError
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


Models = Annotated[
    tuple[Any, ...],
    Form("names, paths or models ('single' quotes keep a backslash)", _models),
]
Thresholds = Annotated[
    dict[str, Annotated[float, Meta(gt=0, le=1)]],
    Form("a number above 0 and at most 1, such as 0.6, or one for each concept, such as dog=0.8", _thresholds),
]
Duration = Annotated[float, Meta(gt=0), Form("more than zero seconds", number)]


@dataclass(frozen=True, kw_only=True)
class Settings(Schema):
    """Each field is the `streamer annotate` option of the same name."""

    model: Models = setting((), "By default, general. Repeatable; later ones win.", "NAME|PATH", per_camera=True)
    find: Phrases = setting({}, "Look for what a phrase says; repeatable.", "'[NAME=]PHRASE'", per_camera=True)
    concepts: Names = setting((), "Look only for these; none, for objects or shots alone.", "A,B", per_camera=True)
    threshold: Thresholds = setting({}, "For all concepts or one; repeatable.", "0.6|dog=0.8", per_camera=True)
    pad: Seconds = setting(3.0, "Seconds added at both ends of a detection.", "SECONDS", per_camera=True)
    gap: Seconds = setting(3.0, "Events closer than this many seconds are merged.", "SECONDS", per_camera=True)
    moving: Names = setting((), "Count these concepts only while they move.", "A,B", per_camera=True)
    detector: Text = setting(None, "Find objects with this YOLO or DETR export, in ONNX.", "FILE", per_camera=True)
    sounds: Names = setting((), "Also report these of YAMNet's 521 sounds.", "A,B", per_camera=True)
    keywords: Names = setting((), "Also report these words when they are said.", "A,B", per_camera=True)
    objects: Names = setting((), "Track and count these of the detector's classes.", "A,B", per_camera=True)
    zone: Zones = setting({}, "Report objects in this polygon; repeatable.", "'NAME=X,Y X,Y X,Y'", per_camera=True)
    line: Lines = setting({}, "Count objects across this line; repeatable.", "'NAME=X,Y X,Y'", per_camera=True)
    linger: Duration | None = setting(None, "Report an object that stays this long.", "SECONDS", per_camera=True)
    ignore: Ignored = setting((), "See nothing in this polygon; repeatable.", "'X,Y X,Y X,Y'", per_camera=True)
    shots: Flag = setting(False, "Also find the cuts, fades and dissolves between shots.")
    speech: Text = setting(None, "Transcribe with this Vosk model.", "NAME|FOLDER", per_camera=True)
    subtitles: Text = setting(None, "An .srt or .vtt file to read along.", "FILE")
    duration: Duration | None = setting(None, "Stop after this much of each source.", "SECONDS")
    fast: Flag = setting(False, "Key frames and sound only; no motion or detector.")
    every_frame: Flag = setting(False, "Decode every frame of a file, in order.")
    offline: Flag = setting(False, "Never download a network.")
    hwaccel: Text = setting(None, "Decode on hardware: cuda, videotoolbox, d3d11va...", "KIND")
    provider: Text = setting(None, "Run the networks on this ONNX Runtime provider.", "NAME")
    transport: Annotated[str, choice("tcp", "udp")] | None = setting(
        None, "For RTSP; by default tcp, then udp.", per_camera=True
    )
    jobs: Count | None = setting(None, "Work on this many files at once; by default, one for each core.", "N")
    cluster: Text = setting(None, "Work on files with this Dask scheduler's workers.", "ADDRESS")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.fast and self.moving:
            raise UsageError("--moving needs motion, which --fast leaves out")
        if self.fast and self.detector:
            raise UsageError("--fast runs no detector, so it cannot go with --detector")
        if self.fast and self.objects:
            raise UsageError("--objects needs the frames that --fast leaves out")
        if self.fast and self.shots:
            raise UsageError("--shots needs the frames that --fast leaves out")
        if self.fast and self.every_frame:
            raise UsageError("--fast and --every-frame contradict each other")

    @property
    def models(self) -> tuple[Any, ...]:
        """Those that were named, or else the default one. Phrases take its place, unless other concepts are named."""
        others = {slug(name.partition(":")[0]) for name in self.concepts} - {"none", *self.find}
        return self.model or (() if self.find and not others else ("general",))

    def portable(self) -> Self:
        """With paths that hold for a worker in another folder, or on a machine that shares these."""

        def absolute(name: Any) -> Any:
            return os.path.abspath(name) if isinstance(name, str | os.PathLike) and os.path.exists(name) else name

        # A folder that is called `general` is not that model.
        models = tuple(one if isinstance(one, str) and os.path.isdir(one) else absolute(one) for one in self.model)
        paths = {name: absolute(getattr(self, name)) for name in ("speech", "subtitles", "detector")}
        return replace(self, model=models, **paths)
