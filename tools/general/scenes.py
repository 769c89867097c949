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
from tools.general.recordings import HEARD, PRESENT, TICK, UNSURE, Recording
from tools.general.synthetic import log_uniform

SECONDS = 6
SAMPLES = SECONDS * SAMPLE_RATE
TICKS = SAMPLES // TICK
ECHO = SAMPLE_RATE * 3 // 4
DROWNED = -8  # dB below the rest, where a sound can no longer be counted on

Layer = tuple[Array, Array]
"""Samples, and the state of each concept at each tick."""


def scenes(recordings: Sequence[Recording], count: int, random: Generator) -> Iterator[Layer]:
    clips = _chooser([one for one in recordings if not one.soundtrack], random)
    soundtracks = _chooser([one for one in recordings if one.soundtrack], random)
    wanted = {label for heard in HEARD.values() for label in heard.labels}
    examples = _chooser([one for one in recordings if one.label in wanted], random)
    makers: dict[str, Callable[[], Layer]] = {
        "example": lambda: _placed(examples(), random),
        "clip": lambda: _placed(clips(), random),
        "soundtrack": lambda: _placed(soundtracks(), random),
        "siren": lambda: _made(synthetic.siren(random, SAMPLES), "siren"),
        "tones": lambda: _made(synthetic.tones(random, SAMPLES)),
        "hum": lambda: _made(synthetic.hum(random, SAMPLES)),
        "noise": lambda: _made(synthetic.noise(random, SAMPLES)),
    }
    for _ in range(count):
        scene = makers[random.choice(list(makers), p=[0.36, 0.24, 0.28, 0.03, 0.035, 0.02, 0.035])]()
        if random.random() < 0.5:
            behind = makers[random.choice(list(makers), p=[0.05, 0.25, 0.5, 0, 0, 0.05, 0.15])]()
            scene = _mixed(scene, behind, random.uniform(0, 25))
        yield _spoiled(scene[0], random), scene[1]


def _chooser(recordings: Sequence[Recording], random: Generator) -> Callable[[], Recording]:
    """Draws recordings so that neither a large class nor a recording that was cut into many clips dominates."""
    clips = Counter((one.label, one.group) for one in recordings)
    groups = Counter(label for label, _ in clips)
    chances = np.array([clips[one.label, one.group] ** -0.75 * groups[one.label] ** -0.3 for one in recordings])
    return lambda: recordings[random.choice(len(recordings), p=chances / chances.sum())]


def _placed(recording: Recording, random: Generator) -> Layer:
    """The recording, a little faster or slower, cut or repeated to the length of a scene."""
    length = len(recording.samples)
    speed = log_uniform(random, 0.87, 1.15) if random.random() < 0.7 else 1.0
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


def _mixed(front: Layer, behind: Layer, decibels: float) -> Layer:
    """Both layers, with the loud parts of `behind` that much quieter."""
    front_power, behind_power = (np.square(x).reshape(TICKS, TICK).mean(axis=1) + 1e-20 for x, _ in (front, behind))
    gain = np.sort(front_power)[-3] / behind_power.max() * 10 ** (-decibels / 10)
    lead = 10 * np.log10(front_power / (behind_power * gain))[:, None]
    states = [
        np.where(margin < DROWNED, layer[1].clip(max=UNSURE), layer[1])
        for layer, margin in ((front, lead), (behind, -lead))
    ]
    return front[0] + behind[0] * np.float32(np.sqrt(gain)), np.maximum(*states)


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
