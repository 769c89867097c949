"""Tells a file when its scene is so busy that the second before each key frame need not be decoded.

There `motion` is on, and the detector is rationed to a look every few seconds. One subject before a fixed camera does
not make a scene busy: the detector would look at a second one at once.
"""

import contextlib
from collections import deque
from collections.abc import Generator, Iterable
from dataclasses import replace

from streamer.arrays import Array
from streamer.media.second import Busyness, DecodeRequirements, Gap, Second
from streamer.networks.network import Runtime
from streamer.sources.base import Item, Source
from streamer.views.activity import Activity, Changes
from streamer.views.base import View
from streamer.views.blobs import subjects
from streamer.views.extraction import with_features

# A scene is busy once this many decoded seconds in a row have moved, and half of them were crowded.
SECONDS = 8
# Shares of the picture. The first is five times what `motion` needs.
MOVING, CROWDED = 0.02, 0.25


def tolerate_skipping(views: Iterable[View]) -> bool:
    """Whether `Activity` is all that would miss a skipped second's frames."""
    framed = (view for view in views if view.needs().frame_rates)
    return all(Activity().key in {one.key for one in (view, *view.uses)} for view in framed)


def skipping_when_busy(source: Source, needs: DecodeRequirements) -> Generator[Item, None, None]:
    """The source's items. `Activity` runs even if no concept needs it, so that all concepts get the same pictures."""
    activity = Activity()
    needs |= activity.needs()
    watch = _Watch()
    with contextlib.closing(source.read(needs | DecodeRequirements(busyness=watch.busyness))) as items:  # type: ignore[type-var]
        for item in with_features(items, [activity], Runtime()):
            if isinstance(item, Second):
                item = watch.take(item, item.described[activity.key])
            elif isinstance(item, Gap):
                watch.calm()
            yield item


class _Watch:
    def __init__(self) -> None:
        self.busyness = Busyness()
        self._crowded: deque[bool] = deque(maxlen=SECONDS)
        self._skipping = False

    def take(self, second: Second, activity: Array | None) -> Second:
        """A skipped second has only its opening frame. The rest use theirs too, so that pictures stay evenly spaced."""
        self._skipping |= second.skipped
        if self._skipping and second.opening:
            second = replace(second, picture=second.opening, middle=second.picture)
        if not second.skipped:
            self._judge(second.end, None if activity is None else Changes.of(activity))
        return replace(second, opening=None)

    def calm(self) -> None:
        self._crowded.clear()
        self.busyness.until, self._skipping = None, False

    def _judge(self, end: float, changes: Changes | None) -> None:
        if changes is None or changes.amount < MOVING:
            self.calm()
            return
        self._crowded.append(changes.camera_moves or changes.amount > CROWDED or len(subjects(changes.moving)) > 1)
        is_busy = len(self._crowded) == SECONDS and 2 * sum(self._crowded) >= SECONDS
        self.busyness.until = end if is_busy else None
