"""Decodes a file's groups of frames side by side, each from its key frame on a decoder of its own.

FFmpeg's frame threads wait for each other and cost a fifth more work; whole groups do neither.
"""

import math
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, Self

import av

from streamer.media.decoder import Decoder
from streamer.media.second import FRAME_HEIGHT, FRAME_WIDTH
from streamer.media.timeline import TOLERANCE, Shown, instants
from streamer.media.video import Tally, VideoDecoder
from streamer.workers import cores

# Codecs whose key frames carry, with the stream's header, all that a fresh decoder needs.
SELF_CONTAINED = frozenset({"h264", "hevc", "vp8", "vp9", "mjpeg"})
# The same on every machine, so that results are too: what is skipped depends on what has been seen by then.
GROUPS_AHEAD, SECONDS_AHEAD = 4, 45.0
# From this many pixels on, views scale down so far that smoothing the edges of blocks is wasted on them.
# At 720p, leaving it out changed events.
UNFILTERED_PIXELS = 1920 * 1080
BACKLOG_PIXELS = 25_000_000

Decoded = tuple[list[Shown], Tally]


class _Group(NamedTuple):
    packets: list[av.Packet]
    start: float
    hold_until: float
    decoded: Future[Decoded] | None


class Lanes:
    """Gives groups to `decoder` in order. Methods that are generators yield whenever seconds may have closed.

    Until `open` succeeds, and after `merge`, groups are decoded one after another by the decoder itself.
    """

    def __init__(self, decoder: Decoder, *, exact: bool) -> None:
        assert decoder.pictures is not None
        self._decoder, self._video, self._exact = decoder, decoder.pictures, exact
        self._pool: ThreadPoolExecutor | None = None
        self._ahead: deque[_Group] = deque()
        self._own = threading.local()
        self._abandoned = False
        self._pixels = self._video.context.width * self._video.context.height or 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._abandoned = True
        self._close_pool()

    def open(self, turns: int) -> None:
        """Go side by side if the stream allows it. `turns` is how its pictures are brought upright."""
        context = self._video.context
        if context.name in SELF_CONTAINED and self._video.times_are_exact and not context.is_hwaccel:
            lanes = min(cores(), GROUPS_AHEAD)
            twins = [self._video.twin(turns, cores() // lanes) for _ in range(lanes)]
            for twin in twins if not self._exact and self._pixels >= UNFILTERED_PIXELS else ():
                twin.context.options["skip_loop_filter"] = "all"
            self._pool = ThreadPoolExecutor(lanes, "streamer-lane", lambda: setattr(self._own, "video", twins.pop()))

    def merge(self) -> Iterator[None]:
        """Show all that is under way, and decode in one lane from now on."""
        while self._ahead:
            yield from self._show_oldest()
        self._close_pool()

    def peek(self, key: av.Packet) -> Shown | None:
        """A key frame alone, kept off the timeline."""
        self._decoder.drain_video()
        due, frames = self._video.due, self._video.decode(key) + self._video.drain()
        self._video.due = due
        return frames[0] if frames else None

    def decode(self, packets: list[av.Packet], start: float, hold_until: float = 0.0) -> Iterator[None]:
        """Show packets that begin with a key frame. With `hold_until`, the last stands for the rest of its group."""
        if self._pool and packets[0].has_sidedata("new_extradata"):  # the other lanes would never hear of it
            yield from self.merge()
        decoded = self._pool.submit(self._decode_apart, packets) if self._pool else None
        yield from self._queue(_Group(packets, start, hold_until, decoded))

    def hold(self, shown: Shown, until: float) -> Iterator[None]:
        """Let a frame that has been peeked at stand for its group."""
        ready: Future[Decoded] = Future()
        ready.set_result(([shown], Tally()))
        yield from self._queue(_Group([], shown.time, until, ready))

    def _queue(self, group: _Group) -> Iterator[None]:
        ahead = self._ahead
        ahead.append(group)
        while ahead and (not self._pool or len(ahead) > GROUPS_AHEAD or group.start - ahead[0].start > SECONDS_AHEAD):
            yield from self._show_oldest()

    def _show_oldest(self) -> Iterator[None]:
        packets, _, hold_until, decoded = self._ahead.popleft()
        if decoded and (self._pool or not packets):
            frames, tally = decoded.result()
            if not tally.damaged.total():
                self._decoder.tally.add(tally)
                self._decoder.show(frames, hold_until)
                yield
                return
            self._close_pool()  # one decoder hides damage better, since it can borrow from the group before
        for packet in packets:
            self._decoder.decode(packet)
            yield
        if hold_until:
            self._decoder.drain_video(hold_until)
            yield

    def _close_pool(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
            self._pool = None

    def _decode_apart(self, packets: list[av.Packet]) -> Decoded:
        video: VideoDecoder = self._own.video
        # A lane's first frames wait unscaled, so that it decodes while the kernel that scales them is still loading.
        backlog = 0 if video.tally.packets else BACKLOG_PIXELS // self._pixels
        video.tally = Tally()
        # In an open group, the few frames that come before the key frame lean on the group before.
        usable = [packet for packet in packets if (packet.pts or 0) >= (packets[0].pts or 0) or packet.pts is None]
        kept: list[Shown] = []
        reduced = 1  # the first frame may be wanted whole, and so may the last
        for packet in [*usable, None]:
            if self._abandoned:
                break
            kept += video.drain() if packet is None else video.decode(packet)
            while reduced < len(kept) - 1 - (0 if packet is None else backlog):
                kept[reduced] = self._reduced(kept[reduced], kept[reduced + 1].time)
                reduced += 1
        return kept, video.tally

    def _reduced(self, shown: Shown, until: float) -> Shown:
        """Only as much of a frame as views will ask for, so that a group takes little memory."""
        needs, picture = self._decoder.needs, shown.picture

        def is_on_show(instant: float) -> bool:
            return math.ceil(shown.time - TOLERANCE - instant) + instant + TOLERANCE < until

        sampled = picture and needs.frame_rates and any(map(is_on_show, instants(needs)))
        grey = picture.grey(FRAME_WIDTH, FRAME_HEIGHT) if picture and sampled else None
        return Shown(picture if needs.picture and is_on_show(0.5) else None, shown.time, shown.duration, grey)
