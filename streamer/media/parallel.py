"""Decodes a file's GOPs in parallel, each on a decoder of its own, to the very frames that one decoder would give.

FFmpeg's frame threads wait for each other and cost a fifth more work; whole GOPs do neither. In a busy scene, a
GOP's last second is skipped.
"""

import math
import threading
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, Self

import av

from streamer.media.clock import shown_at
from streamer.media.decoder import Decoder
from streamer.media.gop import Gop
from streamer.media.second import FRAME_HEIGHT, FRAME_WIDTH
from streamer.media.sound import BATCH_SECONDS
from streamer.media.timeline import TOLERANCE, DecodedFrame, instants
from streamer.media.video import DecodeStats, VideoDecoder
from streamer.workers import cores

# Codecs whose key frames carry, with the stream's header and first packet, all that a fresh decoder needs.
SELF_CONTAINED = frozenset({"h264", "hevc", "vp8", "vp9", "mjpeg"})
GOPS_AHEAD, SECONDS_AHEAD = 4, 45.0
# Where a key frame comes sooner than this after the start of a second, the second before is skipped in its place.
LEAST_SKIPPED = 0.25

Decoded = tuple[list[DecodedFrame], DecodeStats]


class _Job(NamedTuple):
    gop: Gop
    hold_until: float
    decoded: Future[Decoded] | None
    following: Gop | None
    last_second: int | None
    """The start of the second in which it ends, if that could be skipped."""
    cut_short: bool
    """Whether it is being decoded only up to there, since the scene was busy a few GOPs ago."""


