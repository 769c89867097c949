"""The real sound that `general` learns from, what can be heard in it, and which of it is held out.

The data sets name one sound a clip. YAMNet marks what else is there, such as talk behind a bark, and is the only
source of labels for soundtracks and stock sounds. Annotating with `general` never runs it.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby, islice
from pathlib import Path
from typing import Literal

import numpy as np

from streamer.arrays import Array
from streamer.media.second import SAMPLE_RATE, DecodeRequirements, Second
from streamer.networks.yamnet import YamnetFile, open_yamnet
from streamer.sources.files import FileSource
from streamer.training.labels import Row, read_labels
from streamer.views.yamnet import HOP, PATCH, USUAL_PEAK
from tools.data import DATA
from tools.general.stock import stock

TICK = SAMPLE_RATE // 10
LONGEST = 40  # seconds that are read of a recording
# Ordered so that a mixture of sounds has the greatest of its parts' states.
ABSENT, UNSURE, PRESENT = range(3)


@dataclass(frozen=True)
class Heard:
    labels: tuple[str, ...]
    """The data sets' names for it."""
    classes: tuple[str, ...]
    """YAMNet's names for it."""
    doubt: float = 0.3
    """Above this score from YAMNet, it is not taken to be absent."""
    certainty: float = np.inf
    """Above this score, it is taken to be present."""
    ticks: int = 10
    """How much of it makes a window a positive example."""


HEARD = {
    "baby_cry": Heard(("baby_cry",), ("Baby cry, infant cry",), doubt=0.7, ticks=5),
    "beach": Heard(("sea_waves",), ("Waves, surf",), doubt=0.6),
    "car": Heard(("engine_idling", "engine"), ("Car", "Motor vehicle (road)"), doubt=0.4),
    "horn": Heard(("car_horn",), ("Vehicle horn, car horn, honking",), ticks=3),
    "cat": Heard(("cat",), ("Meow",), doubt=0.6, ticks=3),
    "dog": Heard(("dog_bark",), ("Dog", "Bark"), doubt=0.5, ticks=2),
    "kids": Heard(
        ("children_playing",), ("Child speech, kid speaking", "Children playing", "Children shouting"), 0.15, 0.5
    ),
    "music": Heard(("music", "street_music"), ("Music",), 0.15, 0.8),
    "siren": Heard(("siren",), ("Siren",), doubt=0.5),
    "speech": Heard(("speech",), ("Speech",), 0.2, 0.85),
}
WANTED = {label for heard in HEARD.values() for label in heard.labels}
# Labels that neither show a concept nor rule it out.
RELATED = {
    "baby_cry": "kids",
    "baby_crawling": "kids",
    "car_horn": "car",
    "children_playing": "speech",
    "band_marching": "music",
    "playing_trombone": "music",
}
# Sounds that networks take for a concept, YAMNet included. It is asked only about voices and engines behind them.
LOOKALIKES = {
    *("cat", "cow", "crow", "frog", "hen", "pig", "rooster", "sheep"),
    *("cough", "coughing", "laughing", "laughter", "person_sneeze"),
    *("chainsaw", "church_bells", "clock_alarm", "door_wood_creaks", "drilling", "phone", "siren", "wind"),
}
BEHIND_LOOKALIKES = {"car", "kids", "speech"}

Origin = Literal["clip", "soundtrack", "stock"]


@dataclass(frozen=True)
class Recording:
    samples: Array
    states: Array
    """Uint8 (ticks, concepts), in the order of HEARD."""
    label: str
    group: str
    origin: Origin = "clip"


def rows(data_set: str, *, held_out: bool) -> list[Row]:
    """The rows of esc10, sounds, ucf10 or everyday that are, or are not, kept from training."""
    every = sorted(read_labels(DATA / data_set / "labels.csv"), key=lambda row: row.path)
    if data_set == "everyday":
        classes = [list(clips) for _, clips in groupby(every, lambda row: row.path.parent)]
        return [row for clips in classes for row in (clips[3:] if held_out else clips[:3])]
    if data_set == "ucf10":
        return [row for row in every if (row.split == "test") == held_out]
    return [row for row in every if _is_held_out(group_of(row)) == held_out]


