"""Texture and colour on a 4x6 grid, as Gupta, Kim, Grauman and Mooney describe a still picture."""

from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np

from streamer.arrays import Array
from streamer.media.second import Second
from streamer.views.base import Medium, View

ROWS, COLUMNS, CELL = 4, 6, 32
FREQUENCIES = (0.25, 0.125, 0.0625)
"""In cycles per pixel: three scales, an octave apart."""
ORIENTATIONS = 4
# The Gaussian's standard deviation, in wavelengths, that makes each filter an octave wide.
SIGMA_WAVELENGTHS = 0.56
MARGIN = CELL


@dataclass(frozen=True, kw_only=True)
class Gabor(View, kind="gabor"):
    """30 values for each of 24 cells, row by row.

    Gabor energy at 3 scales by 4 orientations, then the means, standard deviations and skewnesses of R, G, B, L, a, b.
    """

    medium: ClassVar[Medium] = "picture"

    def describe(self, second: Second) -> Array | None:
        assert second.picture is not None
        return describe_cells(second.picture.rgb(COLUMNS * CELL, ROWS * CELL))


def describe_cells(pixels: Array) -> Array:
    """Float32 (24, 30) of a uint8 RGB picture of ROWS x COLUMNS cells."""
    import cv2

    rgb = pixels.astype(np.float32) / 255
    lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab) / 100
    # Mirrored margins keep the transform from wrapping one edge of the picture onto the other.
    lightness = np.pad(lab[..., 0], MARGIN, mode="symmetric")
    responses = np.fft.ifft2(np.fft.fft2(lightness - lightness.mean()) * _filters(lightness.shape))
    energy = _cells(np.abs(responses[:, MARGIN:-MARGIN, MARGIN:-MARGIN])).mean(axis=-1)

    colours = _cells(np.concatenate([rgb, lab], axis=-1).transpose(2, 0, 1))
    mean = colours.mean(axis=-1)
    centred = colours - mean[..., None]
    squares = centred * centred
    deviation = np.sqrt(squares.mean(axis=-1))
    # A flat cell has no skewness; the small term keeps rounding errors from giving it one.
    skewness = (squares * centred).mean(axis=-1) / (deviation**3 + 1e-9)
    return np.concatenate([energy, mean, deviation, skewness]).T.astype(np.float32)


def _cells(planes: Array) -> Array:
    """(planes, height, width) as (planes, cells, pixels)."""
    return planes.reshape(-1, ROWS, CELL, COLUMNS, CELL).swapaxes(2, 3).reshape(-1, ROWS * COLUMNS, CELL * CELL)


@cache
def _filters(shape: tuple[int, int]) -> Array:
    """The spectra of the complex Gabor filters, made blind to plain brightness."""
    down, across = np.fft.fftfreq(shape[0])[:, None], np.fft.fftfreq(shape[1])
    spectra = []
    for frequency in FREQUENCIES:
        sharpness = 2 * (np.pi * SIGMA_WAVELENGTHS / frequency) ** 2
        envelope = np.exp(-sharpness * (across**2 + down**2))
        for angle in np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS:
            distance = (across - frequency * np.cos(angle)) ** 2 + (down - frequency * np.sin(angle)) ** 2
            spectrum = np.exp(-sharpness * distance)
            spectra.append(spectrum - spectrum[0, 0] * envelope)
    return np.array(spectra, np.float32)
