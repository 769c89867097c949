"""The options of a run, shared by the command line and the Python API."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Union

from streamer.errors import UsageError

if TYPE_CHECKING:
    from streamer.model.model import Model

ModelChoice = Union[str, Path, "Model"]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each field is the `streamer annotate` option of the same name. Lists of names may be comma-separated text."""

    model: ModelChoice | Sequence[ModelChoice] = "general"
    concepts: str | Sequence[str] = ()
    threshold: float | Mapping[str, float] | None = None
    """One for all concepts, or some by name; the name "" stands for the rest."""
    pad: float = 3.0
    gap: float = 3.0
    moving: str | Sequence[str] = ()
    sounds: str | Sequence[str] = ()
    keywords: str | Sequence[str] = ()
    speech: str | Path | None = None
    subtitles: str | Path | None = None
    duration: float | None = None
    scores: bool = False
    """Whether to give a `scores` record for every second."""
    fast: bool = False
    every_frame: bool = False
    offline: bool = False
    hwaccel: str | None = None
    provider: str | None = None

    def __post_init__(self) -> None:
        for name, seconds in {"pad": self.pad, "gap": self.gap}.items():
            if not 0 <= seconds < math.inf:
                raise UsageError(f"{name} must be zero or more seconds, not {seconds}")
        if self.duration is not None and not self.duration > 0:
            raise UsageError(f"duration must be more than zero seconds, not {self.duration}")
        for threshold in self.thresholds.values():
            if not 0 < threshold <= 1:
                raise UsageError(f"a threshold must be above 0 and at most 1, not {threshold}")
        if self.fast and self.moving:
            raise UsageError("--moving needs motion, which --fast leaves out")
        if self.fast and self.every_frame:
            raise UsageError("--fast and --every-frame contradict each other")

    @property
    def models(self) -> Sequence[ModelChoice]:
        return self.model if isinstance(self.model, Sequence) and not isinstance(self.model, str) else [self.model]

    @property
    def thresholds(self) -> Mapping[str, float]:
        if self.threshold is None:
            return {}
        return self.threshold if isinstance(self.threshold, Mapping) else {"": self.threshold}


def names(listed: str | Sequence[str]) -> list[str]:
    """The names in "dog, car" or in ["dog", "car"]."""
    joined = listed if isinstance(listed, str) else ",".join(listed)
    return [name.strip() for name in joined.replace(";", ",").split(",") if name.strip()]
