"""A run's settings, resolved once for all its sources: the models, what to decode, and the stages in between."""

import dataclasses
import functools
import logging
import operator
import os
from collections.abc import Generator, Iterator
from pathlib import Path

import numpy as np

from streamer.errors import SourceError, UsageError
from streamer.events.records import SCHEMA, Record, new_run_id
from streamer.files import sha256_of
from streamer.media.files import FileSource
from streamer.media.picture import Picture
from streamer.media.second import Gap, Needs, Second
from streamer.media.source import Item, Source, within
from streamer.model.file import find_model, load_model
from streamer.model.keywords import keywords_model
from streamer.model.model import Model
from streamer.model.scoring import MOVEMENT
from streamer.model.selection import known_concepts, select
from streamer.parts import BUILT_IN_KINDS, Part
from streamer.settings import ModelChoice, Settings
from streamer.speech.subtitles import read_subtitles, subtitles_beside, with_subtitles
from streamer.views.base import Runtime
from streamer.views.picture import Embedding

log = logging.getLogger(__name__)


class Plan:
    """Raises UsageError or ModelError. Plans that name the same model file share one copy of it."""

    def __init__(self, settings: Settings, *, run: str | None = None) -> None:
        self.settings = settings
        self.run = run or new_run_id()
        self.runtime = Runtime(settings.offline, settings.provider)
        self.model_files = [find_model(choice) for choice in settings.model if not isinstance(choice, Model)]
        loaded = [_load(choice, self.run) for choice in settings.model]
        self._all_views = [view for model, _ in loaded for view in model.views.values()]
        self._identities = [identity for _, identity in loaded]
        self.models = self._select([model for model, _ in loaded])
        self.concepts = {name: concept for model in self.models for name, concept in model.concepts.items()}
        self.moving = known_concepts(list(settings.moving), self.concepts)
        self.closeups = not settings.fast and bool(self.moving or any(c.small for c in self.concepts.values()))
        self._views = [view for model in self.models for view in model.views.values()] + [MOVEMENT] * self.closeups
        gated = {model.views[model.cascade.strong].key for model in self.models if model.cascade}
        self.steady_views = [view for view in self._views if view.key not in gated]
        """Those that run every second, whatever the scores."""
        needs = (view.needs() for view in self._views)
        self.needs = functools.reduce(operator.or_, needs, Needs(sound=bool(settings.speech)))
        self._cues = read_subtitles(settings.subtitles) if settings.subtitles else None
        self._speech = None
        if settings.speech:
            from streamer.speech.recognition import Speech

            self._speech = Speech(settings.speech, keywords=list(settings.keywords), offline=settings.offline)

    def load_kernels(self) -> None:
        """This and `load_networks` do what the first second would, for threads that have nothing else to do yet."""
        if self.needs.picture or self.needs.frame_rates:
            Picture.from_array(np.zeros((2, 2), np.uint8)).grey(1, 1)

    def load_networks(self) -> None:
        for view in self._views:
            if isinstance(view, Embedding) and view.network.is_converted():
                view.network.start(self.runtime)(picture=np.zeros((view.cell, view.cell, 3), np.uint8))

    def fetch_networks(self) -> None:
        """Download what is missing now, so that it neither fails nor stalls in the middle of a source."""
        for view in self._views:
            view.start(self.runtime)

    def read(self, source: Source) -> Generator[Item, None, None]:
        """The source's seconds, with the words that subtitles and speech add to them."""
        items = within(source.read(self.needs), self.settings.duration)
        sidecar = self._sidecar(source.path) if isinstance(source, FileSource) else None
        if (cues := read_subtitles(sidecar) if sidecar else self._cues) is not None:
            items = with_subtitles(items, cues)
        elif self.settings.keywords and not self._speech:
            items = self._expecting_subtitles(items, source)
        return self._speech(items, live=source.live) if self._speech else items

    def files_behind(self, media: Path) -> list[Path]:
        """The files, models aside, that the result for `media` depends on."""
        candidates = [media, self.settings.subtitles or self._sidecar(media)]
        return [Path(path) for path in candidates if path and os.path.isfile(path)]

    def portable_settings(self) -> Settings:
        """The settings, with paths that hold for a worker in another folder, or on a machine that shares these."""

        def absolute(choice: ModelChoice | None) -> ModelChoice | None:
            return Path(choice).absolute() if isinstance(choice, str | Path) and os.path.exists(choice) else choice

        settings = self.settings
        models = [c if isinstance(c, Model) or find_model(c) != Path(c) else absolute(c) for c in settings.model]
        changes = {"model": models, "speech": absolute(settings.speech), "subtitles": absolute(settings.subtitles)}
        return dataclasses.replace(settings, **changes)  # type: ignore[arg-type]

    def own_classes(self) -> dict[str, type[Part]]:
        """The user's own views and encoders, without which a worker could not open the model files."""
        parts = (part for view in self._all_views for part in (view, view.encoder))
        return {part.kind: type(part) for part in parts if part.kind not in BUILT_IN_KINDS}

    def header(self) -> Record:
        """What the `source` record says of the run."""
        settings = self.settings
        optional = {
            "moving": self.moving,
            "sounds": list(settings.sounds),
            "keywords": list(settings.keywords),
            "speech": settings.speech and str(settings.speech),
            "subtitles": settings.subtitles and str(settings.subtitles),
            "duration": settings.duration,
            "fast": settings.fast,
            "every_frame": settings.every_frame,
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

    def _select(self, models: list[Model]) -> list[Model]:
        settings = self.settings
        named: list[str] = []
        if sounds := list(settings.sounds):
            from streamer.model.sounds import sounds_model

            models.append(sounds_model(sounds, offline=settings.offline))
            named += models[-1].concepts
        said = keywords_model(list(settings.keywords)) if list(settings.keywords) else None
        concepts = list(settings.concepts)
        if not models and not said:
            raise UsageError("name at least one model")
        return select(
            models,
            besides=said,
            concepts=concepts and concepts + named,
            thresholds=settings.threshold,
            without_motion=settings.fast,
        )

    def _expecting_subtitles(self, items: Iterator[Item], source: Source) -> Generator[Item, None, None]:
        """With no text to search, "no keyword was said" would be a guess."""
        complaint = "--keywords needs words: give --speech, or --subtitles, since it has none of its own"
        for item in items:
            if complaint and isinstance(item, Second | Gap) and not source.facts.media.get("subtitles"):
                if len(self.models) == 1:
                    raise SourceError(complaint)
                log.warning("%s: %s", source.name, complaint)
                complaint = ""
            yield item

    def _sidecar(self, media: Path) -> Path | None:
        return subtitles_beside(media) if self.needs.text and self._cues is None and os.path.isfile(media) else None


def _load(choice: ModelChoice, run: str) -> tuple[Model, Record]:
    if isinstance(choice, Model):
        return choice, {"name": choice.name}
    path = find_model(choice)
    digest = sha256_of(path)
    model = _cached(path, digest, run)
    return model, {"name": model.name, "sha256": digest}


@functools.lru_cache(maxsize=8)
def _cached(path: Path, digest: str, run: str) -> Model:
    """Shared within a run only: by the next, a notebook may have redefined one of the model's views."""
    return load_model(path)
