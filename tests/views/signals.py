"""Samples for the tests of sound and speech, and the way from samples to seconds and files."""

import subprocess
import wave

import numpy as np

from streamer.media.second import SAMPLE_RATE, DecodeRequirements, Second
from streamer.networks.network import Runtime
from streamer.sources.files import FileSource
from streamer.views.extraction import FeatureExtractor
from tests.support import program


def seconds_of(samples, start=0):
    pieces = np.split(np.asarray(samples, np.float32), range(SAMPLE_RATE, len(samples), SAMPLE_RATE))
    return [Second(start + i, start + i + len(one) / SAMPLE_RATE, one) for i, one in enumerate(pieces)]


def described(view, samples):
    describe = FeatureExtractor(Runtime())
    return [describe(view, second) for second in seconds_of(samples)]


def read(path):
    return np.concatenate([second.sound for second in FileSource(path).read(DecodeRequirements(sound=True))])


def write(samples, path):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes((np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())
    return path


def spoken(text, folder, voice="en"):
    subprocess.run([program("espeak-ng"), "-v", voice, "-w", folder / "spoken.wav", text], check=True)
    return read(folder / "spoken.wav")


def laid_out(seconds, sounds):
    """Silence with each of {time: samples} added in."""
    samples = np.zeros(int(seconds * SAMPLE_RATE), np.float32)
    for time, sound in sounds.items():
        samples[int(time * SAMPLE_RATE) :][: len(sound)] += sound
    return samples


def noise(seconds, level=0.1, seed=0):
    return np.random.default_rng(seed).normal(0, level, int(seconds * SAMPLE_RATE)).astype(np.float32)


def tone(seconds, pitch, level=0.3):
    return (level * np.sin(2 * np.pi * pitch * np.arange(int(seconds * SAMPLE_RATE)) / SAMPLE_RATE)).astype(np.float32)
