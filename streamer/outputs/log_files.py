"""Finds event logs."""

import os
from pathlib import Path

from streamer.files import begins
from streamer.outputs.log import RECORD_BEGINS

LOG_SUFFIXES = (".jsonl", ".ndjson", ".json", ".log")


def logs_at(location: Path) -> list[Path]:
    """The log that `location` is, or the logs below it if it is a folder."""
    if os.path.isdir(location):
        found = [*location.rglob("*.jsonl"), *filter(is_log, location.rglob("*.json"))]
        return sorted(path for path in found if not path.name.startswith("."))
    return [location] if location.suffix.lower() in LOG_SUFFIXES else []


def is_log(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.R_OK) and begins(rf"(\[\n)?{RECORD_BEGINS}")(path)
