"""Training scenes for the siren network: sirens near and far, and what is most like them, under a street's noise."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator
from scipy import fft

from streamer.arrays import Array
from streamer.media.second import SAMPLE_RATE
from tools.general.acoustics import from_afar, spoiled
from tools.general.recordings import HEARD, Recording
from tools.general.scenes import Layer, drawing, made
from tools.general.sirens import siren
from tools.general.synthetic import SAMPLES, horn, howls, log_uniform, motor, noise, tones, tune

SIREN_BAND = 450, 1900  # Hz
STEADY = {
    *("air_conditioner", "airplane", "children_playing", "engine", "engine_idling", "helicopter", "jackhammer"),
    *("rain", "sea_waves", "train", "washing_machine", "wind"),
}
TONAL = {
    *("baby_cry", "cat", "children_playing", "cow", "dog_bark", "insects", "rooster"),
    *("car_horn", "church_bells", "music", "playing_trombone", "street_music"),
    *("chainsaw", "door_wood_creaks", "drilling", "vacuum_cleaner", "wind"),
}
MADE = {"made siren": siren, "noise": noise, "tune": tune, "tones": tones, "motor": motor, "howls": howls, "horn": horn}
# For each kind of sound in front: how often it is there, how often from afar, and how often with something behind it.
# Made negatives are treated as made sirens are, so that echo and noise alone show nothing.
CHANCES = {
    "made siren": (0.27, 0.8, 0.92),
    "real siren": (0.1, 0.25, 0.6),
    "clip": (0.1, 0.15, 0.5),
    "soundtrack": (0.08, 0.1, 0.4),
    "stock": (0.1, 0.15, 0.4),
    "tonal": (0.22, 0.25, 0.5),
    "tune": (0.03, 0.65, 0.9),
    "tones": (0.025, 0.65, 0.9),
    "motor": (0.03, 0.65, 0.9),
    "howls": (0.03, 0.65, 0.9),
    "horn": (0.015, 0.65, 0.9),
}


def streets(recordings: Sequence[Recording], count: int, random: Generator) -> Iterator[Layer]:
    """Scenes that have a siren throughout, or none. Their states say nothing of the other concepts."""
    column = list(HEARD).index("siren")
    others = [one for one in recordings if not one.states[:, column].any()]
    drawn = {
        "real siren": drawing([one for one in recordings if one.label == "siren"], random, (0.8, 1.25)),
        "clip": drawing([one for one in others if one.origin == "clip"], random, (0.7, 1.4)),
        "soundtrack": drawing([one for one in others if one.origin == "soundtrack"], random),
        "stock": drawing([one for one in others if one.origin == "stock"], random),
        "tonal": drawing([one for one in others if one.label in TONAL], random, (0.6, 1.6)),
        "steady": drawing([one for one in others if one.label in STEADY], random),
    }

    def sound(kind: str) -> Array:
        return drawn[kind]()[0] if kind in drawn else MADE[kind](random)

    for kind in random.choice(list(CHANCES), count, p=[chances[0] for chances in CHANCES.values()]):
        samples, (_, afar, accompanied) = sound(kind).astype(np.float32), CHANCES[kind]
        if random.random() < afar:
            samples = from_afar(samples, random)
        if random.random() < accompanied:
            street = sound(random.choice(["steady", "steady", "noise", "clip", "soundtrack"]))
            if random.random() < 0.3:
                passing = sound(random.choice(["soundtrack", "tonal"]))
                street = _under(street, passing, -20 * np.log10(log_uniform(random, 0.2, 2)))
            # Real sirens bring their own street. Made ones go down to where they are hard to make out.
            decibels = random.uniform(0, 20) if kind == "real siren" else random.triangular(-11, -3, 25)
            samples = _under(samples, street, decibels)
        yield made(spoiled(samples, random), "siren" if kind.endswith("siren") else None)


def _under(front: Array, behind: Array, decibels: float) -> Array:
    """Both, with `behind` that much quieter where sirens sound. A street's rumble is louder, but hides nothing."""
    low, high = (hertz * SAMPLES // SAMPLE_RATE for hertz in SIREN_BAND)
    first, second = (np.linalg.norm(fft.rfft(one)[low:high]) + 1e-6 for one in (front, behind))
    return (front + behind * (first / second * 10 ** (-decibels / 20))).astype(np.float32)
