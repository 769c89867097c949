"""Made-up grey footage at the size that motion views see."""

import numpy as np
from scipy import ndimage

from streamer.media.second import FRAME_HEIGHT, FRAME_WIDTH, Second
from streamer.networks.network import Runtime


def scene(seed, height=FRAME_HEIGHT, width=FRAME_WIDTH):
    """Patches of different greys with sharp edges and some grain, as float (height, width)."""
    random = np.random.default_rng(seed)
    shapes, grain = (ndimage.gaussian_filter(random.normal(size=(height, width)), sigma) for sigma in (7, 1))
    return 120 + 25 * np.round(shapes / shapes.std()).clip(-3, 3) + 5 * grain / grain.std()


def still(picture, frames):
    return np.repeat(picture[None].astype(float), frames, axis=0)


def paste(video, sprite, place):
    """Draw `sprite` with its top left corner at `place(frame number)`, which is (x, y)."""
    for number, frame in enumerate(video):
        x, y = map(round, place(number))
        frame[y : y + sprite.shape[0], x : x + sprite.shape[1]] = sprite
    return video


def filmed(video, noise=0.0):
    return (video + np.random.default_rng(0).normal(0, noise, video.shape)).round().clip(0, 255).astype(np.uint8)


def described(view, video, rate):
    """The descriptors of each second of a uint8 video."""
    describe = view.start(Runtime())
    parts = [video[first : first + rate] for first in range(0, len(video), rate)]
    return [describe(Second(n, n + len(part) / rate, frames={rate: part})) for n, part in enumerate(parts)]
