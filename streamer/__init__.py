"""Says what is in a video or a stream, and when. See docs/python.md."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from streamer.errors import ModelError, SourceError, StreamerError, UsageError

if TYPE_CHECKING:
    from streamer.annotator import Annotator, Update
    from streamer.api import annotate
    from streamer.config.settings import Settings
    from streamer.conversion import convert
    from streamer.dataframes import events_dataframe, objects_dataframe, scores_dataframe
    from streamer.library import Library
    from streamer.media.second import Second
    from streamer.model.file import load_model, save_model
    from streamer.training.evaluation import evaluate
    from streamer.training.training import train
    from streamer.views.base import View

# These libraries report to their makers unless told otherwise before they are imported. Workers inherit the setting.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

__all__ = [
    "Annotator",
    "Library",
    "ModelError",
    "Second",
    "Settings",
    "SourceError",
    "StreamerError",
    "Update",
    "UsageError",
    "View",
    "annotate",
    "convert",
    "evaluate",
    "events_dataframe",
    "load_model",
    "objects_dataframe",
    "save_model",
    "scores_dataframe",
    "train",
]

# Imported on first use: `streamer --help` should not wait for FFmpeg, nor `annotate` for scikit-learn.
_HOMES = {
    "Annotator": "annotator",
    "Library": "library",
    "Second": "media.second",
    "Settings": "config.settings",
    "Update": "annotator",
    "View": "views.base",
    "annotate": "api",
    "convert": "conversion",
    "evaluate": "training.evaluation",
    "events_dataframe": "dataframes",
    "load_model": "model.file",
    "objects_dataframe": "dataframes",
    "save_model": "model.file",
    "scores_dataframe": "dataframes",
    "train": "training.training",
}


def __dir__() -> list[str]:
    return list(__all__)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'streamer' has no attribute {name!r}")
    return getattr(importlib.import_module(f"streamer.{_HOMES[name]}"), name)
