"""One object that the detector has found, followed from one detection to the next."""

from dataclasses import dataclass

from streamer.arrays import Array
from streamer.media.second import Region
from streamer.views.appearance import Appearance

LEAST_SCORE, LIKELY = 0.5, 0.7
MOST_MISSES = 3
# In seconds since the detector or its unchanged pixels last vouched for a tracklet.
STALE = 2
SHORTEST_CARRY, LONGEST_CARRY = 5, 10  # a second more for each look
LONGEST_HIDDEN = 60


@dataclass(eq=False)
class Tracklet:
    box: Region
    scores: Array
    """The detector's probability of each concept, as a running mean over the looks."""
    appearance: Appearance | None = None
    """What its box showed at the last look, unless it has left that box."""
    moving: bool = False
    foreground: bool = False
    """Whether the picture has ever changed there as it does for a subject."""
    seen_changing: bool = False
    """Whether it did at the last look. If the box stays the same afterwards, that may be the background alone."""
    disturbed: bool = False
    """Whether it has since the detector last saw this."""
    hits: int = 1
    """In how many looks the detector found it. With none, it is only something that moves."""
    misses: int = 0
    age: int = 0
    """Seconds since the detector, or its unchanged pixels, vouched for it."""
    lost: int = 0
    """Seconds for which neither its pixels nor movement have shown where it is."""
    features: Array | None = None
    """Its crop as the picture networks see it, as a running mean."""
    needs_crop: bool = True

    @property
    def alive(self) -> bool:
        return self.lost < STALE and self.age < self._max_age

    @property
    def present(self) -> bool:
        """Whether it counts in this second. A changed box in which the detector found nothing does not."""
        refuted = self.misses and not self.moving and (self.age or self.seen_changing)
        return self.alive and not refuted and bool(self.appearance or not self.lost)

    @property
    def _max_age(self) -> int:
        return min(SHORTEST_CARRY + self.hits, LONGEST_CARRY) if self.hits else STALE

    @property
    def kind(self) -> int:
        return int(self.scores.argmax())

    @property
    def likely(self) -> bool:
        return bool(self.scores.max() >= LIKELY)

    @property
    def stale(self) -> bool:
        """Whether it has changed so that another look would tell something."""
        return self.likely and self.misses < MOST_MISSES and bool(self.lost or STALE <= self.age < self._max_age)

    @property
    def settled(self) -> bool:
        """Whether it was confirmed, and nothing has changed there since."""
        return self.hits > 1 and not (self.disturbed or self.seen_changing)

    @property
    def may_return(self) -> bool:
        """Whether it may be hidden where it stood, as a parked car is behind a passing van."""
        return self.appearance is not None and self.hits > 1 and self.age < LONGEST_HIDDEN

    def inherit(self, earlier: "Tracklet") -> None:
        """Take over what is known from an earlier look at the same object."""
        self.scores, self.hits = (earlier.scores + self.scores) / 2, earlier.hits + 1
        self.features, self.foreground = earlier.features, earlier.foreground
        self.needs_crop = earlier.needs_crop or earlier.age > 0 or not earlier.settled
