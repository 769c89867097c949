"""Made video that the action data sets lack: scenes in which nothing is done, and actions at other distances."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from streamer.arrays import Array
from streamer.files import replacing

WIDTH, HEIGHT, RATE, SECONDS = 320, 240, 25, 3
TIMES = np.arange(RATE * SECONDS) / RATE
KINDS = ("still", "camera", "traffic", "traffic", "light")


def film_idle(scene: Path, other: Path, kind: str, output: Path, random: Generator) -> None:
    """Write `scene` at rest, under a moving camera, with pieces of `other` driving past, or in changing light."""
    picture, pieces = (cv2.resize(cv2.imread(str(path)), (WIDTH, HEIGHT)) for path in (scene, other))
    frames = np.repeat(picture[None], len(TIMES), axis=0)
    if kind == "camera":
        _move_camera(frames, random)
    elif kind == "traffic":
        if random.random() < 0.5:  # a plain road or wall
            frames[:] = cv2.GaussianBlur(picture, (0, 0), 12)
        for _ in range(random.integers(1, 4)):
            _drive_past(frames, pieces, random)
    elif kind == "light":
        gains = 1 + random.uniform(0.2, 0.8) * np.sin(random.uniform(1, 12) * TIMES)
        frames[:] = [cv2.convertScaleAbs(picture, alpha=gain) for gain in gains]
    _write(frames, output)


def film_scaled(clip: Path, scale: float, output: Path) -> None:
    """Write `clip` as seen from nearer or farther, within a still and blurred surround."""
    capture, frames = cv2.VideoCapture(str(clip)), []
    while (frame := capture.read()[1]) is not None:
        frames.append(cv2.resize(frame, (WIDTH, HEIGHT)))
    matrix = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 0, scale)
    surround, mode = cv2.GaussianBlur(frames[0], (0, 0), 12), cv2.BORDER_TRANSPARENT
    _write((cv2.warpAffine(frame, matrix, (WIDTH, HEIGHT), surround, borderMode=mode) for frame in frames), output)


def _write(frames: Iterable[Array], output: Path) -> None:
    with replacing(output) as partial:
        writer = cv2.VideoWriter(str(partial), cv2.VideoWriter.fourcc(*"mp4v"), RATE, (WIDTH, HEIGHT))
        for frame in frames:
            writer.write(frame)
        writer.release()


def _move_camera(frames: Array, random: Generator) -> None:
    shake = random.normal(0, random.uniform(0, 2), (len(TIMES), 2)).cumsum(axis=0)
    shifts = shake + np.outer(TIMES - SECONDS / 2, random.normal(0, 20, 2))
    for frame, shift, zoom in zip(frames, shifts, 1.3 + random.uniform(-0.05, 0.15) * TIMES, strict=True):
        matrix = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 0, zoom)
        matrix[:, 2] += shift
        frame[:] = cv2.warpAffine(frame, matrix, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)


def _drive_past(frames: Array, picture: Array, random: Generator) -> None:
    """Move a rigid piece of `picture` along a straight line."""
    outline = np.zeros((HEIGHT, WIDTH), np.uint8)
    cv2.ellipse(outline, (WIDTH // 2, HEIGHT // 2), random.integers(10, 60, 2).tolist(), 0, 0, 360, 1, cv2.FILLED)
    middle, velocity = random.normal(0, 40, 2), random.normal(0, [70, 35])
    for frame, time in zip(frames, TIMES - SECONDS / 2, strict=True):
        matrix = np.column_stack([np.eye(2), middle + velocity * time])
        cv2.copyTo(*(cv2.warpAffine(layer, matrix, (WIDTH, HEIGHT)) for layer in (picture, outline)), frame)
