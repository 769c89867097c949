"""A GOP (group of pictures): a key frame's packet, and those up to the next."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import av

from streamer.media.clock import decoded_at, shown_at

# No common encoder moves a frame further from its place in time.
REORDER_DEPTH = 16


@dataclass
class Gop:
    packets: list[av.Packet]
    """In decoding order. Its properties are asked for only once the list is whole."""

    @property
    def key(self) -> av.Packet:
        return self.packets[0]

    @property
    def start(self) -> float:
        return decoded_at(self.key)

    @property
    def end(self) -> float:
        last = max(self.packets[-REORDER_DEPTH:], key=shown_at)
        return shown_at(last) + (last.duration or 0) * float(last.time_base)

    @property
    def longest_frame(self) -> float:
        """In seconds."""
        return max(packet.duration or 0 for packet in self.packets) * float(self.key.time_base)

    @cached_property
    def leading(self) -> list[av.Packet]:
        """The frames of an open GOP that are shown before its key frame. They need the GOP before."""
        return [packet for packet in self.packets if self._leads(packet)]

    @property
    def standalone(self) -> list[av.Packet]:
        """The packets that a fresh decoder can decode."""
        return [packet for packet in self.packets if not self._leads(packet)] if self.leading else self.packets

    def _leads(self, packet: av.Packet) -> bool:
        return packet.pts is not None and self.key.pts is not None and packet.pts < self.key.pts


def fit_durations(packets: list[av.Packet]) -> None:
    """Make each frame last until the next is shown. Containers state a nominal length, or one in decoding order."""
    if all(packet.pts is not None for packet in packets):
        for packet, following in itertools.pairwise(sorted(packets, key=lambda packet: packet.pts or 0)):
            packet.duration = (following.pts or 0) - (packet.pts or 0)
