"""Made sounds that the data sets lack: the hum, hiss and beeps that must raise nothing, and more kinds of siren."""

import numpy as np
from numpy.random import Generator

from streamer.media.second import SAMPLE_RATE
from streamer.parts import Array


def log_uniform(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def noise(random: Generator, count: int) -> Array:
    """Steady noise of any colour from blue to brown."""
    frequencies = np.fft.rfftfreq(count, 1 / SAMPLE_RATE).clip(log_uniform(random, 5, 200))
    spectrum = np.fft.rfft(random.standard_normal(count, np.float32)) * frequencies ** random.uniform(-1.2, 0.5)
    return np.fft.irfft(spectrum, count)


def hum(random: Generator, count: int) -> Array:
    return _harmonics(random, np.full(count, random.choice([50.0, 60.0, 100.0, 120.0])), 20)


def tones(random: Generator, count: int) -> Array:
    """One or two held or beeping tones."""
    pitches = [log_uniform(random, 100, 3600) for _ in range(random.choice([1, 1, 2]))]
    sound = sum(_harmonics(random, np.full(count, pitch), 6) for pitch in pitches)
    beats = np.arange(count) / SAMPLE_RATE / log_uniform(random, 0.15, 3) + random.random()
    return sound * (beats % 1 < random.choice([1, random.uniform(0.05, 0.7)]))


def siren(random: Generator, count: int) -> Array:
    """A wail, a yelp, or Europe's two alternating notes."""
    low, kind = random.uniform(420, 800), random.choice(["wail", "yelp", "notes"], p=[0.5, 0.25, 0.25])
    period = log_uniform(random, *{"wail": (2.5, 7), "yelp": (0.22, 0.45), "notes": (0.9, 2.2)}[kind])
    phase = (np.arange(count) / SAMPLE_RATE / period + random.random()) % 1
    if kind == "notes":
        return _harmonics(random, low * np.where(phase < 0.5, 1, random.uniform(1.22, 1.36)), 8)
    rise = np.interp(phase, [0, random.uniform(0.3, 0.6), 1], [0, 1, 0])
    bend = random.uniform(1, 2.5)
    height = np.where(np.gradient(rise) > 0, 1 - (1 - rise) ** bend, rise**bend)
    return _harmonics(random, low * (1 + height * random.uniform(0.8, 1.4)), 5)


def _harmonics(random: Generator, pitch: Array, most: int) -> Array:
    """A tone that follows `pitch` (Hz at each sample), with up to `most` partials of random strength."""
    angle = (np.cumsum(pitch) / SAMPLE_RATE % 1 * 2 * np.pi).astype(np.float32)
    orders = range(2, min(int(random.integers(1, most + 1)), int(SAMPLE_RATE / 2 / pitch.max())) + 1)
    return sum((random.random() * 2 / order * np.sin(order * angle) for order in orders), np.sin(angle))
