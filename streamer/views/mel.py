"""What the sound views share: a log-mel spectrum that runs on from second to second."""

from collections import deque
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from streamer.arrays import Array
from streamer.media.second import SAMPLE_RATE, Second
from streamer.views.wind import WindFilter

# What is left of sound that was sampled at 8 kHz, as most cameras' is.
CAMERA_BAND = 3800
LEVEL_SECONDS = 3
LEAST_PEAK = 1e-9


class MelStream:
    """The spectrum of one source. Frames have a Hann window, are not centred, and span the seconds' borders.

    Levels count from the peak of the last three seconds: the microphone's gain changes nothing, and a pause
    between loud sounds stays quiet.
    """

    def __init__(
        self, *, bands: int, top: int, depth: float, frame: int, hop: int, context: int, wind_filter: bool = False
    ) -> None:
        """`top` is in Hz and `depth` in dB; `frame` and `hop` count samples, and `context` frames."""
        self._window, self._filters = _analysis(frame, bands, top)
        frequencies = np.fft.rfftfreq(frame, 1 / SAMPLE_RATE)[: len(self._filters)]
        self._without_wind = WindFilter(frequencies, self._filters) if wind_filter else None
        self._depth, self._hop, self._context = depth, hop, context
        self._samples = np.empty(0, np.float32)
        self._power = np.empty((0, bands), np.float32)
        self._peaks: deque[float] = deque(maxlen=LEVEL_SECONDS)

    def hear(self, second: Second) -> Array:
        """Float32 (frames, bands) from -`depth` to 0 dB: the frames that end in `second`, after `context` earlier."""
        assert second.sound is not None
        samples = np.concatenate([self._samples, second.sound], dtype=np.float32)
        fresh = self._analyse(samples)
        if self._without_wind:
            fresh = self._without_wind(fresh)
        self._samples = samples[len(fresh) * self._hop :]
        self._power = np.concatenate([self._power[-self._context :], fresh])
        self._peaks.append(float(fresh.max(initial=LEAST_PEAK)))
        return 10 * np.log10(np.maximum(self._power / max(self._peaks), 10 ** (-self._depth / 10)))

    def latest(self, second: Second) -> Array:
        """Float32 (context, bands) from 0 to 1: the frames up to the end of `second`, after silence if need be."""
        levels = self.hear(second)[-self._context :]
        picture = np.zeros((self._context, levels.shape[1]), np.float32)
        picture[self._context - len(levels) :] = levels / self._depth + 1
        return picture

    def _analyse(self, samples: Array) -> Array:
        if len(samples) < len(self._window):
            return self._power[:0]
        frames = sliding_window_view(samples, len(self._window))[:: self._hop]
        # NumPy's default norm works in double precision, at several times the cost.
        spectrum = np.fft.rfft(frames * self._window, norm="forward")[:, : len(self._filters)] * len(self._window)
        return (np.square(spectrum.real) + np.square(spectrum.imag)) @ self._filters


@cache
def _analysis(frame: int, bands: int, top: int) -> tuple[Array, Array]:
    """The window, and triangular filters (bins, bands) of peak 1 that are evenly spaced on the HTK mel scale."""
    edges = np.geomspace(700, 700 + top, bands + 2) - 700
    frequencies = np.fft.rfftfreq(frame, 1 / SAMPLE_RATE)
    filters = [np.interp(frequencies[frequencies < top], edges[band : band + 3], [0, 1, 0]) for band in range(bands)]
    return np.hanning(frame + 1)[:-1].astype(np.float32), np.stack(filters, axis=1, dtype=np.float32)
