"""Property: no picture size or content makes a view raise.

python -m tools.odd_pictures [SCENES]
"""

import sys

import numpy as np

import streamer
from streamer.media.picture import Picture
from streamer.media.second import FRAME_HEIGHT, FRAME_WIDTH, Second
from streamer.networks.network import Runtime
from streamer.views.catalog import PAPER_VIEWS, VIEWS
from streamer.views.extraction import FeatureExtractor

SIDES = [1, 2, 3, 5, 8, 17, 64, 120, 333, 1500]
FRAMES, RATE = 20, 5


def scene(seed: int) -> list[np.ndarray]:
    """Frames of an odd size: flat, noisy or barred, with or without a thin thing that moves."""
    random = np.random.default_rng(seed)
    height, width = random.choice(SIDES, 2)
    shape = (height, min(width, 200_000 // height), 3)
    ground = random.integers(0, 256, shape) if random.random() < 0.5 else np.full(shape, random.choice([0, 9, 255]))
    noise, bars = random.choice([0, 0, 3, 120]), random.choice([0, 0, 0.2, 0.39, 0.49])
    extent = np.maximum(np.array(shape[:2]) * random.choice([0, 0.01, 0.03, 0.3, 1], 2), 1).astype(int)
    place, step = random.random(2), random.normal(0, 0.03, 2) * random.integers(0, 2, 2)
    frames = []
    for index in range(FRAMES):
        frame = ground + noise * random.standard_normal(shape, np.float32)
        top, left = ((place + index * step) % 1 * shape[:2]).astype(int)
        frame[top : top + extent[0], left : left + extent[1]] = random.integers(0, 256)
        frame[: int(bars * height)] = frame[height - int(bars * height) :] = 0
        frames.append(frame.clip(0, 255).astype(np.uint8))
    return frames


def check(seed: int) -> None:
    frames = scene(seed)
    annotator = streamer.Annotator()
    for index, frame in enumerate(frames):
        annotator.push_frame(frame, index / RATE)
    assert np.isfinite(list(annotator.close().scores.values())).all()

    pictures = [Picture.from_array(frame) for frame in frames]
    greys = np.stack([picture.grey(FRAME_WIDTH, FRAME_HEIGHT) for picture in pictures])
    describe = FeatureExtractor(Runtime())
    for start in range(2):
        sampled = {rate: greys[start * RATE + np.arange(rate) * RATE // rate] for rate in (10, 25)}
        second = Second(start, start + 1, picture=pictures[start * RATE], frames=sampled)
        for view in [*VIEWS.values(), *PAPER_VIEWS.values()]:
            descriptors = describe(view, second)
            assert descriptors is None or np.isfinite(descriptors).all(), view.kind


if __name__ == "__main__":
    scenes = int(sys.argv[1]) if sys.argv[1:] else 500
    for number in range(scenes):
        print(f"\rscene {number}", end="", flush=True)
        check(number)
    print(f"\rno view raised on {scenes} scenes")
