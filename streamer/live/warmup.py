"""Loads networks and kernels before a camera is opened, since its first seconds would not wait for them."""

import threading

import numpy as np

from streamer.media.picture import Picture
from streamer.media.second import FRAME_HEIGHT, FRAME_WIDTH, SAMPLE_RATE, Second
from streamer.model.scoring import Scoring
from streamer.model.windows import WINDOW
from streamer.plan import Plan
from streamer.views.base import Describer, Runtime

_one_at_a_time = threading.Lock()
_warm: set[tuple[Runtime, bool, frozenset[str]]] = set()


def warm_up(plan: Plan) -> None:
    """Score a window of noise through every view. Raises ModelError if a network cannot be had."""
    work = plan.runtime, plan.closeups, frozenset(view.key for model in plan.models for view in model.views.values())
    with _one_at_a_time:
        if work not in _warm:
            _score_noise(plan)
            _warm.add(work)


def _score_noise(plan: Plan) -> None:
    random = np.random.default_rng(0)
    picture = Picture.from_array(random.integers(0, 256, (360, 640, 3), np.uint8))
    grey = picture.grey(FRAME_WIDTH, FRAME_HEIGHT)
    frames = {rate: np.stack([np.roll(grey, step) for step in range(rate)]) for rate in plan.needs.frame_rates}
    sound = random.uniform(-0.1, 0.1, SAMPLE_RATE).astype(np.float32)
    describe = Describer(plan.runtime)
    scoring = Scoring(plan.models, describe, describe if plan.closeups else None, moving=plan.moving)
    for start in range(WINDOW):
        scoring.push(second := Second(start, start + 1, sound, picture, frames))
    for model in plan.models:  # a cascade may have had no call for its strong view
        for view in model.views.values():
            describe(view, second)
