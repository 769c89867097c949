"""Turns one concept's scores into events as they arrive: hysteresis, padding and merging."""

from dataclasses import dataclass
from typing import Generic, TypeVar

# A detection lasts until the score falls below this share of the threshold, so that it does not flicker.
RELEASE = 0.85

Evidence = TypeVar("Evidence")


@dataclass
class Detection(Generic[Evidence]):
    start: float
    detected_from: float
    detected_until: float
    score: float
    peak: float
    evidence: Evidence
    """Whatever came with the highest score."""
    end: float | None = None
    """None while the event is open."""


class Smoother(Generic[Evidence]):
    """Follows one concept through an unbroken run of windows."""

    def __init__(self, *, threshold: float, pad: float, gap: float) -> None:
        self.open: Detection[Evidence] | None = None
        self.threshold, self._pad, self._gap = threshold, pad, gap
        self._begins: float | None = None
        self._detecting = False

    def push(self, start: float, end: float, score: float, evidence: Evidence) -> Detection[Evidence] | None:
        """Take the score that stands for `start` to `end`. Returns an event if one has just opened or closed."""
        if self._begins is None:
            self._begins = start
        self._detecting = score >= self.threshold * (RELEASE if self._detecting else 1)
        event, middle = self.open, (start + end) / 2
        if event is None:
            if self._detecting:
                self.open = Detection(max(start - self._pad, self._begins), start, end, score, middle, evidence)
            return self.open
        if self._detecting:
            event.detected_until = end
            if score > event.score:
                event.score, event.peak, event.evidence = score, middle, evidence
        elif end - self._pad - (event.detected_until + self._pad) >= self._gap:  # no later detection can join it
            return self.finish(end)
        return None

    def finish(self, end: float) -> Detection[Evidence] | None:
        """Close the open event, if any, no later than `end`, which the last window reaches."""
        event, self.open = self.open, None
        if event is not None:
            if self._detecting:
                event.detected_until = end
            event.end = min(event.detected_until + self._pad, end)
        return event
