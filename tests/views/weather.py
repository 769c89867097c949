"""Weather and light laid over made-up grey footage. Each function changes a float video and takes a seed."""

import numpy as np
from scipy import ndimage

Y, X = np.mgrid[:120, :160]


def ticks(video):
    return np.arange(len(video))[:, None, None]


def lit_by(video, cover):
    return video + (250 - video) * cover.clip(0, 1)


def rain(video, seed):
    drops = np.random.default_rng(seed).random(video.shape) < 0.002
    return lit_by(video, 0.5 * ndimage.maximum_filter1d(drops, 12, axis=1))


def snow(video, seed):
    random, flakes = np.random.default_rng(seed), np.zeros(video.shape)
    for x, y, speed in random.uniform((0, 0, 1.5), (160, 120, 6), (80, 3)):
        frames = np.arange(len(video))
        flakes[frames, (y + speed * frames).astype(int) % 120, (x + 0.4 * frames).astype(int) % 160] = 5
    return lit_by(video, ndimage.gaussian_filter(flakes, (0, 0.9, 0.9)))


def web(video, seed):
    places = np.random.default_rng(seed).uniform((10, 80), (50, 110))
    sway = 5 * np.sin(ticks(video) / 4 + seed) * np.sin(np.pi * Y / 120)
    return lit_by(video, sum(0.8 * np.exp(-((X - 0.3 * Y - place - sway) ** 2) / 2) for place in places))


def water(video, seed):
    ripples = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=video.shape), (1, 0.6, 1.2))
    return video + 14 * ripples / ripples.std() * (Y > 60)


def leaves(video, seed):
    random = np.random.default_rng(seed)
    foliage, flutter = ndimage.gaussian_filter(random.normal(size=(2, 120, 160)), (0, 0.8, 0.8))
    phase = ticks(video) / 2 + 8 * ndimage.gaussian_filter(random.normal(size=(120, 160)), 2)
    return video + 50 * (foliage * np.cos(np.sin(phase)) + flutter * np.sin(np.sin(phase))) * ((X < 70) & (Y < 80))


def beam(video, seed):
    return video * (
        0.4 + 1.1 * np.exp(-(((X + 40 - (5 * ticks(video) + 30 * seed) % 240) / 20) ** 2) - ((Y - 70) / 35) ** 2)
    )


def cloud(video, seed):
    return video * (0.8 + 0.2 * np.tanh(4 * np.sin((X + Y / 2 - 2 * ticks(video)) / 55 + seed)))


def flicker(video, seed):
    return video * (1 + 0.3 * np.sin(ticks(video) + seed) * np.exp(-((X - 60) ** 2 + Y**2) / 6000))


def shake(video, seed):
    shifts = 0.8 * np.sin(np.outer(np.arange(len(video)), (1.0, 0.6)) + seed)
    return np.array([ndimage.shift(one, by, order=1, mode="nearest") for one, by in zip(video, shifts, strict=True)])


WEATHER = [rain, snow, web, water, leaves, beam, cloud, flicker, shake]
