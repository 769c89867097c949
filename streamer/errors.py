"""The errors that users can cause. Each message is one line that names the cause."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


class StreamerError(Exception):
    """Root of every error that streamer raises on purpose."""


class UsageError(StreamerError):
    """A wrong option, setting or concept name."""


class SourceError(StreamerError):
    """One source cannot be read; the others can go on."""


class ModelError(StreamerError):
    """A model, or a network that it needs, is missing or damaged."""


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is not a known `what`, and suggest the nearest one."""
    choices = sorted(known)
    if nearest := difflib.get_close_matches(name.lower(), choices, n=1):
        return f"unknown {what} {name!r}; did you mean {nearest[0]!r}?"
    listed = ", ".join(choices[:25]) + (", ..." if len(choices) > 25 else "")
    return f"unknown {what} {name!r}; choose from {listed}"


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise StreamerError(
            f"this needs the {extra!r} extra ({error}); in streamer's folder, run "
            f"`uv sync --inexact --extra {extra}` or `pip install '.[{extra}]'`"
        ) from None
