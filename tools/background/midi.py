"""Made music and sound effects, played by FluidSynth with the Fluid sound font (MIT)."""

import struct
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator

from streamer.arrays import Array
from streamer.media.second import SAMPLE_RATE
from tools.debian import unpacked
from tools.general.synthetic import SAMPLES, SECONDS, log_uniform

# A time in seconds, and a MIDI message.
Score = list[tuple[float, Sequence[int]]]

NOTE_OFF, NOTE_ON, CONTROL, PROGRAM = 0x80, 0x90, 0xB0, 0xC0
BANK, ALL_SOUND_OFF, DRUMS = 0, 120, 9
SCALE = np.array([0, 2, 4, 5, 7, 9, 11])
PAUSE = 2  # seconds between scores, for the reverberation to die
# By bank and program.
EFFECTS = {
    (0, 121): "breath",
    (0, 122): "sea waves",
    (0, 123): "bird",
    (0, 124): "telephone",
    (0, 125): "helicopter",
    (0, 126): "applause clapping",
    (0, 127): "gunshot",
    (1, 122): "rain",
    (1, 123): "dog bark",
    (1, 124): "telephone bell",
    (1, 125): "car engine",
    (1, 126): "laughing",
    (1, 127): "gun",
    (2, 122): "thunder",
    (2, 123): "horse",
    (2, 124): "door creak",
    (2, 125): "car brakes",
    (2, 126): "scream",
    (3, 122): "wind",
    (3, 123): "bird",
    (3, 124): "door slam",
    (3, 125): "car",
    (3, 126): "punch knock",
    (3, 127): "explosion",
    (4, 122): "water stream",
    (4, 125): "crash glass",
    (5, 122): "water bubbles",
    (5, 124): "chimes",
    (5, 125): "siren",
    (5, 126): "footsteps",
    (6, 125): "train",
    (7, 125): "airplane",
}


def music(count: int, random: Generator) -> Array:
    return _played([list(_band(random)) for _ in range(count)])


def effects(repeats: int, random: Generator) -> list[tuple[Array, str]]:
    presets = list(EFFECTS) * repeats
    played = _played([list(_effect(*preset, random)) for preset in presets])
    return list(zip(played, map(EFFECTS.__getitem__, presets), strict=True))


def _band(random: Generator) -> Iterator[tuple[float, Sequence[int]]]:
    """A tune over chords, most often with a bass and drums."""
    step, key = log_uniform(random, 0.14, 0.4), int(random.integers(-5, 6))
    times = np.arange(0, SECONDS, step)
    chords = random.choice([0, 0, 3, 4, 5, 1], len(times)).repeat(8)
    tune = np.cumsum(random.integers(-2, 3, len(times))) % 10

    def pitch(degree: int, octave: int) -> int:
        return key + 12 * (octave + degree // 7) + SCALE[degree % 7]

    for channel, programs in enumerate([(0, 88), (0, 56), (32, 40)]):
        yield from [(0, (CONTROL + channel, BANK, 0)), (0, (PROGRAM + channel, random.integers(*programs)))]
    strum, has_bass, has_drums = random.choice([1, 2, 4, 8]), random.random() < 0.8, random.random() < 0.65
    for number, time in enumerate(times):
        notes = [(0, pitch(tune[number], 5), random.choice([1, 2]))] * int(random.random() < 0.7)
        notes += [(1, pitch(chords[number] + third, 4), strum) for third in (0, 2, 4) if number % strum == 0]
        notes += [(2, pitch(chords[number], 3), 2)] * int(has_bass and number % 2 == 0)
        notes += [(DRUMS, drum, 1) for drum in (42, (36, 42, 38, 42)[number % 4]) if has_drums]
        for channel, note, steps in notes:
            yield from _note(channel, note, time, 0.95 * steps * step, random)


def _effect(bank: int, program: int, random: Generator) -> Iterator[tuple[float, Sequence[int]]]:
    yield from [(0, (CONTROL, BANK, bank)), (0, (PROGRAM, program))]
    step, note = log_uniform(random, 0.5, 3), random.integers(54, 68)
    for time in np.arange(0, SECONDS, step):
        yield from _note(0, note + random.integers(-1, 2), time, 0.95 * step, random)


def _note(channel: int, note: int, start: float, length: float, random: Generator) -> Score:
    on, off = (NOTE_ON + channel, note, random.integers(70, 120)), (NOTE_OFF + channel, note, 0)
    return [(start, on), (min(start + length, SECONDS), off)]


def _played(scores: Sequence[Score]) -> Array:
    """(scores, samples). One run plays them all, since loading the sound font takes longer than playing."""
    hush = [(SECONDS + 0.1, (CONTROL + channel, ALL_SOUND_OFF, 0)) for channel in range(16)]
    slot = SECONDS + PAUSE
    events = [(number * slot + time, message) for number, own in enumerate(scores) for time, message in own + hush]
    fonts = [next(unpacked(f"fluid-soundfont-{name}").rglob("FluidR3*.sf2")) for name in ("gm", "gs")]
    with tempfile.TemporaryDirectory() as scratch:
        score, sound = Path(scratch, "score.mid"), Path(scratch, "sound.raw")
        score.write_bytes(_midi_file(events))
        options = ["-niq", "-r", str(SAMPLE_RATE), "-T", "raw", "-O", "float", "-F"]
        subprocess.run(["fluidsynth", *options, sound, *fonts, score], check=True)
        samples = np.fromfile(sound, np.float32).reshape(-1, 2).mean(axis=1)
    return np.array([samples[number * slot * SAMPLE_RATE :][:SAMPLES] for number in range(len(scores))])


def _midi_file(events: Score) -> bytes:
    """A tick is a millisecond: 500 to the beat, at the default tempo."""
    track, last = bytearray(), 0
    for time, message in sorted(events, key=lambda event: event[0]):
        wait, last = round(time * 1000) - last, round(time * 1000)
        track += bytes([0x80 | wait >> 7, wait & 0x7F, *map(int, message)])
    track += b"\0\xff\x2f\0"
    return b"MThd" + struct.pack(">IHHH", 6, 0, 1, 500) + b"MTrk" + struct.pack(">I", len(track)) + track
