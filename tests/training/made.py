"""Small media whose content is known, and a view that needs no network."""

import wave
from dataclasses import dataclass

import numpy as np

from streamer.views.base import View

RATE = 16_000
PITCHES = {"low": 300, "mid": 900, "high": 2500}


@dataclass(frozen=True, kw_only=True)
class Bands(View, kind="test_bands"):
    """The share of sound's amplitude in each of 20 bands."""

    medium = "sound"

    def describe(self, second):
        bands = np.abs(np.fft.rfft(second.sound, RATE))[:4000].reshape(20, -1).max(axis=1)
        return (bands / np.linalg.norm(bands)).astype(np.float32)[None]


BANDS = {"bands": Bands()}


def sound(path, seconds, seed=0):
    """Noise, with the tones that each second names: ["low", "", "low+high"]."""
    random = np.random.default_rng(seed)
    time = np.arange(RATE) / RATE
    samples = random.normal(0, 0.02, (len(seconds), RATE))
    for row, tones in zip(samples, seconds, strict=True):
        for tone in filter(None, tones.split("+")):
            row += 0.2 * np.sin(2 * np.pi * PITCHES[tone] * random.uniform(0.97, 1.03) * time)
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((samples * 32767).astype("<i2").tobytes())
    return path


def folders(root, count=4, **tones):
    """A folder of 3 s sounds for each concept: folders(root, hum="low", none="")."""
    for place, (concept, tone) in enumerate(tones.items()):
        for number in range(count):
            sound(root / concept / f"{number}.wav", [tone] * 3, seed=100 * place + number)
    return root


def table(path, *lines):
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path
