"""Made meows. The data sets hold a handful of cats, and a network that knows no more takes one for a baby."""

import numpy as np
from numpy.random import Generator
from scipy.interpolate import CubicSpline

from streamer.arrays import Array
from streamer.media.second import SAMPLE_RATE
from tools.general.synthetic import GRAIN, HIGHEST_PARTIAL, SAMPLES, drift, log_uniform, partials


def meows(random: Generator) -> Array:
    """One cat's calls, with silence between them."""
    sound, pitch = np.zeros(SAMPLES, np.float32), log_uniform(random, 450, 1000)
    start = int(random.integers(2 * SAMPLE_RATE))
    while start + len(call := _meow(random, pitch * random.lognormal(0, 0.06))) <= SAMPLES:
        sound[start:][: len(call)] = call * random.uniform(0.5, 1)
        start += len(call) + int(log_uniform(random, 0.4, 3) * SAMPLE_RATE)
    return sound


def _meow(random: Generator, top: float) -> Array:
    """The pitch rises and falls while the mouth opens and closes."""
    count, peak = int(log_uniform(random, 0.35, 1.5) * SAMPLE_RATE) // GRAIN * GRAIN, random.uniform(0.15, 0.5)
    times = np.linspace(0, 1, count)
    contour = CubicSpline([0, peak, (1 + peak) / 2, 1], -random.uniform([0.05, 0, 0, 0.1], [0.4, 0, 0.12, 0.45]))
    pitch = top * np.exp(contour(times)) * drift(random, 2 + count // 300, log_uniform(random, 0.002, 0.012), count)
    voice = partials(pitch, _through_mouth(random, pitch[::GRAIN], peak))
    breath = random.standard_normal(count) * log_uniform(random, 0.003, 0.03)
    return (voice + breath) * np.interp(times, [0, 0.06, peak, 0.75, 1], [0, 0.35, 1, random.uniform(0.5, 1), 0])


def _through_mouth(random: Generator, pitch: Array, peak: float) -> Array:
    """The strength of each harmonic under three formants, which go from "ee" through "ah" to "oo"."""
    times, orders = np.linspace(0, 1, len(pitch)), np.arange(1, HIGHEST_PARTIAL / pitch.min())[:, None]
    opening = np.interp(times, [0, peak, random.uniform(0.55, 0.75), 1], [0.1, 1, random.uniform(0.6, 1), 0.1])
    formants = [
        650 + opening * random.uniform(450, 950),
        np.interp(times, [0, peak, 1], random.uniform([2200, 2000, 1200], [3200, 2800, 1800])),
        random.uniform(3200, 4200),
    ]
    gains = [1, random.uniform(0.3, 1.2) * opening**0.6, random.uniform(0.1, 0.6) * opening**1.2]
    frequencies = orders * pitch * random.uniform(0.8, 1.18)  # a larger or a smaller cat
    return 0.15 / orders**2 + sum(
        gain / (1 + ((frequencies - centre) / random.uniform(120, 300)) ** 2)
        for centre, gain in zip(formants, gains, strict=True)
    )
