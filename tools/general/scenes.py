"""Training scenes: recordings laid over each other, and spoiled as rooms, cameras and codecs spoil them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import av
import numpy as np
from numpy.random import Generator
from scipy import fft

from streamer.media.second import SAMPLE_RATE
from streamer.parts import Array
from tools.general import synthetic
from tools.general.recordings import ABSENT, HEARD, LOOKALIKES, PRESENT, TICK, UNSURE, Recording
from tools.general.synthetic import log_uniform

SECONDS = 6
SAMPLES = SECONDS * SAMPLE_RATE
TICKS = SAMPLES // TICK
ECHO = SAMPLE_RATE * 3 // 4
STREET_ECHO = 2 * SAMPLE_RATE
DROWNED = -8  # dB below the rest, where a sound can no longer be counted on
SIREN_DROWNED = -14  # a tone carries further
# How often each kind of layer is in front, and behind.
CHANCES = {
    "example": (0.32, 0.05),
    "clip": (0.15, 0.25),
    "soundtrack": (0.22, 0.5),
    "lookalike": (0.09, 0),
    "shrill": (0.06, 0),
    "siren": (0.07, 0),
    "tune": (0.02, 0),
    "tones": (0.025, 0),
    "hum": (0.015, 0.05),
    "noise": (0.03, 0.15),
}

Layer = tuple[Array, Array]
"""Samples, and the state of each concept at each tick."""


def scenes(recordings: Sequence[Recording], count: int, random: Generator) -> Iterator[Layer]:
    clips = _chooser([one for one in recordings if not one.soundtrack], random)
    soundtracks = _chooser([one for one in recordings if one.soundtrack], random)
    wanted = {label for heard in HEARD.values() for label in heard.labels}
    examples = _chooser([one for one in recordings if one.label in wanted], random)
    lookalikes = _chooser([one for one in recordings if one.label in LOOKALIKES - wanted], random)
    voices = _chooser([one for one in recordings if _has_voices(one)], random)
    makers: dict[str, Callable[[], Layer]] = {
        "example": lambda: _placed(examples(), random),
        "clip": lambda: _placed(clips(), random),
        "soundtrack": lambda: _placed(soundtracks(), random),
        "lookalike": lambda: _placed(lookalikes(), random, speeds=(0.7, 1.4)),
        "shrill": lambda: _unsure(_placed(voices(), random, speeds=(1.1, 1.9)), "kids", "speech"),
        "siren": lambda: _made(synthetic.siren(random, SAMPLES), "siren"),
        "tune": lambda: _unsure(_made(synthetic.tune(random, SAMPLES)), "music"),
        "tones": lambda: _made(synthetic.tones(random, SAMPLES)),
        "hum": lambda: _made(synthetic.hum(random, SAMPLES)),
        "noise": lambda: _made(synthetic.noise(random, SAMPLES)),
    }
    in_front, behind = np.transpose([CHANCES[kind] for kind in makers])
    for _ in range(count):
        kind = random.choice(list(makers), p=in_front)
        samples, states = makers[kind]()
        # Most sirens are heard from streets away. Other sounds are too, so that echo alone shows nothing.
        if random.random() < {"siren": 0.7, "tune": 0.5, "tones": 0.3}.get(kind, 0.08):
            samples = _from_afar(samples, random)
        if random.random() < (0.85 if kind == "siren" else 0.5):
            least, drowned = (-12, SIREN_DROWNED) if kind == "siren" else (0, DROWNED)
            rest = makers[random.choice(list(makers), p=behind)]()
            samples, states = _mixed((samples, states), rest, random.uniform(least, least + 25), drowned)
        yield _spoiled(samples, random), states


def _has_voices(recording: Recording) -> bool:
    """Whether there is much talk or shouting, and no baby."""
    heard = dict(zip(HEARD, (recording.states > ABSENT).mean(axis=0), strict=True))
    return max(heard["speech"], heard["kids"]) > 0.5 and not recording.label.startswith("baby")


def _unsure(layer: Layer, *concepts: str) -> Layer:
    return layer[0], np.where(np.isin(list(HEARD), concepts), np.uint8(UNSURE), layer[1])


def _chooser(recordings: Sequence[Recording], random: Generator) -> Callable[[], Recording]:
    """Draws recordings so that neither a large class nor a recording that was cut into many clips dominates."""
    clips = Counter((one.label, one.group) for one in recordings)
    groups = Counter(label for label, _ in clips)
    chances = np.array([clips[one.label, one.group] ** -0.75 * groups[one.label] ** -0.3 for one in recordings])
    return lambda: recordings[random.choice(len(recordings), p=chances / chances.sum())]


def _placed(recording: Recording, random: Generator, speeds: tuple[float, float] = (0.85, 1.18)) -> Layer:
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


def _made(samples: Array, concept: str | None = None) -> Layer:
    states = np.tile(np.array([name == concept for name in HEARD], np.uint8) * PRESENT, (TICKS, 1))
    return samples.astype(np.float32), states


def _mixed(front: Layer, behind: Layer, decibels: float, drowned: float) -> Layer:
    """Both layers, with the loud parts of `behind` that much quieter."""
    front_power, behind_power = (np.square(x).reshape(TICKS, TICK).mean(axis=1) + 1e-20 for x, _ in (front, behind))
    gain = np.sort(front_power)[-3] / behind_power.max() * 10 ** (-decibels / 10)
    lead = 10 * np.log10(front_power / (behind_power * gain))[:, None]
    states = [
        np.where(margin < 0, layer[1].clip(max=UNSURE), layer[1])
        for layer, margin in ((front, lead - drowned), (behind, -lead - DROWNED))
    ]
    return front[0] + behind[0] * np.float32(np.sqrt(gain)), np.maximum(*states)


def _from_afar(samples: Array, random: Generator) -> Array:
    """Smeared by the long echoes of a street, and dulled by the air."""
    decay = np.exp(-7 * np.arange(STREET_ECHO) / SAMPLE_RATE / log_uniform(random, 0.6, 3.5))
    response = (random.standard_normal(STREET_ECHO) * decay).astype(np.float32)
    response *= log_uniform(random, 0.4, 6) / np.linalg.norm(response)
    response[random.integers(SAMPLE_RATE // 2, size=3)] += random.uniform(0, 0.8, 3)  # off walls
    response[0] = 1
    size = fft.next_fast_len(SAMPLES + STREET_ECHO, real=True)
    air = np.interp(_octaves(size) - random.uniform(10, 12), [0, 0.5, 1.5], [1, 0.3, 0.03]).astype(np.float32)
    return fft.irfft(fft.rfft(samples, size) * fft.rfft(response, size) * air)[:SAMPLES]


def _spoiled(samples: Array, random: Generator) -> Array:
    if random.random() < 0.6:
        samples = _through_room(samples, random)
    samples = samples / max(np.abs(samples).max(), 1e-9)
    if random.random() < 0.15:  # an overdriven microphone
        samples = np.tanh(samples * log_uniform(random, 1, 6))
    samples = samples * log_uniform(random, 0.02, 0.9)
    if random.random() < 0.15:  # G.711
        steps = np.round(np.log1p(255 * np.abs(samples)) / np.log(256) * 127)
        samples = np.sign(samples) * np.expm1(steps / 127 * np.log(256)) / 255
    samples = samples.astype(np.float32)
    return _compressed(samples, random) if random.random() < 0.08 else samples


def _through_room(samples: Array, random: Generator) -> Array:
    """With an echo or none, and through a microphone with an uneven response."""
    response = np.zeros(ECHO, np.float32)
    if random.random() < 0.5:
        response += random.standard_normal(ECHO) * np.exp(-7 * np.arange(ECHO) / ECHO / random.uniform(0.2, 1))
        response *= log_uniform(random, 0.1, 1.5) / np.linalg.norm(response)
    response[0] = 1
    size = fft.next_fast_len(SAMPLES + ECHO, real=True)
    gains = np.interp(_octaves(size), np.linspace(5, 12, 8), 10 ** (random.normal(0, 4, 8) / 20))
    gains *= np.interp(_octaves(size) - random.uniform(4, 8.3), [-1.5, 0], [0.02, 1])
    return fft.irfft(fft.rfft(samples, size) * fft.rfft(response, size) * gains.astype(np.float32))[:SAMPLES]


@cache
def _octaves(size: int) -> Array:
    return np.log2(np.fft.rfftfreq(size, 1 / SAMPLE_RATE).clip(1))


def _compressed(samples: Array, random: Generator) -> Array:
    """Through AAC at 12 to 24 kbit/s."""
    encoder, decoder = av.CodecContext.create("aac", "w"), av.CodecContext.create("aac", "r")
    encoder.sample_rate, encoder.layout, encoder.format = SAMPLE_RATE, "mono", "fltp"
    encoder.bit_rate, encoder.options = int(random.integers(12_000, 24_000)), {"aac_coder": "fast"}
    frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
    frame.sample_rate = SAMPLE_RATE
    packets = [*encoder.encode(frame), *encoder.encode(None)]
    decoder.extradata = encoder.extradata
    decoded = np.concatenate([one.to_ndarray()[0] for packet in packets for one in decoder.decode(packet)])
    return decoded[encoder.frame_size :][:SAMPLES]
