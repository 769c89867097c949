"""Takes wind on the microphone out of a power spectrum.

Wind is brown noise whose level changes with each gust. That level is read from the low bands, frame by frame, and a
Wiener gain lowers whatever is no louder than the brown noise that goes with it.
"""

from functools import cache

import numpy as np

from streamer.arrays import Array

# In Hz: where wind's spectrum flattens, the bands that show its level, and below which nothing else is heard in it.
KNEE, LOWEST, HIGHEST, RUMBLE = 60, 50, 400, 100
# A gain that follows single frames and bands would leave tones of its own behind.
GUST_FRAMES, SMOOTHED = 9, 5
OVERSUBTRACTION = 2.0
LEAST_GAIN = 0.03
# The wind's share of a second's power from which the filter begins to act, and from which it acts in full.
CALM, WINDY = 0.05, 0.2


class WindFilter:
    def __init__(self, frequencies: Array, filters: Array) -> None:
        """`filters` (bins, bands) make the bands from bins at `frequencies`."""
        centres = frequencies @ filters / (filters.sum(axis=0) + 1e-9)
        brown = KNEE**2 / (frequencies**2 + KNEE**2) @ filters
        self._total = float(brown.sum())
        self._whitening = (1 / (brown + 1e-9)).astype(np.float32)
        self._low = (centres > LOWEST) & (centres < HIGHEST)
        self._high_pass = (centres**4 / (centres**4 + RUMBLE**4)).astype(np.float32)

    def __call__(self, power: Array) -> Array:
        """`power` is float32 (frames, bands)."""
        if not (len(power) and self._low.any()):
            return power
        white = power * self._whitening
        low = np.sort(white[:, self._low])
        wind = _mean_of(GUST_FRAMES, len(power)) @ low[:, low.shape[1] // 2, None]
        share = self._total * float(wind.sum()) / (float(power.sum()) + 1e-20)
        if share <= CALM:
            return power
        around = _mean_of(SMOOTHED, len(power)) @ white @ _mean_of(SMOOTHED, power.shape[1]).T
        gain = np.maximum(1 - OVERSUBTRACTION * wind / (around + 1e-20), LEAST_GAIN)
        return np.asarray(power * (gain * self._high_pass) ** min((share - CALM) / (WINDY - CALM), 1))


@cache
def _mean_of(count: int, size: int) -> Array:
    """A matrix that gives each of `size` values the mean of up to `count` around it."""
    near = np.abs(np.subtract.outer(np.arange(size), np.arange(size))) <= count // 2
    return (near / near.sum(axis=1, keepdims=True)).astype(np.float32)
