"""Decides, one GOP at a time, which of a file's video packets are decoded at all."""

from collections.abc import Iterable, Iterator

import av

from streamer.media.clock import decoded_at
from streamer.media.decoder import Decoder
from streamer.media.gop import Gop, fit_durations
from streamer.media.nal import StreamHeaders
from streamer.media.parallel import ParallelGopDecoder
from streamer.media.pauses import SHORTEST_PAUSE, SHORTEST_SLIDE

LONGEST_UNSEEN = 5.0
# A longer GOP is decoded as it comes, which bounds memory and how far sound runs ahead.
LONGEST_GOP = 30.0


class GopSkipper:
    """Leaves out only frames that no view looks at. With `fast`, it shows key frames in place of their GOPs."""

    def __init__(self, decoder: Decoder, gops: ParallelGopDecoder, *, fast: bool) -> None:
        assert decoder.pictures is not None
        self._decoder, self._video, self._gops, self._fast = decoder, decoder.pictures, gops, fast
        self._headers = StreamHeaders(self._video.context)
        self._waiting: list[Gop] = []
        """The GOP that is being read, after the one that waits to see how it begins."""
        self._begun = False

    def run(self, packets: Iterable[av.Packet]) -> Iterator[None]:
        """Feed the decoder, and yield whenever seconds may have closed."""
        decoder, waiting = self._decoder, self._waiting
        for packet in packets:
            decoder.retime(packet)
            if is_video := packet.stream is decoder.video:
                self._headers.note(packet)
            if not is_video or not (waiting or packet.is_keyframe):
                decoder.decode(packet)
                yield
            elif packet.is_keyframe:
                waiting.append(Gop([packet]))
                if len(waiting) > 2:
                    yield from self._settle_oldest()
            else:
                waiting[-1].packets.append(packet)
            if waiting and self._has_waited_too_long(packet):
                yield from self._give_up_waiting()
        while waiting:
            yield from self._settle_oldest()
        yield from self._gops.merge()

    def _has_waited_too_long(self, packet: av.Packet) -> bool:
        if packet.stream is self._decoder.video:
            return decoded_at(packet) - self._waiting[-1].start > LONGEST_GOP
        return packet.stream is self._decoder.audio and decoded_at(packet) - self._waiting[0].start > 3 * LONGEST_GOP

    def _give_up_waiting(self) -> Iterator[None]:
        """Decode what has been read of the last GOP. The rest of it is decoded as it comes."""
        if len(self._waiting) > 1:
            yield from self._settle_oldest()
        yield from self._gops.merge()
        self._video.drops_frames = False  # how long a frame is on show is not known until the next has been read
        self._begun = True
        yield from self._gops.decode(self._waiting.pop())

    def _settle_oldest(self) -> Iterator[None]:
        gop, following = self._waiting.pop(0), next(iter(self._waiting), None)
        gops, first, self._begun = self._gops, not self._begun, True
        if self._video.times_are_exact:
            fit_durations(gop.packets + ([following.key, *following.leading] if following else []))
        if first and following and (self._fast or not self._headers.changed):
            self._check_keys(gop, following)
        # Only a decoder that has had every packet knows which headers hold. After a pause, views may want any frame.
        pauses = gop.longest_frame > SHORTEST_PAUSE
        if self._headers.changed or pauses:
            yield from gops.merge()
        self._video.drops_frames = not pauses
        if len(gop.packets) == 1 and not (following and following.leading):  # as in MJPEG and ProRes
            if first or not following or self._headers.changed or self._video.is_looked_at(gop.key):
                yield from gops.decode(gop)
        elif self._fast and gop.longest_frame <= SHORTEST_SLIDE:  # no key frame can stand for slides
            seen = [packet for packet in gop.packets[1:] if decoded_at(packet) < gop.end - LONGEST_UNSEEN]
            yield from gops.decode(Gop([gop.key, *seen]), hold_until=gop.end)
        else:
            yield from gops.decode(gop, following)

    def _check_keys(self, first: Gop, second: Gop) -> None:
        """Some streams refresh their picture gradually. What they call key frames cannot be decoded alone."""
        self._decoder.drain_video()
        if (primer := first.key if self._headers.first_key_matters else None) is not None:
            self._video.peek(primer)
        frame = self._video.peek(second.key)
        if frame is None or frame.picture is None:
            self._fast = False
        elif second.key.pts is not None:
            self._gops.open(primer, frame.picture.turns)
