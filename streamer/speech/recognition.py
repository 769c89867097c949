"""Recognises speech as the seconds pass, and gives each second the words that were said in it."""

import dataclasses
import json
import math
import re
import unicodedata
from collections.abc import Generator, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from streamer.arrays import Array
from streamer.errors import SourceError, UsageError
from streamer.events.records import Record, Utterance, Word
from streamer.media.second import SAMPLE_RATE, EarlySecond, Phrase, Second, TimedPicture
from streamer.media.threads import prefetch
from streamer.sources.base import Item
from streamer.speech.models import open_model
from streamer.speech.voice import has_voice, quietest

# The most seconds that wait for their words. Longer talk is cut at its quietest moment.
LONGEST_WAIT, LONGEST_LIVE_WAIT = 12, 3
MARGIN = SAMPLE_RATE * 4 // 10  # of sound around a voice, for the consonants that have no pitch
NOT_A_WORD = re.compile(r"\[\D+\]|<.+>|!SIL")
LONGEST_CALL, LONGEST_WORD = 3.0, 1.2  # seconds
KEYWORD_FAVOUR = 10.0  # in log-likelihood
USUAL_PEAK, MAX_GAIN = 16_000.0, 3e6


class Speech:
    """A Vosk model, by language, name or folder, for any number of sources.

    One of `keywords` that is said on its own gets the benefit of the doubt. Raises ModelError or UsageError.
    """

    def __init__(self, model: str | Path, *, keywords: Sequence[str] = (), offline: bool = False) -> None:
        self._model = open_model(model, offline=offline)
        self._keywords = [" ".join(map(self._spelling, keyword.replace("_", " ").split())) for keyword in keywords]

    def __call__(self, items: Iterator[Item], *, live: bool = False) -> Generator[Item, None, None]:
        """The same items with their words, and a `speech` record for each utterance. Runs on its own thread."""
        transcriber = _Transcriber(
            _Recogniser(self._model, self._keywords), LONGEST_LIVE_WAIT if live else LONGEST_WAIT
        )
        return prefetch(transcriber.run(items if live else prefetch(items, 2)), 1)

    def _spelling(self, word: str) -> str:
        word = unicodedata.normalize("NFC", word)
        for spelling in (word.lower(), word):
            if self._model.vosk_model_find_word(spelling) >= 0:
                return spelling
        raise UsageError(f"the speech model does not know the word {word!r}; try another spelling, or split it")


class _Decoder:
    """Vosk, with word times on the source's timeline. Its own clock counts only the samples that it is fed."""

    def __init__(self, model: Any, *grammar: str) -> None:
        from vosk import KaldiRecognizer

        self._vosk = KaldiRecognizer(model, SAMPLE_RATE, *grammar)
        self._vosk.SetWords(True)
        self._vosk.SetMaxAlternatives(1)  # only this form of result has a likelihood
        self._fed, self._offset, self._gain = 0, 0.0, MAX_GAIN

    def feed(self, samples: Array, start: float) -> None:
        """Add to the utterance, whose sound must be unbroken."""
        self._offset = start - self._fed / SAMPLE_RATE
        self._fed += len(samples)
        self._gain = min(self._gain, USUAL_PEAK / float(np.abs(samples).max(initial=1e-9)))
        self._vosk.AcceptWaveform((samples * self._gain).astype("<i2").tobytes())

    def finish(self) -> tuple[list[Phrase], float]:
        """End the utterance, and give its words and their log-likelihood."""
        self._gain = MAX_GAIN
        best = (json.loads(self._vosk.FinalResult()).get("alternatives") or [{}])[0]
        words = [
            Phrase(word["word"], round(word["start"] + self._offset, 2), round(word["end"] + self._offset, 2))
            for word in best.get("result", [])
            if not NOT_A_WORD.fullmatch(word["word"])
        ]
        return words, best.get("confidence", -math.inf)


class _Recogniser:
    """Transcribes with the whole vocabulary, and reads a short utterance a second time as nothing but keywords.

    A grammar alone would force all speech onto the keywords, even one that allows for unknown words.
    """

    def __init__(self, model: Any, keywords: Sequence[str]) -> None:
        self._keywords = keywords
        self._free = _Decoder(model)
        self._strict = _Decoder(model, json.dumps(keywords, ensure_ascii=False)) if keywords else None
        self._pieces: list[tuple[Array, float]] = []

    def feed(self, samples: Array, start: float) -> None:
        self._free.feed(samples, start)
        self._pieces.append((samples, start))

    def finish(self) -> list[Phrase]:
        pieces, self._pieces = self._pieces, []
        words, likelihood = self._free.finish()
        if self._strict is None or not words or words[-1].end - words[0].start > LONGEST_CALL:
            return words
        for piece in pieces:
            self._strict.feed(*piece)
        call, call_likelihood = self._strict.finish()
        whole = any(f" {keyword} " in f" {_text(call)} " for keyword in self._keywords)
        stretched = any(word.end - word.start > LONGEST_WORD for word in call)  # over a noise
        return call if whole and not stretched and call_likelihood + KEYWORD_FAVOUR > likelihood else words


class _Transcriber:
    """Holds seconds back while an utterance lasts. What it hears depends on the sound alone, never on timing."""

    def __init__(self, recogniser: _Recogniser, longest_wait: int) -> None:
        self._recogniser, self._longest_wait = recogniser, longest_wait
        self._waiting: list[Second] = []
        self._words: list[Phrase] = []
        self._before = np.empty(0, np.float32)

    def run(self, items: Iterable[Item]) -> Generator[Item, None, None]:
        try:
            for item in items:
                if isinstance(item, Second):
                    yield from self._take(item)
                    continue
                if not isinstance(item, Record | TimedPicture | EarlySecond):
                    yield from self._release()
                yield item
        except SourceError:
            yield from self._release()
            raise
        finally:
            if isinstance(items, Generator):
                items.close()
        yield from self._release()

    def _take(self, second: Second) -> Iterator[Item]:
        sound = second.sound if second.sound is not None and second.audible and not second.hurried else None
        if sound is None or not has_voice(around := np.concatenate([self._before, sound])):
            if self._waiting and sound is not None:
                self._recogniser.feed(sound[:MARGIN], second.start)
            yield from self._release()
            yield self._worded(second)
        else:
            if not self._waiting:
                self._recogniser.feed(around, second.start - len(self._before) / SAMPLE_RATE)
            elif len(self._waiting) < self._longest_wait:
                self._recogniser.feed(sound, second.start)
            else:
                cut = quietest(sound)
                self._recogniser.feed(sound[:cut], second.start)
                yield from self._release()
                self._recogniser.feed(sound[cut:], second.start + cut / SAMPLE_RATE)
            self._waiting.append(second)
        if sound is not None:
            self._before = sound[-MARGIN:]

    def _release(self) -> Iterator[Item]:
        if self._waiting and (words := self._recogniser.finish()):
            self._words += words
            said = [Word(word.text, word.start, word.end) for word in words]
            yield Utterance(start=words[0].start, end=words[-1].end, text=_text(words), words=said)
        yield from map(self._worded, self._waiting)
        self._waiting, self._before = [], self._before[:0]

    def _worded(self, second: Second) -> Second:
        self._words = [word for word in self._words if word.end > second.start]
        said = tuple(word for word in self._words if word.start < second.end)
        return dataclasses.replace(second, phrases=second.phrases + said) if said else second


def _text(words: Iterable[Phrase]) -> str:
    return " ".join(word.text for word in words)
