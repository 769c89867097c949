"""Features of whole files, kept on disk by the file's content, the view's settings and streamer's own code."""

import functools
import hashlib
import json
import logging
import zipfile
from pathlib import Path

import numpy as np

from streamer.arrays import Array
from streamer.files import cache_folder, replacing
from streamer.serialization import BUILT_IN_KINDS
from streamer.views.base import View

ViewFeatures = tuple[Array, list[Array | None]]
"""When each second ends, and its descriptors or None."""


def entry_for(view: View, identity: object) -> Path | None:
    """None for a user's own view: it may depend on any code or file, so nothing can tell that its features hold."""
    name = hashlib.sha256(json.dumps([_code(), identity, view.key]).encode()).hexdigest()[:32]
    return cache_folder("features") / view.kind / f"{name}.npz" if view.kind in BUILT_IN_KINDS else None


@functools.cache
def _code() -> str:
    """A version number would miss the changes between two installations from git."""
    names = "media", "model", "networks", "phrases", "speech", "views"
    packages = (Path(__file__).parents[1] / name for name in names)
    return hashlib.sha256(
        b"".join(path.read_bytes() for one in packages for path in sorted(one.glob("*.py")))
    ).hexdigest()


def store(path: Path, features: ViewFeatures) -> None:
    ends, seconds = features
    present = [one for one in seconds if one is not None]
    counts = np.array([-1 if one is None else len(one) for one in seconds], int)
    try:
        with replacing(path) as file:
            np.savez(file, ends=ends, counts=counts, rows=np.concatenate(present) if present else np.empty(0))
    except OSError as error:  # training goes on without a cache
        logging.getLogger(__name__).debug("cannot keep features in %s: %s", path.parent, error.strerror)


def load(path: Path) -> ViewFeatures | None:
    try:
        with np.load(path) as arrays:
            ends, counts, rows = arrays["ends"], arrays["counts"], arrays["rows"]
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):  # absent or damaged: extract them again
        return None
    parts = np.split(rows, counts.clip(0).cumsum()[:-1])
    return ends, [None if count < 0 else part for count, part in zip(counts, parts, strict=False)]
