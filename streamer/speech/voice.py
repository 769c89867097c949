"""A cheap test for a voice, which spares the recogniser silence, hum and noise, in which it would invent words."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from streamer.arrays import Array
from streamer.media.second import SAMPLE_RATE

FRAME, HOP, TRANSFORM = 640, 320, 1024
PERIODS = slice(SAMPLE_RATE // 450, SAMPLE_RATE // 70)  # in samples, from a child's pitch to a man's
VOICE_BAND = slice(200 * TRANSFORM // SAMPLE_RATE, 3000 * TRANSFORM // SAMPLE_RATE)
LEAST_PERIODICITY = 0.3
LEAST_RISE = 3.0  # times the power of the second's quiet moments
LEAST_FRAMES = 3
PAUSE = SAMPLE_RATE // 10
WINDOW = np.hanning(FRAME).astype(np.float32)


def has_voice(samples: Array) -> bool:
    """Whether about a second of sound holds syllables: moments that have a pitch and stand out from the rest."""
    if len(samples) < FRAME:
        return False
    power = np.square(np.abs(np.fft.rfft(sliding_window_view(samples, FRAME)[::HOP] * WINDOW, TRANSFORM)))
    steady = np.quantile(power[:, VOICE_BAND], 0.2, axis=0, method="lower")
    loud = power[:, VOICE_BAND].sum(axis=1) > LEAST_RISE * np.quantile(power[:, VOICE_BAND].sum(axis=1), 0.1)
    # The root flattens resonances, which would pass for a pitch.
    rising = np.zeros_like(power[loud])
    rising[:, VOICE_BAND] = np.sqrt((power[loud, VOICE_BAND] - steady).clip(0))
    correlation = np.fft.irfft(rising)
    pitched = correlation[:, PERIODS].max(axis=1) > LEAST_PERIODICITY * correlation[:, 0]
    return int(pitched.sum()) >= LEAST_FRAMES


def quietest(samples: Array) -> int:
    """The middle of the quietest tenth of a second: where a cut is least likely to split a word."""
    if len(samples) <= PAUSE:
        return 0
    energy = np.cumsum(np.square(samples, dtype=np.float64))
    return int((energy[PAUSE:] - energy[:-PAUSE]).argmin()) + PAUSE // 2
