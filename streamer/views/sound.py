"""The sound views that need no extra: cepstral coefficients, and the spectrogram as a picture."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from streamer.arrays import Array
from streamer.media.second import SAMPLE_RATE, Second
from streamer.networks.network import MOBILENET, Runtime
from streamer.views.base import Describe, View
from streamer.views.mel import CAMERA_BAND, MelStream

MFCC_BANDS, COEFFICIENTS, DELTA_FRAMES = 40, 13, 9
# The orthonormal DCT-II.
_COSINES = np.cos(np.pi / MFCC_BANDS * np.outer(np.arange(MFCC_BANDS) + 0.5, np.arange(COEFFICIENTS)))
DCT = (_COSINES / np.linalg.norm(_COSINES, axis=0)).astype(np.float32)
# Of nine values: the middle one, and the slope and second derivative of the parabola that fits them best.
_OFFSETS = np.arange(DELTA_FRAMES) - DELTA_FRAMES // 2
_PARABOLA = np.linalg.pinv(np.vander(_OFFSETS, 3, increasing=True))
DELTAS = np.array([_OFFSETS == 0, _PARABOLA[1], 2 * _PARABOLA[2]], np.float32)


@dataclass(frozen=True, kw_only=True)
class Spectral(View):
    medium = "sound"
    top: int = CAMERA_BAND
    """The highest frequency that is heard, in Hz. By default a camera's 8 kHz sound is as good as any."""
    depth: float = 45.0
    """How far below the recent peak sound is still heard, in dB."""

    def __post_init__(self) -> None:
        if not (1000 <= self.top <= SAMPLE_RATE // 2 and 10 <= self.depth <= 120):
            raise ValueError(f"top must be from 1000 to {SAMPLE_RATE // 2} Hz, and depth from 10 to 120 dB")


@dataclass(frozen=True, kw_only=True)
class Mfcc(Spectral, kind="sound.mfcc"):
    """13 cepstral coefficients with their first and second deltas: 25 ms frames, one every 10 ms."""

    def start(self, runtime: Runtime) -> Describe:
        mel = MelStream(bands=MFCC_BANDS, top=self.top, depth=self.depth, frame=400, hop=160, context=DELTA_FRAMES - 1)

        def describe(second: Second) -> Array | None:
            cepstra = mel.hear(second) @ DCT
            if len(cepstra) < DELTA_FRAMES:
                return None
            around = sliding_window_view(cepstra, DELTA_FRAMES, axis=0)
            return (DELTAS @ around.transpose(0, 2, 1)).reshape(len(around), -1)

        return describe


@dataclass(frozen=True, kw_only=True)
class Spectrogram(Spectral, kind="sound.spectrogram"):
    """The last two seconds as a grey picture of 128 by 128, through MobileNetV3: 1,280 values of unit length."""

    def start(self, runtime: Runtime) -> Describe:
        network = MOBILENET.start(runtime)
        mel = MelStream(bands=128, top=self.top, depth=self.depth, frame=1024, hop=250, context=128)

        def describe(second: Second) -> Array:
            grey = (mel.latest(second).T[::-1] * 192 + 32).clip(0, 255).astype(np.uint8)
            embedding = network(picture=np.repeat(grey[..., None], 3, axis=2))["embedding"]
            return embedding / np.linalg.norm(embedding)

        return describe
