"""Tells a fixed camera's picture from edited and hand-held video."""

from dataclasses import replace

import numpy as np

from streamer.arrays import Array
from streamer.media.picture import WHOLE
from streamer.media.second import Second
from streamer.views.activity import Changes
from streamer.views.appearance import Appearance
from streamer.views.frames import RATE

SETTLES_IN = 10  # seconds
# Two seconds show different scenes below this share of their usual likeness, which darkness and rain lower.
NEW_SCENE, MEMORY = 0.5, 0.95
# Most of the brightness has to change too, by this many levels: on bare asphalt, one car holds all the edges.
VISIBLE = 10


class Steadiness:
    """The state for one run of pictures."""

    def __init__(self) -> None:
        self._scene: Appearance | None = None
        self._grey: Array = np.zeros(1)
        self._usual, self._calm_for = 0.0, SETTLES_IN

    @property
    def steady(self) -> bool:
        return self._calm_for >= SETTLES_IN

    def observe(self, second: Second, changes: Changes) -> Changes:
        """`changes`, with a cut also where a dissolve, a wipe or a swing of the camera has brought another scene."""
        likeness = self._scene.likeness(second) if self._scene else 0.0
        frames = second.frames[RATE]
        grey = frames[len(frames) // 2, ::4, ::4].astype(np.int16)
        cut = changes.cut or (likeness < NEW_SCENE * self._usual and _most_differs(grey - self._grey))
        self._grey = grey
        self._scene, self._usual = Appearance.of(second, WHOLE), max(likeness, MEMORY * self._usual)
        self._calm_for = 0 if cut or changes.camera_moves else self._calm_for + 1
        return replace(changes, cut=cut)


def _most_differs(difference: Array) -> bool:
    """Apart from a change of exposure."""
    return bool(np.median(np.abs(difference - np.median(difference))) > VISIBLE)
