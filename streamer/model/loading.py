"""The models that a run's settings name, cut down to the wanted concepts."""

import functools
from pathlib import Path

from streamer.config.settings import Settings
from streamer.files import sha256_of
from streamer.model.file import ModelChoice, find_model, load_model
from streamer.model.keywords import keywords_model
from streamer.model.model import Model
from streamer.model.selection import select
from streamer.names import slug
from streamer.networks.network import Runtime


def load_models(settings: Settings, run: str) -> tuple[list[Model], list[dict[str, str]]]:
    """The models, and the name and digest of each that was named. Raises UsageError or ModelError."""
    wanted = [name for name in settings.concepts if slug(name) != "none"]
    loaded = [open_model(choice, run) for choice in settings.models]
    models, named = [model for model, _ in loaded], list(settings.find)
    if settings.find:
        from streamer.phrases.models import phrases_model

        models.append(phrases_model(settings.find, Runtime.of(settings), crops=not settings.fast))
    if settings.sounds:
        from streamer.model.sounds import sounds_model

        models.append(sounds_model(settings.sounds, offline=settings.offline))
        named += models[-1].concepts
    selected = select(
        models,
        besides=keywords_model(settings.keywords) if settings.keywords else None,
        concepts=settings.concepts and [*wanted, *named],
        thresholds=settings.threshold,
        without_motion=settings.fast,
    )
    return selected, [identity for _, identity in loaded]


def open_model(choice: ModelChoice, run: str) -> tuple[Model, dict[str, str]]:
    return (choice, {"name": choice.name}) if isinstance(choice, Model) else _shared(find_model(choice), run)


@functools.lru_cache(maxsize=8)
def _shared(path: Path, run: str) -> tuple[Model, dict[str, str]]:
    """One copy for all cameras of a run. By the next run, a notebook may have redefined one of its views."""
    model = load_model(path)
    return model, {"name": model.name, "sha256": sha256_of(path)}
