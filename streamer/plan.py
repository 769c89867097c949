"""A run's settings, resolved once for all its sources: the models, what to decode, and the stages in between."""

import functools
import operator
from collections.abc import Iterator, Sequence
from pathlib import Path

from streamer.events.records import SCHEMA, Record, new_run_id
from streamer.media.second import Needs
from streamer.media.source import Item, Source
from streamer.model.file import find_model, load_model, model_digest
from streamer.model.model import Model
from streamer.model.scoring import MOVEMENT
from streamer.model.selection import known_concepts, select
from streamer.settings import ModelChoice, Settings, names
from streamer.views.base import Runtime


class Plan:
    """Raises UsageError or ModelError. Plans that name the same model file share one copy of it."""

    def __init__(self, settings: Settings, *, run: str | None = None) -> None:
        self.settings = settings
        self.run = run or new_run_id()
        self.runtime = Runtime(settings.offline, settings.provider)
        chosen = settings.model
        choices = chosen if isinstance(chosen, Sequence) and not isinstance(chosen, str) else [chosen]
        loaded = [_load(choice) for choice in choices]
        self._identities = [identity for _, identity in loaded]
        self.models = select(
            [model for model, _ in loaded],
            concepts=names(settings.concepts),
            thresholds=settings.thresholds,
            without_motion=settings.fast,
        )
        self.concepts = {name: concept for model in self.models for name, concept in model.concepts.items()}
        self.moving = known_concepts(names(settings.moving), self.concepts)
        self.closeups = not settings.fast and bool(self.moving or any(c.small for c in self.concepts.values()))
        views = [view for model in self.models for view in model.views.values()] + [MOVEMENT] * self.closeups
        self.needs = functools.reduce(operator.or_, (view.needs() for view in views), Needs())

    def read(self, source: Source) -> Iterator[Item]:
        """The source's seconds, with what speech and subtitles add to them."""
        return source.read(self.needs)

    def header(self) -> Record:
        """What the `source` record says of the run. Equal headers, `run` aside, mean equal results."""
        settings = self.settings
        optional = {
            "moving": self.moving,
            "fast": settings.fast,
            "every_frame": settings.every_frame,
            "duration": settings.duration,
            "speech": settings.speech and str(settings.speech),
            "subtitles": settings.subtitles and str(settings.subtitles),
        }
        return {
            "schema": SCHEMA,
            "run": self.run,
            "models": self._identities,
            "settings": {
                "pad": settings.pad,
                "gap": settings.gap,
                "thresholds": {name: concept.threshold for name, concept in self.concepts.items()},
                **{name: value for name, value in optional.items() if value},
            },
        }


def _load(choice: ModelChoice) -> tuple[Model, Record]:
    if isinstance(choice, Model):
        return choice, {"name": choice.name}
    digest = model_digest(choice)
    model = _cached(find_model(choice), digest)
    return model, {"name": model.name, "sha256": digest}


@functools.lru_cache(maxsize=8)
def _cached(path: Path, digest: str) -> Model:
    return load_model(path)
