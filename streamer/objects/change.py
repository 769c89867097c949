"""Where two pictures differ by more than light and noise explain."""

import cv2
import numpy as np

from streamer.arrays import Array

LEAST_STEP = 8.0  # grey levels
NOISE_MARGIN = 6.0  # times the median difference
LIGHT_SPAN = 15  # pixels; what is smooth over this many is light
SPECK = np.ones((2, 2), np.uint8)


def changed(now: Array, before: Array) -> Array:
    """A bool for each pixel of two float32 grey pictures."""
    span = LIGHT_SPAN, LIGHT_SPAN
    gain = (cv2.blur(now, span) + LEAST_STEP) / (cv2.blur(before, span) + LEAST_STEP)
    difference = cv2.absdiff(now + LEAST_STEP, (before + LEAST_STEP) * gain)
    sample = np.sort(difference[::5, ::5], axis=None)
    mask = difference > max(LEAST_STEP, NOISE_MARGIN * sample[len(sample) // 2])
    return np.asarray(cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, SPECK)).view(bool)


def bounds(mask: Array) -> Array:
    """The box around all that is set, in fractions."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return np.array([left, top, left + width, top + height]) / (mask.shape[::-1] * 2)
