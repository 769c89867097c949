"""Tone mapping: brings HDR pictures (PQ and HLG) to the SDR colours that networks were trained on and pages show."""

import functools

import av
import numpy as np

from streamer.arrays import Array
from streamer.kernels import kernel

# FFmpeg's numbers for transfer functions and primaries.
PQ, HLG, BT709 = 16, 18, 1
# In cd/m²: HDR's reference white, which SDR's white stands for, and the display that HLG is rendered for.
REFERENCE_WHITE, HLG_PEAK = 203.0, 1000.0
# Light up to this share of white is kept as it is. All that is brighter is rolled off into the rest.
KNEE = 0.8
SDR_GAMMA = 2.4
BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
STEPS = 1 << 14


def is_hdr(frame: av.VideoFrame) -> bool:
    return frame.color_trc in (PQ, HLG)


def tone_map(pixels: Array, frame: av.VideoFrame) -> Array:
    """The SDR colours of uint8 RGB (height, width, 3) that was scaled from the HDR `frame`."""
    gamut = np.eye(3) if frame.color_primaries == BT709 else BT2020_TO_BT709
    mapped = np.empty(pixels.shape, np.uint8)
    _map_colours(np.ascontiguousarray(pixels), *_tables(frame.color_trc), gamut.astype(np.float32), mapped)
    return mapped


def sdr_frame(frame: av.VideoFrame, width: int, height: int) -> av.VideoFrame:
    """An HDR frame as SDR RGB of this size. It is scaled first, which leaves fewer pixels to map."""
    scaled = frame.reformat(width, height, "rgb24", threads=1)
    return av.VideoFrame.from_ndarray(tone_map(scaled.to_ndarray(), frame), format="rgb24")


@functools.cache
def _tables(transfer: int) -> tuple[Array, Array, Array]:
    """Light by code value; the gain, by luminance, that makes SDR's white 1; and SDR code values by light."""
    signal, steps = np.linspace(0, 1, 256), np.linspace(0, 1, STEPS + 1)
    if transfer == PQ:
        power = signal ** (1 / 78.84375)
        light = (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)
        gain = np.full_like(steps, 10_000 / REFERENCE_WHITE)
    else:
        light = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        gain = steps**0.2 * HLG_PEAK / REFERENCE_WHITE
    return light.astype(np.float32), gain.astype(np.float32), np.round(255 * steps ** (1 / SDR_GAMMA)).astype(np.uint8)


@kernel
def _map_colours(pixels: Array, light: Array, gains: Array, codes: Array, gamut: Array, out: Array) -> None:
    for y in range(pixels.shape[0]):
        for x in range(pixels.shape[1]):
            r, g, b = light[pixels[y, x, 0]], light[pixels[y, x, 1]], light[pixels[y, x, 2]]
            gain = gains[int(min(0.2627 * r + 0.678 * g + 0.0593 * b, 1.0) * STEPS + 0.5)]
            red = gain * (gamut[0, 0] * r + gamut[0, 1] * g + gamut[0, 2] * b)
            green = gain * (gamut[1, 0] * r + gamut[1, 1] * g + gamut[1, 2] * b)
            blue = gain * (gamut[2, 0] * r + gamut[2, 1] * g + gamut[2, 2] * b)
            # One factor for all three keeps a highlight's hue.
            peak, scale = max(red, green, blue), float(STEPS)
            if peak > KNEE:
                scale *= (1 - (1 - KNEE) ** 2 / (peak + 1 - 2 * KNEE)) / peak
            out[y, x, 0] = codes[int(max(red, 0.0) * scale + 0.5)]
            out[y, x, 1] = codes[int(max(green, 0.0) * scale + 0.5)]
            out[y, x, 2] = codes[int(max(blue, 0.0) * scale + 0.5)]
