"""Training scenes: recordings laid over each other, and spoiled as rooms, cameras and codecs spoil them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import get_args

import numpy as np
from numpy.random import Generator

from streamer.arrays import Array
from streamer.media.second import SAMPLE_RATE
from tools.general import synthetic
from tools.general.acoustics import from_afar, spoiled
from tools.general.meows import meows
from tools.general.recordings import ABSENT, HEARD, LOOKALIKES, PRESENT, TICK, UNSURE, WANTED, Origin, Recording
from tools.general.sirens import siren
from tools.general.synthetic import SAMPLES, log_uniform

TICKS = SAMPLES // TICK
DROWNED = -8  # dB below the rest, where a sound can no longer be counted on
SIREN_DROWNED = -14  # a tone carries further
# How often each kind of layer is in front, and behind.
CHANCES = {
    "example": (0.29, 0.05),
    "clip": (0.12, 0.22),
    "soundtrack": (0.15, 0.43),
    "stock": (0.17, 0.1),
    "lookalike": (0.07, 0),
    "shrill": (0.05, 0),
    "siren": (0.05, 0),
    "meows": (0.025, 0),
    "tune": (0.015, 0),
    "tones": (0.02, 0),
    "hum": (0.015, 0.05),
    "noise": (0.025, 0.15),
}

Layer = tuple[Array, Array]
"""Samples, and the state of each concept at each tick."""


def scenes(recordings: Sequence[Recording], count: int, random: Generator) -> Iterator[Layer]:
    shrill = drawing([one for one in recordings if _has_voices(one)], random, (1.1, 1.9))
    makers: dict[str, Callable[[], Layer]] = {
        "example": drawing([one for one in recordings if one.label in WANTED], random),
        **{origin: drawing([one for one in recordings if one.origin == origin], random) for origin in get_args(Origin)},
        "lookalike": drawing([one for one in recordings if one.label in LOOKALIKES - WANTED], random, (0.7, 1.4)),
        "shrill": lambda: _unsure(shrill(), "kids", "speech"),
        "siren": lambda: made(siren(random), "siren"),
        "meows": lambda: _meowing(meows(random)),
        "tune": lambda: _unsure(made(synthetic.tune(random)), "music"),
        "tones": lambda: made(synthetic.tones(random)),
        "hum": lambda: made(synthetic.hum(random)),
        "noise": lambda: made(synthetic.noise(random)),
    }
    in_front, behind = np.transpose([CHANCES[kind] for kind in makers])
    for _ in range(count):
        kind = random.choice(list(makers), p=in_front)
        samples, states = makers[kind]()
        # Most sirens are heard from streets away. Other sounds are too, so that echo alone shows nothing.
        if random.random() < {"siren": 0.7, "tune": 0.5, "tones": 0.3}.get(kind, 0.08):
            samples = from_afar(samples, random)
        if random.random() < (0.85 if kind == "siren" else 0.5):
            least, drowned = (-12, SIREN_DROWNED) if kind == "siren" else (0, DROWNED)
            rest = makers[random.choice(list(makers), p=behind)]()
            samples, states = _mixed((samples, states), rest, random.uniform(least, least + 25), drowned)
        yield spoiled(samples, random), states


def _has_voices(recording: Recording) -> bool:
    """Whether there is much talk or shouting, and no baby."""
    heard = dict(zip(HEARD, (recording.states > ABSENT).mean(axis=0), strict=True))
    return max(heard["speech"], heard["kids"]) > 0.5 and not recording.label.startswith("baby")


def _unsure(layer: Layer, *concepts: str) -> Layer:
    return layer[0], np.where(np.isin(list(HEARD), concepts), np.uint8(UNSURE), layer[1])


def drawing(
    recordings: Sequence[Recording], random: Generator, speeds: tuple[float, float] = (0.85, 1.18)
) -> Callable[[], Layer]:
    """Draws recordings so that neither a large class nor a recording that was cut into many clips dominates."""
    clips = Counter((one.label, one.group) for one in recordings)
    groups = Counter(label for label, _ in clips)
    chances = np.array([clips[one.label, one.group] ** -0.75 * groups[one.label] ** -0.3 for one in recordings])
    ladder = chances.cumsum()
    return lambda: _placed(recordings[np.searchsorted(ladder, random.uniform(0, ladder[-1]))], random, speeds)


def _placed(recording: Recording, random: Generator, speeds: tuple[float, float]) -> Layer:
    """The recording, faster or slower, cut or repeated to the length of a scene."""
    length = len(recording.samples)
    speed = log_uniform(random, *speeds) if random.random() < 0.8 else 1.0
    # Short sounds recur after a pause, or not at all; long ones run on.
    period = length + int(random.uniform(0.3, 5) * SAMPLE_RATE) * (length < 3 * SAMPLE_RATE or random.random() < 0.2)
    positions = random.integers(length) + (np.arange(SAMPLES) - random.integers(SAMPLES)) * speed
    before = np.floor(positions)
    share, places = (positions - before).astype(np.float32), before.astype(np.int32) % period
    padded = np.pad(recording.samples, (0, period + 1 - length))
    states = np.pad(recording.states, ((0, period // TICK + 1 - len(recording.states)), (0, 0)))
    return padded[places] * (1 - share) + padded[places + 1] * share, states[places[TICK // 2 :: TICK] // TICK]


def made(samples: Array, concept: str | None = None) -> Layer:
    states = np.tile(np.array([name == concept for name in HEARD], np.uint8) * PRESENT, (TICKS, 1))
    return samples.astype(np.float32), states


def _meowing(samples: Array) -> Layer:
    samples, states = made(samples, "cat")
    return samples, states * samples.reshape(TICKS, TICK).any(axis=1, keepdims=True)


def _mixed(front: Layer, behind: Layer, decibels: float, drowned: float) -> Layer:
    """Both layers, with the loud parts of `behind` that much quieter."""
    front_power, behind_power = (
        np.square(x).reshape(TICKS, TICK).mean(axis=1, dtype=float) + 1e-20 for x, _ in (front, behind)
    )
    gain = np.sort(front_power)[-3] / behind_power.max() * 10 ** (-decibels / 10)
    lead = 10 * np.log10(front_power / (behind_power * gain))[:, None]
    states = [
        np.where(margin < 0, layer[1].clip(max=UNSURE), layer[1])
        for layer, margin in ((front, lead - drowned), (behind, -lead - DROWNED))
    ]
    return front[0] + behind[0] * np.float32(np.sqrt(gain)), np.maximum(*states)
