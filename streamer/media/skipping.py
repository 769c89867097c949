"""Decides which of a file's video packets are decoded at all.

It judges one group at a time: a key frame and the frames that depend on it.
"""

from collections.abc import Iterable, Iterator

import av

from streamer.media.clock import decoded_at, shown_at
from streamer.media.decoder import Decoder
from streamer.media.lanes import Lanes
from streamer.media.second import FRAME_HEIGHT, FRAME_WIDTH, Gap, Second
from streamer.media.stillness import Stillness, look_alike
from streamer.media.timeline import Shown, Timeline

LONGEST_UNSEEN = 5.0
# Motion views have to see a movement end.
AFTERMATH = 1.5
# A longer group is decoded as it comes, which bounds memory and how far sound runs ahead.
LONGEST_GROUP = 30.0


class Skipper:
    """With `fast`, shows key frames in place of their groups. With `skim`, does so only where nothing happens."""

    def __init__(self, decoder: Decoder, lanes: Lanes, *, fast: bool, skim: bool) -> None:
        self._decoder, self._lanes, self._fast = decoder, lanes, fast
        self._stillness = Stillness() if skim and not fast else None
        self._group: list[av.Packet] = []
        self._begun = False
        self._next_key: Shown | None = None
        """The coming group's key frame, if it has been decoded to judge the last group."""
        self._skipped_until = self._busy_until = 0.0

    def run(self, packets: Iterable[av.Packet], timeline: Timeline) -> Iterator[Second | Gap]:
        """Feed the decoder, and give the seconds of its `timeline` as they close."""
        for _ in self._steps(packets):
            for item in timeline.closed():
                if self._stillness and isinstance(item, Second):
                    self._stillness.observe(item, decoded=item.start >= self._skipped_until)
                yield item

    def _steps(self, packets: Iterable[av.Packet]) -> Iterator[None]:
        decoder = self._decoder
        for packet in packets:
            decoder.retime(packet)
            if packet.stream is not decoder.video or not (self._group or packet.is_keyframe):
                decoder.decode(packet)
                yield
                continue
            if packet.is_keyframe and self._group:
                yield from self._settle(packet)
            self._group.append(packet)
            if decoded_at(packet) - decoded_at(self._group[0]) > LONGEST_GROUP:
                yield from self._lanes.merge()
                yield from self._lanes.decode(self._group, decoded_at(packet))
                self._group, self._next_key, self._begun = [], None, True
        if self._group:
            yield from self._settle(None)
        yield from self._lanes.merge()

    def _settle(self, next_key: av.Packet | None) -> Iterator[None]:
        group, self._group, lanes = self._group, [], self._lanes
        start, end, first = decoded_at(group[0]), _end(group), not self._begun
        if first and next_key is not None:
            self._begun = True
            self._check_keys(next_key)
        if len(group) == 1:  # nothing depends on this frame, as in MJPEG and ProRes
            self._next_key = None
            if first or (self._decoder.pictures and self._decoder.pictures.is_looked_at(group[0])):
                yield from lanes.decode(group, start)
        elif self._fast:
            seen = [packet for packet in group[1:] if decoded_at(packet) < end - LONGEST_UNSEEN]
            yield from lanes.decode([group[0], *seen], start, hold_until=end)
        elif key := self._stand_in(group, next_key):
            self._skipped_until = end
            yield from lanes.hold(key, end)
        else:
            if self._stillness:
                self._stillness.note_decoded(_sizes(group))
            yield from lanes.decode(group, start)

    def _check_keys(self, key: av.Packet) -> None:
        """Some streams refresh their picture gradually. What they call key frames cannot be decoded alone."""
        shown = self._lanes.peek(key)
        if shown is None or shown.picture is None:
            self._fast, self._stillness = False, None
        elif key.pts is not None:
            self._lanes.open(shown.picture.turns)

    def _stand_in(self, group: list[av.Packet], next_key: av.Packet | None) -> Shown | None:
        """The group's key frame, if it can stand for the whole group."""
        known, self._next_key = self._next_key, None
        stillness = self._stillness
        if not (stillness and next_key and stillness.calm and stillness.weighs_nothing(group[0].size, _sizes(group))):
            self._busy_until = _end(group)
            return None
        if decoded_at(group[0]) < self._busy_until + AFTERMATH:
            return None
        # Something slow may cost next to no bytes, but then the next key frame shows it.
        key, following = known or self._peek(group[0]), self._peek(next_key)
        if key and following and key.grey is not None and following.grey is not None:
            self._next_key = following
            if look_alike(key.grey, following.grey):
                return key._replace(time=shown_at(group[0]))
        self._busy_until = _end(group)
        return None

    def _peek(self, key: av.Packet) -> Shown | None:
        shown = self._lanes.peek(key)
        if shown is None or shown.picture is None:
            return None
        return shown._replace(grey=shown.picture.grey(FRAME_WIDTH, FRAME_HEIGHT))


def _end(group: list[av.Packet]) -> float:
    return max(map(shown_at, group[-8:])) + (group[-1].duration or 0) * float(group[-1].time_base)


def _sizes(group: list[av.Packet]) -> list[tuple[float, int]]:
    tick = float(group[0].time_base)
    return [((packet.dts or 0) * tick, packet.size) for packet in group[1:]]
