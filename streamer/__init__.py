"""Says what is in a video or a stream, and when. See docs/python.md."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from streamer.errors import ModelError, SourceError, StreamerError, UsageError

if TYPE_CHECKING:
    from streamer.annotator import Annotator, Update
    from streamer.api import annotate
    from streamer.learn.evaluation import evaluate
    from streamer.learn.training import train
    from streamer.media.second import Second
    from streamer.model.file import load_model, save_model
    from streamer.settings import Settings
    from streamer.views.base import View

# These libraries report to their makers unless told otherwise before they are imported. Workers inherit the setting.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

__all__ = [
    "Annotator",
    "ModelError",
    "Second",
    "Settings",
    "SourceError",
    "StreamerError",
    "Update",
    "UsageError",
    "View",
    "annotate",
    "evaluate",
    "load_model",
    "save_model",
    "train",
]

# Imported on first use: `streamer --help` should not wait for FFmpeg, nor `annotate` for scikit-learn.
_HOMES = {
    "Annotator": "annotator",
    "Second": "media.second",
    "Settings": "settings",
    "Update": "annotator",
    "View": "views.base",
    "annotate": "api",
    "evaluate": "learn.evaluation",
    "load_model": "model.file",
    "save_model": "model.file",
    "train": "learn.training",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'streamer' has no attribute {name!r}")
    return getattr(importlib.import_module(f"streamer.{_HOMES[name]}"), name)