class ParallelGopDecoder:
    """Gives GOPs to `decoder` in order. Methods that are generators yield whenever seconds may have closed.

    Until `open` succeeds, and after `merge`, GOPs are decoded one after another by the decoder itself.
    """

    def __init__(self, decoder: Decoder) -> None:
        assert decoder.pictures is not None
        self._decoder, self._video = decoder, decoder.pictures
        self._pool: ThreadPoolExecutor | None = None
        self._ahead: deque[_Job] = deque()
        self._own = threading.local()
        self._first_key: av.Packet | None = None
        self._abandoned = self._leading_shown = False
        self._skippable_from = 0
        self._skipped: int | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._abandoned = True
        self._close_pool()

    def open(self, first_key: av.Packet | None, turns: int) -> None:
        """Go parallel if the stream allows it. `turns` is how its pictures are brought upright.

        Every decoder is given `first_key` before any other packet.
        """
        context = self._video.context
        if self._decoder.needs.picture_rate:  # whole GOPs of colour frames would take gigabytes
            return
        if context.name in SELF_CONTAINED and self._video.times_are_exact and not context.is_hwaccel:
            self._first_key, threads = first_key, min(cores(), GOPS_AHEAD)
            twins = [self._video.twin(turns, cores() // threads) for _ in range(threads)]
            self._pool = ThreadPoolExecutor(threads, "streamer-gop", lambda: setattr(self._own, "video", twins.pop()))

    def merge(self) -> Iterator[None]:
        """Show all that is under way, and decode serially from now on."""
        while self._ahead:
            yield from self._show_oldest()
        self._close_pool()

    def decode(self, gop: Gop, following: Gop | None = None, hold_until: float = 0.0) -> Iterator[None]:
        """Show a GOP. With `hold_until`, its last frame stands for frames that were left out of it."""
        busyness, last_second = self._decoder.needs.busyness, self._last_second(gop, following)
        until = last_second if busyness and busyness.until is not None else None
        decoded = self._pool.submit(self._decode_apart, gop, following, until) if self._pool else None
        yield from self._queue(_Job(gop, hold_until, decoded, following, last_second, until is not None))

    def _last_second(self, gop: Gop, following: Gop | None) -> int | None:
        """No two in a row are skipped, since only a decoded second can tell that the scene is still busy."""
        if not (self._decoder.needs.busyness and following):
            return None
        start = math.floor(shown_at(following.key) - LEAST_SKIPPED)
        if start < max(shown_at(gop.key) - TOLERANCE, self._skippable_from) or gop.longest_frame > LEAST_SKIPPED:
            return None
        self._skippable_from = start + 2
        return start

    def _queue(self, job: _Job) -> Iterator[None]:
        ahead = self._ahead
        ahead.append(job)
        while ahead and (
            not self._pool or len(ahead) > GOPS_AHEAD or job.gop.start - ahead[0].gop.start > SECONDS_AHEAD
        ):
            yield from self._show_oldest()

    def _show_oldest(self) -> Iterator[None]:
        job, skipped, self._skipped = self._ahead.popleft(), self._skipped, None
        gop, hold_until = job.gop, job.hold_until
        if job.decoded and self._pool:
            frames, stats = job.decoded.result()
            if not stats.damaged.total():
                self._decoder.stats.add(stats)
                if skipped is not None:  # the key frame may come a little after the next second has begun
                    frames[:1] = [key._replace(time=min(key.time, skipped + 1)) for key in frames[:1]]
                if job.last_second is not None:
                    frames = yield from self._show_until(job.last_second, job, frames)
                self._decoder.show(frames, hold_until)
                self._leading_shown = True
                yield
                return
            self._close_pool()  # one decoder hides damage better, since it can borrow from the GOP before
        for packet in gop.standalone if self._leading_shown else gop.packets:
            self._decoder.decode(packet)
            yield
        self._leading_shown = False
        if hold_until:
            self._decoder.drain_video(hold_until)
            yield

    def _show_until(
        self, start: int, job: _Job, frames: list[DecodedFrame]
    ) -> Generator[None, None, list[DecodedFrame]]:
        """Show a GOP up to its last second, and give what is to be shown of that.

        The seconds up to there decide it. Whether the job was cut short is a guess, which changes only the cost.
        """
        busyness = self._decoder.needs.busyness
        assert busyness and self._pool
        head = [frame for frame in frames if frame.time <= start + TOLERANCE]
        self._decoder.show([*head, *(frame._replace(time=start) for frame in head[-1:])])  # closes the second before
        yield
        # Late sound holds back the second before. Nothing is skipped then, whether or not the sound is decoded.
        if busyness.until == start and self._decoder.sound_read_until > start + BATCH_SECONDS + LEAST_SKIPPED:
            self._decoder.skip(start)
            self._skipped = start
            return []
        if job.cut_short:
            frames, stats = self._pool.submit(self._decode_apart, job.gop, job.following, None).result()
            self._decoder.stats.add(stats)
        return [frame for frame in frames if frame.time > start + TOLERANCE]

    def _close_pool(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
            self._pool = None

    def _decode_apart(self, gop: Gop, following: Gop | None, until: int | None) -> Decoded:
        """The frames from this key frame until the next, which include the leading frames of an open `following`."""
        video: VideoDecoder = self._own.video
        if not video.stats.packets and self._first_key is not None and gop.key is not self._first_key:
            video.peek(self._first_key)  # it may hold parameter sets, or name an encoder whose faults FFmpeg knows
        video.stats = DecodeStats()
        packets, end = gop.standalone, math.inf
        if following and following.leading:
            packets, end = [*packets, following.key, *following.leading], shown_at(following.key)
        if following:  # nothing depends on a GOP's last packets
            before = end if until is None else until + TOLERANCE
            needed = (i for i, one in enumerate(packets) if shown_at(one) < before and video.is_looked_at(one))
            packets = packets[: max(needed, default=0) + 1]
        kept: list[DecodedFrame] = []
        reduced = 1  # the first frame may be wanted whole, and so may the last
        for packet in [*packets, None]:
            if self._abandoned:
                break
            kept += [frame for frame in (video.drain() if packet is None else video.decode(packet)) if frame.time < end]
            while reduced < len(kept) - 1:
                kept[reduced] = self._reduced(kept[reduced], kept[reduced + 1].time)
                reduced += 1
        return kept, video.stats

    def _reduced(self, frame: DecodedFrame, until: float) -> DecodedFrame:
        """Only as much of a frame as views will ask for, so that a GOP takes little memory."""
        needs, picture = self._decoder.needs, frame.picture

        def is_on_show(instant: float) -> bool:
            return math.ceil(frame.time - TOLERANCE - instant) + instant + TOLERANCE < until

        sampled = picture and needs.frame_rates and any(map(is_on_show, instants(needs)))
        grey = picture.grey(FRAME_WIDTH, FRAME_HEIGHT) if picture and sampled else None
        whole = needs.picture and (is_on_show(0.5) or (needs.busyness and is_on_show(0)))
        return frame._replace(picture=picture if whole else None, grey=grey)
