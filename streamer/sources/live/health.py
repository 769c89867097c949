"""What `status` records say of a live source."""

import logging
import math
import time
from dataclasses import dataclass, field

import numpy as np

from streamer.events.records import Status, rounded
from streamer.media.second import Second, decibels

log = logging.getLogger(__name__)

STATUS_SECONDS = 5.0


@dataclass
class _Period:
    began: float = field(default_factory=time.monotonic)
    frames: int = 0
    first_frame: float = math.inf
    last_frame: float = 0.0
    samples: int = 0
    energy: float = 0.0
    delay: float = 0.0


class Health:
    def __init__(self, name: str) -> None:
        self.dropped = dict.fromkeys(("hurried", "pictures", "motion", "seconds", "frames"), 0)
        self.damaged = self.gaps = 0
        """These three are totals for the run."""
        self._lacking: dict[str, str] = {}
        self._name = name
        self._warned: set[str] = set()
        self._position = 0.0
        self._period = _Period()

    @property
    def status_is_due(self) -> bool:
        return time.monotonic() > self._period.began + STATUS_SECONDS

    @property
    def problem(self) -> str | None:
        """What is not being analysed, though the source is connected."""
        return "; ".join(self._lacking.values()) or None

    def note_decoding(self, kind: str, problem: str | None) -> None:
        if problem:
            self._lacking[kind] = problem
        else:
            self._lacking.pop(kind, None)

    def note_frame(self, position: float) -> None:
        self._period.frames += 1
        self._period.first_frame = min(self._period.first_frame, position)
        self._period.last_frame = position

    def note_sound(self, second: Second) -> None:
        if second.sound is not None:
            self._period.energy += float(np.square(second.sound).sum())
            self._period.samples += len(second.sound)

    def note_delay(self, seconds: float) -> None:
        self._period.delay = max(self._period.delay, seconds)

    def warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning("%s: %s", self._name, message)

    def status(self, position: float, down: str | None) -> Status:
        """Sum up the time since the last status. `down` says why the source is not connected."""
        period, self._period = self._period, _Period()
        span = period.last_frame - period.first_frame
        status = Status(
            start=rounded(self._position),
            end=rounded(max(self._position, position)),
            connected=down is None,
            reason=down,
            problem=None if down else self.problem,
            fps=round((period.frames - 1) / span, 1) if span > 0 and "video" not in self._lacking else 0.0,
            delay=rounded(period.delay),
            sound_level=decibels(period.energy / period.samples) if period.samples else None,
            dropped=dict(self.dropped),
        )
        self._position = max(self._position, position)
        return status
