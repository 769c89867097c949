"""How a camera's clocks relate to each other and to this machine's. Moments are `time.monotonic()`."""

import math
import time
from datetime import UTC, datetime, timedelta

import av

LARGEST_ERROR = 0.5
SURVEY_SECONDS = 30.0
LARGEST_SKEW = 1.0
SKEW_SECONDS = 3.0
# Below 1, so that the slack which a burst brings is soon used up.
CATCHING_UP = 0.9


class WallClock:
    """The moment of the timeline's second 0. It follows a camera's drift, and steps of the system's clock."""

    def __init__(self, origin: float) -> None:
        self.origin = origin
        self._started = self._origin_in_utc()
        self._least, self._survey_ends = math.inf, origin + SURVEY_SECONDS

    @property
    def started(self) -> datetime:
        if abs((started := self._origin_in_utc()) - self._started).total_seconds() > LARGEST_ERROR:
            self._started = started
        return self._started

    def note(self, position: float, arrived: float) -> None:
        """The packet that came quickest says the most: the network can only add delay."""
        self._least = min(self._least, arrived - position)
        surveyed = arrived > self._survey_ends
        if self._least < self.origin - LARGEST_ERROR or (surveyed and self._least > self.origin + LARGEST_ERROR):
            self.origin = self._least
        if surveyed:
            self.resume(arrived)

    def resume(self, now: float) -> None:
        self._least, self._survey_ends = math.inf, now + SURVEY_SECONDS

    def _origin_in_utc(self) -> datetime:
        return datetime.now(UTC) - timedelta(seconds=time.monotonic() - self.origin)


class Schedule:
    """When each packet is due: on arrival, or later if it came in a burst that real time has yet to play out.

    The first `grace` seconds of a burst are due at once.
    """

    def __init__(self, start: float, grace: float) -> None:
        self._position, self._played, self._grace = start, -math.inf, grace

    def due(self, position: float, arrived: float) -> float:
        self._played = max(arrived, self._played + CATCHING_UP * max(position - self._position, 0))
        self._position = max(self._position, position)
        return max(arrived, self._played - self._grace)


class Aligner:
    """Moves on the sound or the picture when it keeps arriving far behind the other.

    Many cameras time the two by different clocks, which drift apart by minutes in a week.
    """

    def __init__(self) -> None:
        self._shifts = {"audio": 0.0, "video": 0.0}
        self._positions = {"audio": -math.inf, "video": -math.inf}
        self._behind: dict[str, tuple[float, float]] = {}

    def shift(self, packet: av.Packet, kind: str) -> None:
        if self._shifts[kind]:
            ticks = round(self._shifts[kind] / packet.time_base)
            packet.pts, packet.dts = (None if stamp is None else stamp + ticks for stamp in (packet.pts, packet.dts))

    def note(self, kind: str, position: float, arrived: float) -> None:
        self._positions[kind] = position
        skew = max(self._positions.values()) - position
        since, least = self._behind.pop(kind, (arrived, skew))
        if skew > LARGEST_SKEW and arrived - since > SKEW_SECONDS:
            self._shifts[kind] += min(least, skew)
        elif skew > LARGEST_SKEW:
            self._behind[kind] = since, min(least, skew)
