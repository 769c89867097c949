"""Made sounds that the data sets lack: more kinds of siren, and the hum, hiss, beeps and tunes that are none."""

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
    return sound * (_phase(random, count, 0.15, 3) < random.choice([1, random.uniform(0.05, 0.7)]))


def tune(random: Generator, count: int) -> Array:
    """One voice that steps along a scale, as a whistler, a singer or a brass instrument does."""
    notes, beat = 60, log_uniform(random, 0.12, 0.5) * SAMPLE_RATE
    starts = np.cumsum(random.choice([1, 1, 2, 4], notes)) * beat
    semitones = np.cumsum(random.choice([-5, -3, -2, -1, 0, 1, 2, 3, 5], notes)) % 14
    times, slide = np.arange(count), random.uniform(0.02, 0.5) * beat
    knots = np.column_stack([starts + slide, np.append(starts[1:], np.inf)]).ravel()[:-1] - starts[0]
    vibrato = random.choice([0, random.random()]) * np.sin(times * 2 * np.pi * random.uniform(4.5, 7) / SAMPLE_RATE)
    pitch = log_uniform(random, 150, 1100) * 2 ** ((np.interp(times, knots, semitones.repeat(2)[:-1]) + vibrato) / 12)
    return _harmonics(random, pitch, 8) * np.interp(times, knots, random.uniform(-0.1, 1, len(knots)).clip(0))


def siren(random: Generator, count: int) -> Array:
    """One vehicle or two, whose pitch and loudness drift as they move."""
    sound = np.zeros(count, np.float32)
    for _ in range(random.choice([1, 2], p=[0.85, 0.15])):
        pitch = (_wail, _yelp, _two_notes, _rotor)[random.choice(4, p=[0.42, 0.28, 0.15, 0.15])](random, count)
        doppler, fading = _drift(random, count, 3, 0.02), _drift(random, count, 12, random.uniform(0.1, 0.7))
        sound += _harmonics(random, pitch * doppler, 7) * fading
    return sound


def _wail(random: Generator, count: int) -> Array:
    return _sweep(random, _phase(random, count, 2.5, 8))


def _yelp(random: Generator, count: int) -> Array:
    return _sweep(random, _phase(random, count, 0.17, 0.55))


def _two_notes(random: Generator, count: int) -> Array:
    return random.uniform(400, 1000) * np.where(_phase(random, count, 0.7, 2.4) < 0.5, 1, random.uniform(1.2, 1.4))


def _rotor(random: Generator, count: int) -> Array:
    """A mechanical siren, which winds up and coasts down."""
    phase, turn = _phase(random, count, 6, 16), random.uniform(0.25, 0.5)
    speed = np.where(phase < turn, 1 - (1 - phase / turn) ** 2, ((1 - phase) / (1 - turn)) ** 1.5)
    return random.uniform(500, 1400) * np.interp(speed, [0, 1], [random.uniform(0.3, 0.55), 1])


def _sweep(random: Generator, phase: Array) -> Array:
    """The pitch of an electronic siren, which follows a capacitor as it charges and drains."""
    turn, bend = random.uniform(0.3, 0.65), random.uniform(0.1, 3)
    charge = np.expm1(-bend * np.where(phase < turn, phase / turn, (phase - turn) / (1 - turn))) / np.expm1(-bend)
    return np.interp(np.where(phase < turn, charge, 1 - charge), [0, 1], random.uniform([450, 1150], [800, 1800]))


def _phase(random: Generator, count: int, shortest: float, longest: float) -> Array:
    """From 0 to 1 in each cycle, which lasts from `shortest` to `longest` seconds."""
    cycles = np.arange(count) / SAMPLE_RATE / log_uniform(random, shortest, longest) + random.random()
    return cycles - np.floor(cycles)


def _drift(random: Generator, count: int, knots: int, spread: float) -> Array:
    """A factor that wanders about 1."""
    return np.interp(np.arange(count), np.linspace(0, count, knots), random.lognormal(0, spread, knots))


def _harmonics(random: Generator, pitch: Array, most: int) -> Array:
    """A tone that follows `pitch` (Hz at each sample), with up to `most` partials of random strength."""
    angle = (np.cumsum(pitch) / SAMPLE_RATE % 1 * 2 * np.pi).astype(np.float32)
    orders = range(2, min(int(random.integers(1, most + 1)), int(SAMPLE_RATE / 2 / pitch.max())) + 1)
    return sum((random.random() * 2 / order * np.sin(order * angle) for order in orders), np.sin(angle))
