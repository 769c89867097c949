"""Made wind on a microphone: brown noise in gusts."""

import numpy as np
from numpy.random import Generator

from streamer.arrays import Array
from streamer.media.second import SAMPLE_RATE


def in_wind(samples: Array, decibels: float, random: Generator) -> Array:
    """With wind whose mean power is `decibels` above that of `samples`."""
    count = len(samples)
    knee = np.exp(random.uniform(np.log(10), np.log(150)))  # in Hz: the spectrum is flat below it
    slope = 1 / np.hypot(np.fft.rfftfreq(count, 1 / SAMPLE_RATE), knee)
    wind = np.fft.irfft(np.fft.rfft(random.standard_normal(count)) * slope, count)
    turns = np.arange(0, count + SAMPLE_RATE, SAMPLE_RATE * random.uniform(0.3, 1))
    wind *= np.interp(np.arange(count), turns, random.uniform(0.15, 1, len(turns)))
    mixed = samples + wind * np.sqrt(np.mean(np.square(samples)) / np.mean(np.square(wind)) * 10 ** (decibels / 10))
    return np.asarray(mixed / max(np.abs(mixed).max(), 1), np.float32)
