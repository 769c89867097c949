"""Made sounds that the data sets lack, each as long as a scene: hum, hiss, beeps, tunes, motors, howls and horns."""

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from streamer.arrays import Array
from streamer.media.second import SAMPLE_RATE

SECONDS = 6
SAMPLES = SECONDS * SAMPLE_RATE
GRAIN = 50  # samples for which a partial keeps its strength
HIGHEST_PARTIAL = 4200  # Hz: above what the networks hear


def log_uniform(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def noise(random: Generator) -> Array:
    """Steady noise of any colour from blue to brown."""
    frequencies = np.fft.rfftfreq(SAMPLES, 1 / SAMPLE_RATE).clip(log_uniform(random, 5, 200))
    spectrum = np.fft.rfft(random.standard_normal(SAMPLES, np.float32)) * frequencies ** random.uniform(-1.2, 0.5)
    return np.fft.irfft(spectrum, SAMPLES)


def hum(random: Generator) -> Array:
    return voiced(random, np.full(SAMPLES, random.choice([50.0, 60.0, 100.0, 120.0])), 20, (0.3, 3))


def tones(random: Generator) -> Array:
    """One or two held or beeping tones."""
    pitches = [log_uniform(random, 100, 3600) for _ in range(random.choice([1, 1, 2]))]
    sound = sum(voiced(random, np.full(SAMPLES, pitch), random.integers(1, 7), (0.5, 2)) for pitch in pitches)
    return sound * (cycles(random, 0.15, 3) < random.choice([1, random.uniform(0.05, 0.7)]))


def tune(random: Generator) -> Array:
    """One voice that steps along a scale, as a whistler, a singer or a brass instrument does."""
    notes, beat = 60, log_uniform(random, 0.12, 0.5) * SAMPLE_RATE
    starts = np.cumsum(random.choice([1, 1, 2, 4], notes)) * beat
    semitones = np.cumsum(random.choice([-5, -3, -2, -1, 0, 1, 2, 3, 5], notes)) % 14
    times, slide = np.arange(SAMPLES), random.uniform(0.02, 0.5) * beat
    knots = np.column_stack([starts + slide, np.append(starts[1:], np.inf)]).ravel()[:-1] - starts[0]
    vibrato = random.choice([0, random.random()]) * np.sin(times * 2 * np.pi * random.uniform(4.5, 7) / SAMPLE_RATE)
    pitch = log_uniform(random, 150, 1100) * 2 ** ((np.interp(times, knots, semitones.repeat(2)[:-1]) + vibrato) / 12)
    loudness = np.interp(times, knots, random.uniform(-0.1, 1, len(knots)).clip(0))
    return voiced(random, pitch, random.integers(1, 9), (0.5, 2)) * loudness


def motor(random: Generator) -> Array:
    """A power tool, which spins up and down quickly and wavers under load."""
    trigger, lag = _switched(random, 0.7).astype(float), 1 / (SAMPLE_RATE * log_uniform(random, 0.05, 0.5))
    speed = lfilter([lag], [1, lag - 1], trigger, zi=trigger[:1])[0] * 0.8 + 0.2
    pitch = (
        log_uniform(random, 100, 900) * speed * drift(random, random.integers(6, 60), log_uniform(random, 0.005, 0.06))
    )
    whine = voiced(random, pitch, 20, (-0.6, 0.6))
    return (whine / whine.std() + random.standard_normal(SAMPLES) * log_uniform(random, 0.05, 1)) * speed**2


def howls(random: Generator) -> Array:
    """Glides with breaths between them, as animals and whistlers make."""
    base = log_uniform(random, 250, 2200)
    pitch, loudness, start = np.full(SAMPLES, base), np.zeros(SAMPLES), int(random.integers(SAMPLE_RATE))
    while start < SAMPLES - SAMPLE_RATE // 20:
        count = min(int(log_uniform(random, 0.15, 1.8) * SAMPLE_RATE), SAMPLES - start)
        arch = np.sin(np.linspace(0.05, 0.95, count) * np.pi)
        glide = arch ** random.uniform(0, 0.25) * drift(random, random.integers(2, 5), 0.11, count)
        quaver = drift(random, 2 + count // 1000, log_uniform(random, 0.004, 0.03), count)
        pitch[start:][:count], loudness[start:][:count] = base * glide * quaver, (arch - arch.min()) ** 0.5
        start += count + int(log_uniform(random, 0.15, 1.5) * SAMPLE_RATE)
    return voiced(random, pitch, 8, (0.3, 2.5)) * loudness


def horn(random: Generator) -> Array:
    """Blasts of one brassy note, or of two together."""
    pitch = log_uniform(random, 250, 600) * drift(random, 3, 0.008)
    return chord(random, pitch, random.uniform(1.15, 1.35), 12, (-0.3, 1.2)) * _switched(
        random, random.uniform(0.3, 1.2)
    )


def _switched(random: Generator, share: float) -> Array:
    """On for about that share of the half seconds."""
    return np.repeat(random.random(2 * SECONDS) < share, SAMPLE_RATE // 2)


def cycles(random: Generator, shortest: float, longest: float) -> Array:
    """From 0 to 1 in each cycle, which lasts from `shortest` to `longest` seconds."""
    count = np.arange(SAMPLES) / SAMPLE_RATE / log_uniform(random, shortest, longest) + random.random()
    return count - np.floor(count)


def drift(random: Generator, knots: int, spread: float, count: int = SAMPLES) -> Array:
    """A factor that wanders about 1."""
    return np.interp(np.arange(count), np.linspace(0, count, knots), random.lognormal(0, spread, knots))


def chord(random: Generator, pitch: Array, interval: float, most: int, dullness: tuple[float, float]) -> Array:
    """A voiced tone, and half the time a second one at `interval` times its pitch."""
    return sum(voiced(random, pitch * ratio, most, dullness) for ratio in (1, interval)[: random.integers(1, 3)])


def voiced(random: Generator, pitch: Array, most: int, dullness: tuple[float, float]) -> Array:
    """A tone that follows `pitch` (Hz at each sample) through a body with chance resonances.

    Up to `most` partials fall off as a power of their order, with an exponent in the range `dullness`.
    """
    orders = np.arange(1, min(most, int(HIGHEST_PARTIAL / pitch.min())) + 1)[:, None]
    even = random.choice([1, random.uniform(0.05, 1)])
    strengths = (
        orders ** -random.uniform(*dullness) * np.where(orders % 2, 1, even) * random.uniform(0.4, 1, orders.shape)
    )
    resonances = 10 ** (random.normal(0, 4, 13) / 20)
    body = np.interp(np.log2(orders * pitch[::GRAIN]), np.linspace(8, 12, len(resonances)), resonances, right=0)
    return partials(pitch, strengths * body)


def partials(pitch: Array, strengths: Array) -> Array:
    """The sum of the harmonics of `pitch`, whose `strengths` are (harmonics, grains)."""
    angle = (np.cumsum(pitch) / SAMPLE_RATE % 1 * 2 * np.pi).astype(np.float32)
    return sum(np.sin(order * angle) * row.repeat(GRAIN) for order, row in enumerate(strengths.astype(np.float32), 1))
