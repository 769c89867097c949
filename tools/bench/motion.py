"""CPU time of the motion views, and of the interest points against the plain SciPy version in the tests."""

import itertools
import time
from collections.abc import Callable
from functools import partial

import numpy as np

from streamer.views.activity import Activity
from streamer.views.corners import Corners, Detector
from streamer.views.movement import Movement
from tests.views.footage import described, filmed, paste, scene, still
from tests.views.plain_corners import interest_points
from tests.views.weather import rain

SECONDS = 8
REPEATS = 3


def footage(rate: int) -> np.ndarray:
    """Three figures that hop to and fro, before a textured and noisy background."""
    video = still(scene(0), SECONDS * rate)
    for figure in 1, 2, 3:
        phases = np.arange(len(video)) / rate + figure
        places = np.column_stack([68 + 60 * np.sin(phases), 30 * figure - 25 * np.abs(np.sin(5 * phases))])
        paste(video, scene(figure, 28, 18) - 60, places.__getitem__)
    return filmed(video, noise=2)


def milliseconds(work: Callable[[], object]) -> float:
    """The least CPU time for a second of video. The first run, which compiles, never is the least."""
    times = []
    for _ in range(1 + REPEATS):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return 1000 * min(times) / SECONDS


def main() -> None:
    scenes = {"empty": filmed(still(scene(0), SECONDS * 10), noise=2), "busy": footage(10)}
    scenes["busy, in rain"] = filmed(rain(scenes["busy"].astype(float), 0))
    for mover, name in itertools.product([Activity(), Movement()], scenes):
        print(f"{mover.kind}, {name}: {milliseconds(partial(described, mover, scenes[name], 10)):.2f} ms per second")
    view = Corners()
    video = footage(view.rate)
    streaming = partial(described, view, video, view.rate)
    plain = partial(interest_points, video, view, Detector(view).delay)
    points = np.concatenate(streaming())
    np.testing.assert_allclose(points, plain()[1], atol=1e-3)
    ours, scipys = milliseconds(streaming), milliseconds(plain)
    print(f"interest points: {ours:.1f} ms per second of video; SciPy {scipys:.1f} ms, {scipys / ours:.1f} times that")
    print(f"both found the same {len(points)} points")


if __name__ == "__main__":
    main()
