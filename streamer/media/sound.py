"""Brings sound of any rate, layout and sample format to the one that views hear."""

from collections.abc import Iterator

import av
import numpy as np

from streamer.arrays import Array
from streamer.media.second import SAMPLE_RATE

# Timestamps that are off by less than this are jitter; by more, a hole or an overlap.
JITTER = 0.08
# Converting costs much more per call than per sample, so a file's sound is converted in batches.
BATCH_SECONDS = 0.5


class SoundConverter:
    """Gives float32 (count, 1 or 2 channels) at SAMPLE_RATE, each run with its time. Chunk sizes change nothing."""

    def __init__(self, *, batch: float = BATCH_SECONDS) -> None:
        self._batch = batch
        self._form: tuple[str, str, int] | None = None
        self._due = 0.0
        self._begin(0.0, "mono")

    def convert(self, frame: av.AudioFrame, time: float | None) -> Iterator[tuple[Array, float]]:
        """Take a frame that starts at `time`, or that follows the last one."""
        time = self._due if time is None else time
        form = frame.format.name, frame.layout.name, frame.sample_rate
        # A resampler silently passes on frames whose form is not the one that it began with.
        if form != self._form or abs(time - self._due) > JITTER:
            yield from self.flush()
            self._form = form
            self._begin(time, "stereo" if frame.layout.nb_channels == 2 else "mono")
        self._due += frame.samples / frame.sample_rate
        frame.pts = None
        self._waiting.write(frame)
        if self._waiting.samples >= self._batch * frame.sample_rate:
            yield from self._resample(self._waiting.read())

    def convert_array(self, samples: Array, rate: int, time: float | None) -> Iterator[tuple[Array, float]]:
        """Take (count,) or (count, channels) samples: floats from -1 to 1, or signed integers."""
        scale = -np.iinfo(samples.dtype).min if samples.dtype.kind == "i" else 1
        channels = np.nan_to_num(samples.reshape(len(samples), -1).astype(np.float32)) / np.float32(scale)
        stereo = channels.shape[1] == 2
        packed = channels.reshape(1, -1) if stereo else channels.mean(axis=1)[None]
        frame = av.AudioFrame.from_ndarray(packed, format="flt", layout="stereo" if stereo else "mono")
        frame.sample_rate = rate
        return self.convert(frame, time)

    def flush(self) -> Iterator[tuple[Array, float]]:
        if self._form is not None:
            if self._waiting.samples:
                yield from self._resample(self._waiting.read())
            yield from self._resample(None)
            self._form = None

    def _begin(self, time: float, layout: str) -> None:
        self._waiting = av.AudioFifo()
        # With whole-number samples FFmpeg keeps a downmix at the level of its channels, and clips broken floats.
        self._resampler = av.AudioResampler("s16", layout, SAMPLE_RATE)
        self._due, self._position = time, round(time * SAMPLE_RATE)

    def _resample(self, frame: av.AudioFrame | None) -> Iterator[tuple[Array, float]]:
        for converted in self._resampler.resample(frame):
            time, self._position = self._position / SAMPLE_RATE, self._position + converted.samples
            yield converted.to_ndarray().reshape(converted.samples, -1) * np.float32(1 / 32768), time
