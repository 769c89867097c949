"""Fixed cameras, staged from real footage: a distant person, and an hour in which nobody comes."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

import streamer
from streamer.arrays import Array
from streamer.model.model import Model
from tools.data import DATA

RATE, SAMPLE_RATE = 5, 8000
SIZE = 384, 216
# Stretches with nobody and no car in them, in seconds.
EMPTY = [("people-one-by-one.mp4", 0.0, 5.0), ("cars-from-above.mp4", 9.5, 13.5)]
# Each lasts five minutes: the exposure, the sensor's noise, and whether the picture is grey.
CONDITIONS = [(1.0, 3, False), (0.6, 6, False), (0.3, 6, False), (0.15, 4, False), (0.8, 12, True), (0.35, 10, True)]
SECONDS_EACH = 300


def distant(clip: Path, model: Model) -> list[dict]:
    """The events of a Weizmann clip in a wider scene, in which its person's box fills about a thirtieth."""
    timed = list(frames_of(clip))
    scenery = np.median([frame for _, frame in timed[::4]], axis=0).astype(np.uint8)
    wide = np.pad(scenery, [(30, 30), (91, 91), (0, 0)], mode="reflect")
    annotator, records = streamer.Annotator(model=model), []
    for time, frame in timed:
        wide[30:-30, 91:-91] = frame
        records += annotator.push_frame(wide.copy(), time, order="bgr").records
    return _events(records + annotator.close().records)


def empty_hour(model: Model) -> list[dict]:
    """The events of an empty room and an empty road, as the light fades and night mode comes on, with mains hum."""
    random = np.random.default_rng(0)
    grain = random.standard_normal((37, SIZE[1], SIZE[0], 1), np.float32)
    beat = 2 * np.pi * 50 * np.arange(SAMPLE_RATE) / SAMPLE_RATE
    hum = 0.02 * np.sin(beat) + 0.01 * np.sin(2 * beat) + 0.005 * np.sin(3 * beat)
    annotator, records = streamer.Annotator(model=model, sample_rate=SAMPLE_RATE), []
    for number, (scene, noise) in enumerate(_empty_scenes()):
        frame = (scene + noise * grain[random.integers(len(grain))]).clip(0, 255).astype(np.uint8)
        records += annotator.push_frame(frame, number / RATE, order="bgr").records
        if number % RATE == 0:
            records += annotator.push_sound(hum + random.normal(0, 0.003, SAMPLE_RATE)).records
    return _events(records + annotator.close().records)


def _empty_scenes() -> Iterator[tuple[Array, float]]:
    for name, start, end in EMPTY:
        stretch = frames_of(DATA / "clips" / name, end)
        scenes = [cv2.resize(frame, SIZE, interpolation=cv2.INTER_AREA) for time, frame in stretch if time >= start]
        exposure = 1.0
        for target, noise, grey in CONDITIONS:
            shown = [(np.dstack([s.mean(axis=2)] * 3) if grey else s).astype(np.float32) for s in scenes]
            for tick in range(SECONDS_EACH * RATE):
                exposure += (target - exposure) * 0.02
                yield shown[tick % len(shown)] * exposure, noise


def frames_of(clip: Path, end: float = np.inf) -> Iterator[tuple[float, Array]]:
    video = cv2.VideoCapture(str(clip))
    while (frame := video.read()[1]) is not None and (time := video.get(cv2.CAP_PROP_POS_MSEC) / 1000) < end:
        yield time, frame


def _events(records: list[dict]) -> list[dict]:
    return [record for record in records if record["type"] == "end"]
