"""The descriptors of labelled files, with their captions, subtitles and speech."""

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from streamer import workers
from streamer.learn.cache import Clip, Described, describe_files
from streamer.learn.labels import Row
from streamer.learn.spans import check_spans, seconds_of, wanted_seconds
from streamer.media.second import Needs, Phrase, Second
from streamer.media.source import Item
from streamer.speech.subtitles import read_subtitles, subtitles_beside, with_subtitles
from streamer.views.base import Describer, Runtime, View


@dataclass(frozen=True)
class Reader:
    runtime: Runtime
    speech: str | None
    executor: Executor | None
    jobs: int | None = None

    def read(self, files: Sequence[Sequence[Row]], views: Mapping[str, View]) -> Iterator[Described]:
        """Describe each file, given as its rows, as far as those need. Raises LabelsError for a span past its end."""
        texts = {name: view for name, view in views.items() if view.medium == "text"}
        clips = [self._clip(rows, bool(texts)) for rows in files]
        found = describe_files(clips, views, runtime=self.runtime, executor=self.executor, jobs=self.jobs)
        for described, rows in zip(found, files, strict=True):
            check_spans(rows, described.duration)
            captioned = {name: self._captioned(view, described.descriptors[name], rows) for name, view in texts.items()}
            yield Described(described.ends, {**described.descriptors, **captioned})

    def _clip(self, rows: Sequence[Row], with_words: bool) -> Clip:
        path = rows[0].path
        sidecar = subtitles_beside(path) if with_words else None
        words = _Words(read_subtitles(sidecar) if sidecar else None, self.speech, self.runtime.offline)
        variant = repr((words.cues, words.speech))
        return Clip(path, words, variant, "text", Needs(sound=bool(self.speech)), wanted_seconds(rows), rows[0].where)

    def _captioned(self, view: View, seconds: Sequence[Any], rows: Sequence[Row]) -> list[Any]:
        """A text view's descriptors, with those of each row's caption added throughout its span."""
        seconds = list(seconds)
        for row in (row for row in rows if row.text):
            caption = Describer(self.runtime)(view, Second(0, 1, phrases=(Phrase(row.text, 0, 1),)))
            for number in seconds_of(row, len(seconds)) if caption is not None else ():
                seconds[number] = caption if seconds[number] is None else np.concatenate([seconds[number], caption])
        return seconds


@contextmanager
def open_reader(*, speech: str | Path | None, offline: bool, cluster: str | None, jobs: int | None) -> Iterator[Reader]:
    if speech:
        speech = str(Path(speech).absolute() if Path(speech).is_dir() else speech)
        _recogniser(speech, offline)  # a wrong name fails now, and not in the middle of the work
    with workers.executor(cluster) if cluster else nullcontext() as executor:
        yield Reader(Runtime(offline), str(speech) if speech else None, executor, jobs)


@dataclass(frozen=True)
class _Words:
    """Adds subtitles and speech to a file's seconds, as annotation does."""

    cues: Sequence[Phrase] | None
    speech: str | None
    offline: bool

    def __call__(self, seconds: Iterator[Second]) -> Iterable[Item]:
        items = seconds if self.cues is None else with_subtitles(seconds, self.cues)
        return _recogniser(self.speech, self.offline)(items) if self.speech else items


@functools.lru_cache(maxsize=1)
def _recogniser(name: str, offline: bool) -> Any:
    from streamer.speech.recognition import Speech

    return Speech(name, offline=offline)
