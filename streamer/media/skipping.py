"""Decides which of a file's video packets are decoded at all. It judges one group at a time: a key frame and the
frames that depend on it."""

import math
from collections.abc import Iterator

import av

from streamer.media.decoder import Decoder

LONGEST_UNSEEN = 5.0
# A longer group is decoded as it comes, which bounds memory and how far sound runs ahead.
LONGEST_GROUP = 30.0


class Skipper:
    """Passes packets to `decoder`. Its methods yield after each step, so that finished seconds can be taken."""

    def __init__(self, decoder: Decoder, *, fast: bool, skim: bool) -> None:
        self._decoder, self._fast, self._skim = decoder, fast, skim
        self._group: list[av.Packet] = []

    def take(self, packet: av.Packet) -> Iterator[None]:
        if packet.stream is self._decoder.video and (self._group or packet.is_keyframe):
            if packet.is_keyframe and self._group:
                yield from self._settle(packet)
            self._group.append(packet)
            if _time(packet) - _time(self._group[0]) > LONGEST_GROUP:
                yield from self._decode(len(self._group))
        else:
            self._decoder.decode(packet)
            yield

    def finish(self) -> Iterator[None]:
        if self._group:
            yield from self._settle(None)

    def _settle(self, next_key: av.Packet | None) -> Iterator[None]:
        group = self._group
        if len(group) == 1 and next_key is not None:
            # Nothing depends on this frame, as in MJPEG and ProRes.
            yield from self._decode(self._decoder.is_looked_at(group[0]) or not self._decoder.packets["video"])
            return
        count = _glimpses(group) if self._fast else len(group)
        yield from self._decode(count)
        if count < len(group):
            self._decoder.drain_video(hold_until=_time(group[-1]) + _length(group[-1]))
            yield

    def _decode(self, count: int) -> Iterator[None]:
        packets, self._group = self._group[:count], []
        for packet in packets:
            self._decoder.decode(packet)
            yield


def _glimpses(group: list[av.Packet]) -> int:
    """How many of a group's packets must be decoded so that no more than LONGEST_UNSEEN of it goes unseen."""
    until = _time(group[-1]) - LONGEST_UNSEEN
    return max(1, sum(_time(packet) <= math.ceil(until) for packet in group)) if until > _time(group[0]) else 1


def _time(packet: av.Packet) -> float:
    return (packet.dts or 0) * float(packet.time_base)


def _length(packet: av.Packet) -> float:
    return (packet.duration or 0) * float(packet.time_base)
