"""What a live source leaves out when it is late. The rules go by lateness, so recovery is immediate."""

import dataclasses
import math
import time
from collections import deque
from collections.abc import Iterator

import av
import numpy as np

from streamer import admission
from streamer.media.second import DecodeRequirements, Gap, Second, TimedPicture
from streamer.media.skipping import LONGEST_UNSEEN
from streamer.sources.live.health import STATUS_SECONDS, Health

# Seconds of lateness past which each kind of work goes.
HURRY, NO_PICTURE, NO_TRACKING, NO_MOTION, NOTHING = 0.3, 0.6, 0.75, 0.9, 1.6
# In a burst, work is queued instead: HURRY and NOTHING are put off to these, and the rest in proportion.
HURRY_IN_A_BURST, NOTHING_IN_A_BURST = 1.5, 1.95
# Lateness is a burst until more than so many of the recent seconds were late.
LONGEST_BURST, RECENT_SECONDS = 10, 30
# A picture also goes if, at what the last one cost, its second would be done later than this. Each that goes so lowers
# that estimate, so that pictures are tried again.
LONGEST_DELAY, FORGETTING = 2.0, 0.9
MISSES_IN_A_ROW = 2
# Decoding goes when the frames that are waiting would take longer than this.
LONGEST_BACKLOG = 0.3
LOAD_SECONDS = 2.0
# Some encoders refresh the picture piece by piece, and mark no key frames.
LONGEST_WAIT_FOR_KEY = 12.0
LEAST_RATE, EVERY_FRAME = 10, 1000


class Bursts:
    """Tells a burst, which a short queue absorbs, from overload, which no queue can.

    Cameras need the detector together when they start, and when the lights go on.
    """

    def __init__(self) -> None:
        self._were_late: deque[bool] = deque(maxlen=RECENT_SECONDS)

    def note_second(self, late: float) -> None:
        self._were_late.append(late > HURRY)

    @property
    def longest_wait(self) -> float:
        """The lateness at which a second is hurried."""
        return HURRY if self._is_overload else HURRY_IN_A_BURST

    @property
    def _is_overload(self) -> bool:
        return sum(self._were_late) > LONGEST_BURST

    def discounted(self, late: float) -> float:
        """The lateness that the rules for shedding go by."""
        if not 0 < late <= NOTHING_IN_A_BURST or self._is_overload:
            return late
        return float(np.interp(late, (0, HURRY_IN_A_BURST, NOTHING_IN_A_BURST), (0, HURRY, NOTHING)))


class Shedder:
    """Lightens late seconds. Those that it leaves out whole become a gap."""

    def __init__(self, health: Health) -> None:
        self._dropped = health.dropped
        self._gap: Gap | None = None
        self._missed = 0
        self._lost_until = -math.inf
        self._cost_with_picture = 0.0
        self._last_hurried: float | None = None

    def abandons(self, position: float, late: float) -> bool:
        """Whether to pass over a packet: when dropping seconds does not catch up, all that is waiting goes unread."""
        if self._missed < MISSES_IN_A_ROW:
            return False
        self._lost_until = position
        if late < HURRY:
            self._missed = 0
        return True

    def sheds_nothing(self, late: float) -> bool:
        return late <= HURRY and late + self._cost_with_picture <= LONGEST_DELAY and not self._gap

    def queued(self, second: Second, deadline: float) -> Second:
        """With a place in the queue for the costly networks. It is hurried if its turn has not come by `deadline`."""

        def admit() -> bool:
            if self._last_hurried != second.start and admission.admit(deadline):
                return True
            self._count_hurried(second)
            return False

        return dataclasses.replace(second, admit=admit)

    def _count_hurried(self, second: Second) -> None:
        self._dropped["hurried"] += self._last_hurried != second.start
        self._last_hurried = second.start

    def take(self, second: Second, late: float, *, frozen: bool, spent: float = 0.0) -> Iterator[Second | Gap]:
        """`frozen` says that some of its frames were not decoded, and `spent` how long it has been analysed so far."""
        if late > NOTHING or second.start < self._lost_until:
            self._missed += late > NOTHING
            self._dropped["seconds"] += 1
            self._gap = Gap(self._gap.start if self._gap else second.start, second.end, "overloaded")
            if self._gap.end - self._gap.start >= STATUS_SECONDS:
                yield from self.finish()
            return
        self._missed = 0
        yield from self.finish()
        if second.frames and (late > NO_MOTION or frozen):
            self._dropped["motion"] += 1
            second = dataclasses.replace(second, frames={})
        too_costly = late <= NO_PICTURE and late + self._cost_with_picture > LONGEST_DELAY
        if second.picture and (late > NO_PICTURE or too_costly):
            self._cost_with_picture *= FORGETTING if too_costly else 1
            self._dropped["pictures"] += 1
            second = dataclasses.replace(second, picture=None)
        elif second.picture and late > HURRY:
            self._count_hurried(second)
        given = time.monotonic() - spent
        yield dataclasses.replace(second, hurried=True) if late > HURRY else second
        if second.picture:
            self._cost_with_picture = min(time.monotonic() - given, LONGEST_DELAY)

    def take_picture(self, picture: TimedPicture, late: float, *, frozen: bool) -> Iterator[TimedPicture]:
        """Tracks outlast missing pictures, but not a gap, so none is given while one is open."""
        if late > NO_TRACKING or frozen or self._gap or picture.time < self._lost_until:
            self._dropped["tracking"] += 1
        else:
            yield picture

    def finish(self) -> Iterator[Gap]:
        gap, self._gap = self._gap, None
        if gap:
            yield gap


class FrameGate:
    """Decides which video packets are decoded. Once one is left out, so are all up to the next key frame.

    With `fast`, only key frames are, where they come often enough.
    """

    def __init__(self, stream: av.VideoStream, needs: DecodeRequirements, start: float, *, fast: bool = False) -> None:
        self.overloaded = self.resting = False
        self._fast, self._last_key = fast, start
        self._independent = stream.codec_context.codec.intra_only or stream.codec_context.name == "wrapped_avframe"
        self._rate = max([EVERY_FRAME if needs.miniatures else LEAST_RATE, needs.picture_rate, *needs.frame_rates])
        self._joined = self._keys_suffice = False
        self._load = 0.0  # seconds of decoding for each second of video
        self._position = self._decoded = start - 1 / self._rate
        self._step = 0.0

    def admits(self, packet: av.Packet, position: float, late: float) -> bool:
        self._step, self._position = max(position - self._position, 0), position
        behind = late > HURRY and late * self._load > LONGEST_BACKLOG
        if self._independent:
            if int(position * self._rate) == int(self._decoded * self._rate) and self._joined:
                return False  # no view would look at it
            self._joined, self._step, self.overloaded = True, max(position - self._decoded, 0), behind
        elif packet.is_keyframe or (position > self._decoded + LONGEST_WAIT_FOR_KEY and not self._open):
            self._joined, self.overloaded = True, behind and late > NOTHING
            self._keys_suffice = self._fast and position - self._last_key <= LONGEST_UNSEEN
            self._last_key, self.resting = position, False
        else:
            self.resting = self._keys_suffice
            self.overloaded |= behind and not self.resting
        if self._open:
            self._decoded = position
        return self._open

    def abandon(self, position: float) -> None:
        self.overloaded, self._position, self._decoded = True, position, position

    def spent(self, seconds: float) -> None:
        """Note how long the admitted packet took."""
        self._load += (seconds - self._load * min(self._step, LOAD_SECONDS)) / LOAD_SECONDS

    @property
    def _open(self) -> bool:
        return self._joined and not self.overloaded and not self.resting
