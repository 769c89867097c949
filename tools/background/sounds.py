"""Scenes mixed from made sounds, and from recordings that are in the public domain or under CC0, CC BY or BSD."""

import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.io import wavfile
from scipy.signal import resample

from streamer.arrays import Array
from streamer.files import cache_folder
from streamer.media.second import SAMPLE_RATE
from streamer.training.features import FeatureRequest
from tools.background import midi
from tools.debian import is_permissive, permissive_files, unpacked
from tools.general import synthetic
from tools.general.acoustics import from_afar, spoiled
from tools.general.meows import meows
from tools.general.recordings import read_samples
from tools.general.sirens import siren
from tools.general.synthetic import SAMPLES, log_uniform

Sound = tuple[Array, str]

MADE = {
    synthetic.noise: "",
    synthetic.hum: "hum",
    synthetic.tones: "beep alarm",
    synthetic.motor: "motor drill",
    synthetic.howls: "howl",
    synthetic.horn: "horn",
    siren: "siren",
    meows: "cat meow",
}
SHARES = {"speech": 0.2, "music": 0.2, "ambience": 0.14, "effects": 0.2, "noises": 0.14, "made": 0.12}
# What else is heard behind a sound, and how often.
BEHIND = {"ambience": 0.4, "speech": 0.15, "noises": 0.15, "effects": 0.05, "": 0.25}
SPOKEN = "Now take this one, and put it there. Are you ready? Well, I said that we would be back by seven. Look out!"
VOICES = [f"{language}+{voice}" for language in ("en", "de", "es") for voice in ("m1", "m3", "f2", "f4", "f5")]


def sounds(count: int, random: Generator) -> Iterator[tuple[FeatureRequest, str]]:
    pools: dict[str, Sequence[Sound]] = {
        "speech": [(samples, "speech talking voice") for samples in _speech()],
        "music": [(samples, "music") for samples in midi.music(count // 4, random)],
        "ambience": list(_ambience()),
        "effects": midi.effects(3, random),
        "noises": _noises(),
        "made": [(make(random), label) for make, label in MADE.items() for _ in range(10)],
    }

    def drawn(shares: dict[str, float]) -> Sound:
        pool = pools.get(random.choice(list(shares), p=list(shares.values())), [(synthetic.noise(random), "")])
        samples, label = pool[random.integers(len(pool))]
        return _placed(samples, random), label

    for number in range(count):
        (front, label), (behind, other) = drawn(SHARES), drawn(BEHIND)
        mixed = front + behind * log_uniform(random, 0.01, 0.7)
        samples = spoiled(from_afar(mixed, random) if random.random() < 0.2 else mixed, random)
        path = cache_folder("background") / f"{number}.wav"
        path.parent.mkdir(exist_ok=True)
        wavfile.write(path, SAMPLE_RATE, samples)
        yield FeatureRequest(path), f"{label} {other}"


def _placed(samples: Array, random: Generator) -> Array:
    """Faster or slower, at unit power, and cut or repeated to the length of a scene."""
    length = round(SAMPLES * log_uniform(random, 0.8, 1.3))
    if len(samples) < SAMPLES / 2:
        samples = np.pad(samples, (0, round(log_uniform(random, 0.05, 1.5) * SAMPLE_RATE)))
    part = resample(samples.take(random.integers(len(samples)) + np.arange(length), mode="wrap"), SAMPLES)
    return (part / (part.std() or 1)).astype(np.float32)


def _speech() -> Iterator[Array]:
    folder = "usr/share/pocketsphinx"
    yield from [*map(read_samples, permissive_files("pocketsphinx-testdata", folder, "test/data/*/*.wav"))] * 3
    with tempfile.TemporaryDirectory() as scratch:
        for voice in VOICES:
            subprocess.run(["espeak-ng", "-v", voice, "-w", path := Path(scratch, "said.wav"), SPOKEN], check=True)
            yield read_samples(path)


def _ambience() -> Iterator[Sound]:
    root = unpacked("blanket", "trixie")
    bundle, terms = root / "usr/share/blanket/blanket.gresource", (root / "usr/share/doc/blanket/copyright").read_text()
    for name in subprocess.check_output(["gresource", "list", bundle], text=True).split():
        if name.endswith(".ogg") and is_permissive(f"data/resources/sounds/{Path(name).name}", terms):
            with tempfile.TemporaryDirectory() as scratch:
                path = Path(scratch, Path(name).name)
                path.write_bytes(subprocess.check_output(["gresource", "extract", bundle, name]))
                yield read_samples(path), path.stem.replace("-", " ")


def _noises() -> list[Sound]:
    paths = permissive_files("sonic-pi-samples", "usr/share/sonic-pi", "samples/*.flac", "etc")
    paths += permissive_files("endless-sky-data", "usr/share/games/endless-sky", "sounds/*.wav")
    musical = ("ambi_", "bass_", "guit_", "loop_", "tabla_")
    return [(read_samples(path), "instrument" * path.name.startswith(musical)) for path in paths]
