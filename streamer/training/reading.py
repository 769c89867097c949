"""The descriptors of labelled files, with their captions, subtitles and speech."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np

from streamer import workers
from streamer.config.settings import Settings
from streamer.media.second import Phrase, Second
from streamer.networks.network import Runtime
from streamer.speech.words import WordSources
from streamer.training.features import FeatureRequest, FileFeatures, extract_features
from streamer.training.labels import Row
from streamer.training.spans import check_spans, seconds_of, wanted_seconds
from streamer.views.base import View
from streamer.views.extraction import FeatureExtractor


@dataclass(frozen=True)
class Reader:
    settings: Settings
    executor: Executor | None

    def read(self, files: Sequence[Sequence[Row]], views: Mapping[str, View]) -> Iterator[FileFeatures]:
        """Describe each file, given as its rows, as far as those need. Raises LabelsError for a span past its end."""
        texts = {name: view for name, view in views.items() if view.medium == "text"}
        requests = [FeatureRequest(rows[0].path, only=wanted_seconds(rows), where=rows[0].where) for rows in files]
        found = extract_features(requests, views, self.settings, self.executor)
        for described, rows in zip(found, files, strict=True):
            check_spans(rows, described.duration)
            captioned = {name: self._captioned(view, described.descriptors[name], rows) for name, view in texts.items()}
            yield FileFeatures(described.ends, {**described.descriptors, **captioned})

    def _captioned(self, view: View, seconds: Sequence[Any], rows: Sequence[Row]) -> list[Any]:
        """A text view's descriptors, with those of each row's caption added throughout its span."""
        seconds = list(seconds)
        for row in (row for row in rows if row.text):
            caption = FeatureExtractor(Runtime.of(self.settings))(view, Second(0, 1, phrases=(Phrase(row.text, 0, 1),)))
            for number in seconds_of(row, len(seconds)) if caption is not None else ():
                seconds[number] = caption if seconds[number] is None else np.concatenate([seconds[number], caption])
        return seconds


@contextmanager
def open_reader(settings: Settings) -> Iterator[Reader]:
    WordSources(settings)  # a wrong speech model fails now, and not in the middle of the work
    with workers.executor(settings.cluster) if settings.cluster else nullcontext() as executor:
        yield Reader(settings.portable(), executor)
