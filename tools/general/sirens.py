"""Made sirens, of the kinds that emergency vehicles and public warning systems use."""

import numpy as np
from numpy.random import Generator

from streamer.arrays import Array
from tools.general.synthetic import SAMPLES, chord, cycles, drift, log_uniform, voiced

# The shortest and longest cycle, in seconds.
WAIL, YELP, PHASER, TWO_NOTES = (2.5, 8), (0.17, 0.6), (0.07, 0.15), (0.7, 3)


def siren(random: Generator) -> Array:
    """One vehicle or two, whose pitch and loudness drift as they move."""
    sound = np.zeros(SAMPLES, np.float32)
    for _ in range(random.choice([1, 2], p=[0.87, 0.13])):
        source = (_loudspeaker, _air_horns, _rotor)[random.choice(3, p=[0.7, 0.17, 0.13])]
        doppler, fading = drift(random, 3, 0.015), drift(random, random.integers(4, 30), random.uniform(0.1, 0.6))
        sound += source(random, doppler) * fading
    return sound


def _loudspeaker(random: Generator, doppler: Array) -> Array:
    pitch = _programme(random)
    if random.random() < 0.2:  # the driver changes it
        pitch = np.where(np.arange(SAMPLES) < random.integers(SAMPLES), pitch, _programme(random))
    return voiced(random, pitch * doppler, 7, (0.5, 2.5))


def _programme(random: Generator) -> Array:
    if random.random() < 0.12:
        return _two_notes(random, 550, 1100)
    return _sweep(random, cycles(random, *random.choice([WAIL, YELP, PHASER], p=[0.51, 0.43, 0.06])))


def _air_horns(random: Generator, doppler: Array) -> Array:
    """Europe's brassy two notes, often from pairs of horns that are tuned a little apart."""
    return chord(random, _two_notes(random, 350, 650) * doppler, random.uniform(1.003, 1.03), 11, (-0.3, 1.2))


def _rotor(random: Generator, doppler: Array) -> Array:
    """A mechanical siren, which winds up and coasts down. Many have two rings of ports."""
    phase, turn = cycles(random, 6, 16), random.uniform(0.25, 0.5)
    speed = np.where(phase < turn, 1 - (1 - phase / turn) ** 2, ((1 - phase) / (1 - turn)) ** 1.5)
    pitch = random.uniform(500, 1400) * np.interp(speed, [0, 1], [random.uniform(0.3, 0.55), 1])
    return chord(random, pitch * doppler, random.choice([3 / 4, 4 / 5, 5 / 6]), 8, (0.6, 2))


def _two_notes(random: Generator, low: float, high: float) -> Array:
    interval = random.choice([4 / 3, random.uniform(1.12, 1.42)])
    return log_uniform(random, low, high) * np.where(cycles(random, *TWO_NOTES) < 0.5, 1, interval)


def _sweep(random: Generator, phase: Array) -> Array:
    """The pitch of an electronic siren, which follows a capacitor as it charges and drains."""
    turn, bend = random.uniform(0.25, 0.75), random.uniform(0.1, 3)
    charge = np.expm1(-bend * np.where(phase < turn, phase / turn, (phase - turn) / (1 - turn))) / np.expm1(-bend)
    top = random.uniform(1150, 1800) if random.random() < 0.85 else random.uniform(800, 1150)
    return top * np.interp(np.where(phase < turn, charge, 1 - charge), [0, 1], [random.uniform(0.33, 0.58), 1])
