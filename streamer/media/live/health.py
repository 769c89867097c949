"""What `status` records say of a live source."""

import logging
import math
import time
from typing import Any

import numpy as np

from streamer.media.second import Second, decibels

log = logging.getLogger(__name__)

STATUS_SECONDS = 5.0


class Health:
    def __init__(self, name: str) -> None:
        self.dropped = dict.fromkeys(("hurried", "pictures", "motion", "seconds", "frames"), 0)
        self.damaged = self.gaps = 0
        """These three are totals for the run."""
        self._name = name
        self._warned: set[str] = set()
        self._position = 0.0
        self._begin_period()

    @property
    def status_is_due(self) -> bool:
        return time.monotonic() > self._began + STATUS_SECONDS

    def note_frame(self, position: float) -> None:
        self._frames += 1
        self._first_frame = min(self._first_frame, position)
        self._last_frame = position

    def note_sound(self, second: Second) -> None:
        if second.sound is not None:
            self._energy += float(np.square(second.sound).sum())
            self._samples += len(second.sound)

    def note_delay(self, seconds: float) -> None:
        self._delay = max(self._delay, seconds)

    def warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning("%s: %s", self._name, message)

    def status(self, position: float, down: str | None) -> dict[str, Any]:
        """Sum up the time since the last status. `down` says why the source is not connected."""
        span = self._last_frame - self._first_frame
        status = {
            "type": "status",
            "start": round(self._position, 3),
            "end": round(max(self._position, position), 3),
            "connected": down is None,
            **({"reason": down} if down else {}),
            "fps": round((self._frames - 1) / span, 1) if span > 0 else 0.0,
            "delay": round(self._delay, 3),
            "sound_level": decibels(self._energy / self._samples) if self._samples else None,
            "dropped": dict(self.dropped),
        }
        self._position = max(self._position, position)
        self._begin_period()
        return status

    def _begin_period(self) -> None:
        self._began = time.monotonic()
        self._frames = self._samples = 0
        self._energy = self._last_frame = 0.0
        self._delay: float = 0.0
        self._first_frame: float = math.inf
