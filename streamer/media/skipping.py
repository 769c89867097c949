"""Decides which of a file's video packets are decoded at all.

It judges one group at a time: a key frame and the frames that depend on it.
"""

from collections.abc import Iterable, Iterator

import av

from streamer.media.decoder import Decoder
from streamer.media.picture import Picture
from streamer.media.second import FRAME_HEIGHT, FRAME_WIDTH, Gap, Second
from streamer.media.stillness import Stillness, look_alike
from streamer.media.timeline import Timeline

LONGEST_UNSEEN = 5.0
# A longer group is decoded as it comes, which bounds memory and how far sound runs ahead.
LONGEST_GROUP = 30.0


class Skipper:
    """With `fast`, shows key frames in place of their groups. With `skim`, does so only where nothing happens."""

    def __init__(self, decoder: Decoder, *, fast: bool, skim: bool) -> None:
        self._decoder, self._fast = decoder, fast
        self._stillness = Stillness() if skim and not fast else None
        self._group: list[av.Packet] = []
        self._next_picture: Picture | None = None
        """The coming group's key frame, if it has been decoded to judge the last group."""
        self._skipped_until = 0.0

    def run(self, packets: Iterable[av.Packet], timeline: Timeline) -> Iterator[Second | Gap]:
        """Feed the decoder, and give the seconds of its `timeline` as they close."""
        for _ in self._steps(packets):
            for item in timeline.closed():
                if self._stillness and isinstance(item, Second):
                    self._stillness.observe(item, decoded=item.start >= self._skipped_until)
                yield item

    def _steps(self, packets: Iterable[av.Packet]) -> Iterator[None]:
        for packet in packets:
            self._decoder.retime(packet)
            if packet.stream is self._decoder.video and (self._group or packet.is_keyframe):
                if packet.is_keyframe and self._group:
                    yield from self.settle(self._group, packet)
                    self._group = []
                self._group.append(packet)
                if _time(packet) - _time(self._group[0]) > LONGEST_GROUP:
                    yield from self._decode(self._group)
                    self._group, self._next_picture = [], None
            else:
                yield from self._decode([packet])
        if self._group:
            yield from self.settle(self._group, None)

    def settle(self, group: list[av.Packet], next_key: av.Packet | None) -> Iterator[None]:
        """Decode what is needed of `group`. Yields after each step, so that finished seconds can be taken."""
        if len(group) == 1 and next_key is not None:  # nothing depends on this frame, as in MJPEG and ProRes
            self._next_picture = None
            if self._decoder.is_looked_at(group[0]) or not self._decoder.packets["video"]:
                yield from self._decode(group)
        elif self._fast and _end(group) - _time(group[0]) > LONGEST_UNSEEN + 0.5:
            until = max(_end(group) - LONGEST_UNSEEN, _time(group[0]) + 1)
            yield from self._decode([packet for packet in group if _time(packet) <= until])
            self._decoder.drain_video(hold_until=_end(group))
        elif picture := self._stand_in(group, next_key):
            self._decoder.show(picture, _shown_at(group[0]), _end(group))
            self._skipped_until = _end(group)
            yield
        else:
            if self._stillness:
                self._stillness.note_decoded(_sizes(group))
            yield from self._decode(group)

    def _stand_in(self, group: list[av.Packet], next_key: av.Packet | None) -> Picture | None:
        """The group's key frame, if it can stand for the whole group."""
        known, self._next_picture = self._next_picture, None
        if self._fast:
            return self._peek(group[0])
        stillness = self._stillness
        if not (stillness and next_key and stillness.calm and stillness.weighs_nothing(group[0].size, _sizes(group))):
            return None
        # Something slow may cost next to no bytes, but then the next key frame shows it.
        picture, following = known or self._peek(group[0]), self._peek(next_key)
        if picture and following and look_alike(*(p.grey(FRAME_WIDTH, FRAME_HEIGHT) for p in (picture, following))):
            self._next_picture = following
            return picture
        return None

    def _peek(self, key: av.Packet) -> Picture | None:
        self._decoder.drain_video()
        picture = self._decoder.peek(key)
        if picture is None and key.size and not key.is_corrupt:  # some streams refresh gradually, and have no true keys
            self._fast, self._stillness = False, None
        return picture

    def _decode(self, packets: list[av.Packet]) -> Iterator[None]:
        for packet in packets:
            self._decoder.decode(packet)
            yield


def _time(packet: av.Packet) -> float:
    return (packet.dts or 0) * float(packet.time_base)


def _shown_at(packet: av.Packet) -> float:
    return _time(packet) if packet.pts is None else packet.pts * float(packet.time_base)


def _end(group: list[av.Packet]) -> float:
    return max(map(_shown_at, group[-8:])) + (group[-1].duration or 0) * float(group[-1].time_base)


def _sizes(group: list[av.Packet]) -> list[tuple[float, int]]:
    tick = float(group[0].time_base)
    return [((packet.dts or 0) * tick, packet.size) for packet in group[1:]]
