"""Space-time interest points of a whole video at once, in plain SciPy: the oracle for the streaming ones."""

import math

import numpy as np
from scipy import ndimage

STILL_FRAMES = 16


def smooth(volume, tau, sigma):
    sigmas = tau, sigma, sigma
    return ndimage.gaussian_filter(volume, sigmas, mode="nearest", radius=[math.ceil(2 * s) for s in sigmas])


def gradients(video, shrink, tau):
    frames, height, width = video.shape
    shrunk = video.reshape(frames, height // shrink, shrink, width // shrink, shrink).mean((2, 4), dtype=np.float32)
    smoothed = smooth(shrunk, tau, 1)
    return [ndimage.correlate1d(smoothed, [-0.5, 0, 0.5], axis, mode="nearest") for axis in (2, 1, 0)]


def response(gx, gy, gt, tau, k):
    products = gx * gx, gx * gy, gx * gt, gy * gy, gy * gt, gt * gt
    xx, xy, xt, yy, yt, tt = (smooth(product, 1.5 * tau, 2)[:, ::2, ::2] for product in products)
    determinant = xx * yy * tt + 2 * xy * yt * xt - xx * yt**2 - yy * xt**2 - tt * xy**2
    return determinant - k * (xx + yy + tt) ** 3


def orientation_votes(gx, gy):
    """Each gradient as a sum of vectors along the two nearest of 0, 45, 90 and 135 degrees."""
    off = (np.arctan2(gy, gx)[..., None] - np.arange(4) * np.pi / 4 + np.pi / 2) % np.pi - np.pi / 2
    return np.hypot(gx, gy)[..., None] * np.sin(np.pi / 4 - np.abs(off)).clip(0) / np.sin(np.pi / 4)


def descriptor(gx, gy, t, y, x, reach):
    """`gx` and `gy` are on the grid, with a border of 4 zeros."""
    times = [*range(t - reach, t), *range(t + 1, t + reach + 1)]
    votes = orientation_votes(gx[times, y : y + 9, x : x + 9], gy[times, y : y + 9, x : x + 9])
    histograms = votes.reshape(2, reach, 3, 3, 3, 3, 4).sum(axis=(1, 3, 5)).ravel()
    return np.sqrt(histograms / histograms.sum())


def interest_points(video, settings, delay):
    """Each scale's response, and the descriptors by time, scale and strength. The last `delay` frames have none."""
    padded = np.concatenate([video[:1].repeat(STILL_FRAMES, axis=0), video])
    responses, described = [], []
    for index, (shrink, tau) in enumerate(settings.scales):
        gx, gy, gt = gradients(padded, shrink, tau)
        strength = response(gx, gy, gt, tau, settings.k)
        responses.append(strength[STILL_FRAMES:])
        peaks = (strength == ndimage.maximum_filter(strength, 3)) & (strength > settings.threshold)
        gx, gy = (np.pad(g[:, ::2, ::2], [(0, 0), (4, 4), (4, 4)]) for g in (gx, gy))
        for t in range(STILL_FRAMES, len(padded) - delay):
            points = sorted(np.argwhere(peaks[t, 1:-1, 1:-1]) + 1, key=lambda point: -strength[t, *point])
            for y, x in points[: settings.most]:
                described.append(((t, index), descriptor(gx, gy, t, y, x, math.ceil(3 * tau))))
    return responses, np.array([values for _, values in sorted(described, key=lambda item: item[0])])
