"""Gives a source's seconds their words, from subtitles and from recognised speech."""

import logging
import os
from collections.abc import Generator
from pathlib import Path

from streamer.config.settings import Settings
from streamer.errors import SourceError
from streamer.sources.base import Item, SourceInfo
from streamer.speech.subtitles import read_subtitles, subtitles_beside, with_subtitles


class WordSources:
    """Raises SourceError, UsageError or ModelError if the subtitles or the speech model cannot be used."""

    def __init__(self, settings: Settings) -> None:
        self._named = settings.subtitles
        self._cues = read_subtitles(settings.subtitles) if settings.subtitles else None
        self._recogniser = None
        if settings.speech:
            from streamer.speech.recognition import Speech

            self._recogniser = Speech(settings.speech, keywords=settings.keywords, offline=settings.offline)

    def subtitles_file(self, media: Path | None, *, needs_text: bool) -> Path | None:
        if self._named:
            return Path(self._named)
        return subtitles_beside(media) if needs_text and media and os.path.isfile(media) else None

    def add(
        self, items: Generator[Item, None, None], source: SourceInfo, *, needs_text: bool, must_have: bool = True
    ) -> Generator[Item, None, None]:
        """Unless it `must_have` them, a source goes on without the unreadable subtitles that lie beside it."""
        if path := self.subtitles_file(source.path, needs_text=needs_text):
            try:
                items = with_subtitles(items, read_subtitles(path) if self._cues is None else self._cues)
            except SourceError as error:
                if must_have:
                    raise
                logging.getLogger(__name__).warning("%s", error)
        source.has_words = bool(path or self._recogniser)
        return self._recogniser(items, live=source.live) if self._recogniser else items
