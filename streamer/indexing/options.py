"""A file keeps the options that it was read with, and those of a later `index` are added to them."""

import json
from dataclasses import replace
from typing import Any

from streamer.config.settings import Settings
from streamer.errors import UsageError
from streamer.storage.library.recipes import effective

LISTS, BY_NAME = ("moving", "sounds", "keywords", "objects"), ("find", "threshold", "zone", "line")


def added_to(remembered: str, settings: Settings) -> Settings:
    """Settings that find what both ask for. Raises UsageError if there are none."""
    was, given = Settings(**json.loads(remembered)), effective(settings)
    chosen: dict[str, Any] = effective(was) | given
    chosen |= {name: _union(getattr(was, name), getattr(settings, name)) for name in LISTS}
    chosen |= {name: getattr(was, name) | getattr(settings, name) for name in BY_NAME}
    if given.keys() & {"model", "find"}:
        models = _union(was.models, settings.portable().models)
        chosen["model"] = was.model if replace(was, find=chosen["find"]).models == models else models
    if settings.concepts:
        # "none" is the empty list, and the empty list is all of them.
        named = [name for name in _union(was.concepts, settings.concepts) if name != "none"]
        chosen["concepts"] = (named or ["none"]) if was.concepts else ()
    elif any(chosen.get(name, ()) != getattr(was, name) for name in ("model", "find", "sounds", "keywords")):
        chosen["concepts"] = ()  # or the new ones would be left out
    chosen["fast"] = was.fast and settings.fast
    chosen["duration"] = was.duration and settings.duration and max(was.duration, settings.duration)
    try:
        return replace(settings, **chosen)
    except UsageError as error:
        raise UsageError(f"these options do not go with the earlier ones: {error}") from None


def _union(first: tuple[Any, ...], second: tuple[Any, ...]) -> tuple[Any, ...]:
    return (*first, *(one for one in second if one not in first))