def group_of(row: Row) -> str:
    """The recording that a clip was cut from. Both sound sets draw on Freesound, and number its files alike."""
    return f"fs{row.group}" if row.path.parents[1].name == "esc10" else row.group


def _is_held_out(group: str) -> bool:
    """The fifth fold of esc10, and a quarter of the other recordings."""
    if group in _esc10_folds():
        return _esc10_folds()[group] == "5"
    return hashlib.sha256(group.encode()).digest()[0] % 4 == 0


@cache
def _esc10_folds() -> dict[str, str]:
    return {group_of(row): row.fold for row in read_labels(DATA / "esc10/labels.csv")}


def read_samples(path: Path) -> Array:
    seconds = islice(
        (one for one in FileSource(path).read(DecodeRequirements(sound=True)) if isinstance(one, Second)), LONGEST
    )
    return np.concatenate([np.empty(0, np.float32), *(one.sound for one in seconds if one.sound is not None)])


def read_recordings() -> list[Recording]:
    """All that is not held out."""
    yamnet = open_yamnet(offline=False)
    names = yamnet.class_names()
    columns = [[names.index(name) for name in heard.classes] for heard in HEARD.values()]
    recordings = []
    for path, label, group, origin in _sources():
        samples = read_samples(path)
        if (peak := np.abs(samples).max(initial=0)) < 1e-3:
            continue
        samples = np.pad(samples * (USUAL_PEAK / peak), (0, -len(samples) % TICK))
        scores = _scores(yamnet, samples)
        opinions = np.column_stack([scores[:, some].max(axis=1) for some in columns])
        recordings.append(Recording(samples, _states(samples, label, opinions), label, group, origin))
    return recordings


def _sources() -> Iterator[tuple[Path, str, str, Origin]]:
    for data_set in ("esc10", "sounds", "ucf10", "everyday"):
        for row in rows(data_set, held_out=False):
            (label,) = row.present
            yield row.path, label, group_of(row), "soundtrack" if data_set in ("ucf10", "everyday") else "clip"
    for one in stock():
        yield one.path, one.label, one.group, "clip" if one.label in WANTED else "stock"


def _scores(yamnet: YamnetFile, samples: Array) -> Array:
    """For each tick, the scores of the patch that is most nearly centred on it."""
    padded = np.pad(samples, ((PATCH - HOP) // 2, PATCH))
    scores = [yamnet.hear(padded[start : start + PATCH])[0] for start in range(0, len(samples), HOP)]
    return np.repeat(scores, HOP // TICK, axis=0)[: len(samples) // TICK]


def _states(samples: Array, label: str, opinions: Array) -> Array:
    power = np.square(samples).reshape(-1, TICK).mean(axis=1) + 1e-12
    decibels = 10 * np.log10(power / power.max())
    own = np.select([decibels > -15, decibels > -40], [PRESENT, UNSURE], ABSENT)
    states = np.zeros(opinions.shape, np.uint8)
    for column, (concept, heard) in enumerate(HEARD.items()):
        opinion = opinions[:, column]
        states[:, column] = np.select([opinion > heard.certainty, opinion > heard.doubt], [PRESENT, UNSURE], ABSENT)
        if label in heard.labels:
            # In a clip of a distant dog, the loud parts need not be the barks.
            states[:, column] = np.where((concept == "dog") & (opinion < 0.02), own.clip(max=UNSURE), own)
        elif RELATED.get(label) == concept:
            states[:, column] = states[:, column].clip(UNSURE)
        elif label in LOOKALIKES and concept not in BEHIND_LOOKALIKES:
            states[:, column] = ABSENT
    return states
