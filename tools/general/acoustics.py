"""What streets, rooms, microphones and codecs do to a scene's sound."""

from functools import cache

import av
import numpy as np
from numpy.random import Generator
from scipy import fft

from streamer.arrays import Array
from streamer.media.second import SAMPLE_RATE
from tools.general.synthetic import SAMPLES, log_uniform

ECHO = SAMPLE_RATE * 3 // 4
STREET_ECHO = 2 * SAMPLE_RATE


def from_afar(samples: Array, random: Generator) -> Array:
    """Smeared by the long echoes of a street, and dulled by the air."""
    decay = np.exp(-7 * np.arange(STREET_ECHO) / SAMPLE_RATE / log_uniform(random, 0.6, 3.5))
    response = (random.standard_normal(STREET_ECHO) * decay).astype(np.float32)
    response *= log_uniform(random, 0.4, 6) / np.linalg.norm(response)
    response[random.integers(SAMPLE_RATE // 2, size=3)] += random.uniform(0, 0.8, 3)  # off walls
    response[0] = 1
    size = fft.next_fast_len(SAMPLES + STREET_ECHO, real=True)
    air = np.interp(_octaves(size) - random.uniform(10, 12), [0, 0.5, 1.5], [1, 0.3, 0.03]).astype(np.float32)
    return fft.irfft(fft.rfft(samples, size) * fft.rfft(response, size) * air)[:SAMPLES]


def spoiled(samples: Array, random: Generator) -> Array:
    if random.random() < 0.6:
        samples = _through_room(samples, random)
    samples = samples / max(np.abs(samples).max(), 1e-9)
    if random.random() < 0.15:  # an overdriven microphone
        samples = np.tanh(samples * log_uniform(random, 1, 6))
    samples = samples * log_uniform(random, 0.02, 0.9)
    if random.random() < 0.15:  # G.711
        steps = np.round(np.log1p(255 * np.abs(samples)) / np.log(256) * 127)
        samples = np.sign(samples) * np.expm1(steps / 127 * np.log(256)) / 255
    samples = samples.astype(np.float32)
    return _compressed(samples, random) if random.random() < 0.08 else samples


def _through_room(samples: Array, random: Generator) -> Array:
    """With an echo or none, and through a microphone with an uneven response."""
    response = np.zeros(ECHO, np.float32)
    if random.random() < 0.5:
        response += random.standard_normal(ECHO) * np.exp(-7 * np.arange(ECHO) / ECHO / random.uniform(0.2, 1))
        response *= log_uniform(random, 0.1, 1.5) / np.linalg.norm(response)
    response[0] = 1
    size = fft.next_fast_len(SAMPLES + ECHO, real=True)
    gains = np.interp(_octaves(size), np.linspace(5, 12, 8), 10 ** (random.normal(0, 4, 8) / 20))
    gains *= np.interp(_octaves(size) - random.uniform(4, 8.3), [-1.5, 0], [0.02, 1])
    return fft.irfft(fft.rfft(samples, size) * fft.rfft(response, size) * gains.astype(np.float32))[:SAMPLES]


@cache
def _octaves(size: int) -> Array:
    return np.log2(np.fft.rfftfreq(size, 1 / SAMPLE_RATE).clip(1))


def _compressed(samples: Array, random: Generator) -> Array:
    """Through AAC at 12 to 24 kbit/s."""
    encoder, decoder = av.CodecContext.create("aac", "w"), av.CodecContext.create("aac", "r")
    encoder.sample_rate, encoder.layout, encoder.format = SAMPLE_RATE, "mono", "fltp"
    encoder.bit_rate, encoder.options = int(random.integers(12_000, 24_000)), {"aac_coder": "fast"}
    frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
    frame.sample_rate = SAMPLE_RATE
    packets = [*encoder.encode(frame), *encoder.encode(None)]
    decoder.extradata = encoder.extradata
    decoded = np.concatenate([one.to_ndarray()[0] for packet in packets for one in decoder.decode(packet)])
    return decoded[encoder.frame_size :][:SAMPLES]
