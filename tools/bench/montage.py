"""Montages of the data sets' single-shot clips, with known cuts, fades and dissolves."""

import csv
import itertools
import json
import random
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from streamer.files import replacing
from tools.bench.inputs import FOLDER
from tools.data import DATA

RATE = Fraction(30000, 1001)
KINDS = {"cut": 0.55, "jump cut": 0.15, "fade": 0.15, "dissolve": 0.15}
"""A jump cut leads to another clip of the same source video: mostly the same people in the same place."""
SPLITS = {"development": "train", "report": "test"}


def groups_of(name: str) -> list[list[Path]]:
    """Clips by their source video. The two montages share none."""
    groups: dict[str, list[Path]] = {}
    for row in csv.DictReader((DATA / "ucf10/labels.csv").read_text().splitlines()):
        if row["split"] == SPLITS[name]:
            groups.setdefault(row["group"], []).append(DATA / "ucf10" / row["path"])
    cameras = sorted(DATA.glob("cameras/short/*.mp4"))
    half = len(cameras) // 2
    return [*groups.values(), *([clip] for clip in (cameras[:half] if name == "development" else cameras[half:]))]


def plan(name: str, shots: int) -> list[tuple[Path, str]]:
    """Each shot's clip, and how it is joined to the one before. No clip comes twice."""
    chance, groups = random.Random(name), groups_of(name)
    chosen, group = [], []
    while len(chosen) < shots and (others := [one for one in groups if one and one is not group]):
        (kind,) = chance.choices(list(KINDS), list(KINDS.values()))
        if kind != "jump cut" or not group:
            kind, group = kind.removeprefix("jump "), chance.choice(others)
        chosen.append((group.pop(chance.randrange(len(group))), kind))
    return chosen


def frames_of(clip: Path, size: tuple[int, int]) -> list[np.ndarray]:
    """As yuv420p at RATE, so that a clip of 25 frames a second repeats some, as in a real edit."""
    with av.open(clip) as video:
        rate = video.streams.video[0].average_rate
        frames = [one.reformat(*size, "yuv420p").to_ndarray() for one in itertools.islice(video.decode(video=0), 120)]
    return [frames[int(number * rate / RATE)] for number in range(int(len(frames) * RATE / rate))]


def edit(name: str, shots: int, size: tuple[int, int], truth: list[dict]) -> Iterator[np.ndarray]:
    """Gives the frames. `truth` gains each transition's first frame, and the first after it: the same for a cut."""
    chance, count, held = random.Random(f"{name} lengths"), 0, []
    for clip, kind in plan(name, shots):
        frames = frames_of(clip, size)[: chance.randint(20, 120) if chance.random() < 0.3 else None]
        length = 0 if "cut" in kind else min(chance.randint(8, 45), len(held) - 10, len(frames) - 20)
        kind, length = (kind, length) if length >= 6 or "cut" in kind else ("cut", 0)
        joint, length = [], max(length, 0)
        if kind == "dissolve":
            shares = np.linspace(0, 1, length + 2)[1:-1]
            joint = [mix(*three) for three in zip(held[-length:], frames, shares, strict=False)]
        elif kind == "fade":
            length //= 2
            blank = np.full_like(frames[0], 128)
            blank[: size[1]] = 16 if chance.random() < 0.8 else 235
            shares = np.linspace(0, 1, length + 1)[1:]
            joint = [mix(frame, blank, share) for frame, share in zip(held[-length:], shares, strict=True)]
            joint += [blank] * chance.choice([0, 0, 3, 10])
            joint += [mix(blank, frame, share) for frame, share in zip(frames, shares[:-1], strict=False)]
        before = held[: len(held) - length]
        if held:
            truth.append({"kind": kind, "first": count + len(before), "after": count + len(before) + len(joint)})
        yield from before + joint
        count, held = count + len(before) + len(joint), frames[length:]
    yield from held


def mix(first: np.ndarray, second: np.ndarray, share: float) -> np.ndarray:
    return cv2.addWeighted(first, 1 - share, second, share, 0)


def montage(name: str, shots: int, height: int) -> tuple[Path, list[dict]]:
    """Made once. Its key frames are evenly spaced, so they give no cut away."""
    path, width = FOLDER / f"montage-{name}-{shots}-{height}p.mp4", height * 16 // 9
    if not path.exists():
        truth: list[dict] = []
        with replacing(path) as partial, av.open(str(partial), "w") as video:
            options = {"preset": "veryfast", "x264-params": "keyint=60:scenecut=0"}
            stream = video.add_stream("libx264", RATE, options, width=width, height=height)
            for pixels in edit(name, shots, (width, height), truth):
                video.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="yuv420p")))
            video.mux(stream.encode())
            path.with_suffix(".json").write_text(json.dumps(truth))
    return path, json.loads(path.with_suffix(".json").read_text())
