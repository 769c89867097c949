"""One unbroken connection's way from packets to seconds. It knows nothing of threads or sockets."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence

import av
import numpy as np

from streamer.media.clock import LARGEST_STEP_AHEAD, Clock, decoded_at
from streamer.media.decoder import Decoder
from streamer.media.second import DecodeRequirements, EarlySecond, Gap, Second, TimedPicture
from streamer.media.timeline import Timed, Timeline, instants
from streamer.sources.live.feed import PROBE_SECONDS, TIMEOUT, Feed
from streamer.sources.live.health import Health
from streamer.sources.live.receiver import Arrival
from streamer.sources.live.shedding import Bursts, FrameGate, Shedder
from streamer.sources.live.timing import Aligner, Schedule

# For how many seconds sound or picture is waited for while packets keep coming, and when its absence is reported.
PATIENCE = 1.2
MISSING = {
    "audio": (TIMEOUT, "it announces sound, but none is arriving; going on without"),
    "video": (15.0, "it announces a picture, but none that can be decoded is arriving; going on without"),
}
UNDECODABLE = {"audio": "its sound cannot be decoded", "video": "its picture cannot be decoded"}
NO_PICTURE = "no picture is arriving"
# A decoder has failed once it has been given this many packets, over this many seconds, and no frame has come out.
FAILED_PACKETS, FAILED_SECONDS = 6, 2.0
# A second need not wait for the frames after the last one that a view looks at.
EARLY = 0.1
NO_SAMPLES = np.zeros(0, np.float32)


class Connection:
    """Puts `feeds` on the timeline from `start`, which stands for the moment `origin`. Raises SourceError."""

    def __init__(
        self,
        feeds: Sequence[Feed],
        needs: DecodeRequirements,
        health: Health,
        *,
        start: int,
        origin: float,
        fast: bool,
    ) -> None:
        self.position = self.reached = float(start)
        """The time of the latest packet, and the end of the last second that was given."""
        self.sheds = not feeds[0].recording
        self._health = health
        if needs.picture_rate:
            health.dropped.setdefault("tracking", 0)
        self._timeline = timeline = Timeline(needs, start=start, early=min(1 - max(instants(needs), default=1), EARLY))
        self._decoders = [
            Decoder(feed.container, needs, timeline, _clock(feed, start, origin), low_delay=True) for feed in feeds
        ]
        chosen = [stream for one in self._decoders for stream in (one.streams.video, one.streams.audio)]
        self.streams: list[av.stream.Stream] = [stream for stream in chosen if stream is not None]
        self.has_subtitles = any(one.streams.subtitles is not None for one in self._decoders)
        decoded = [stream for one in self._decoders for stream in (one.video, one.audio) if stream is not None]
        if not decoded:
            health.warn_once("it sends nothing that the chosen concepts can be found in")
        if instants(needs) and any(one.streams.video and not one.video for one in self._decoders):
            health.note_decoding("video", UNDECODABLE["video"])
        self._gate = next((FrameGate(one.video, needs, start, fast=fast) for one in self._decoders if one.video), None)
        self._shedder, self._bursts, self._aligner = Shedder(health), Bursts(), Aligner()
        # What FFmpeg read while probing comes as a burst, but is not early.
        self._schedule = Schedule(start, grace=0.0 if feeds[0].in_bursts else PROBE_SECONDS + 1.0)
        self._awaited: dict[str, float | None] = {stream.type: None for stream in decoded}
        self._arrived = self._due = origin
        self._head_start = 0.0
        """How long the next second was analysed before it closed. That time was no wait."""
        self._last_frame: float | None = None
        self._frozen: set[int] = set()
        self._frames: Counter[str] = Counter()
        self._fruitless: dict[str, tuple[int, float]] = {}
        """By stream type, the packets that were decoded since its last frame, and the time of the first."""
        self._set_expectations()

    @property
    def breakdown(self) -> str | None:
        """Why to connect anew: what did work has stopped, though packets still come."""
        if not self.sheds:
            return None
        for kind in self._fruitless:
            if self._frames[kind] and self._has_failed(kind, TIMEOUT):
                return UNDECODABLE[kind]
        return "timed out" if self._last_frame is not None and self._arrived - self._last_frame > 3 * TIMEOUT else None

    def retime(self, arrival: Arrival) -> bool:
        """Put a packet on the timeline. False if it is neither the chosen sound nor the chosen picture."""
        packet, decoder = arrival.packet, self._decoders[arrival.feed]
        if packet.stream not in self.streams:
            decoder.decode(packet)  # subtitles
            return False
        self._aligner.shift(packet, packet.stream.type)
        decoder.retime(packet)
        self.position = decoded_at(packet)
        if self.sheds:
            self._aligner.note(packet.stream.type, self.position, arrival.time)
        self._arrived, self._due = arrival.time, self._schedule.due(self.position, arrival.time)
        return True

    def decode(self, arrival: Arrival) -> Iterator[Timed]:
        """Take the packet that was just retimed, and give the seconds that it completes."""
        packet, decoder, kind = arrival.packet, self._decoders[arrival.feed], arrival.packet.stream.type
        frames, packets = decoder.frames[kind], decoder.stats.packets[kind]
        if kind == "video":
            self._health.note_frame(self.position)
            self._last_frame = arrival.time
        abandoned = self._shedder.abandons(self.position, self._lateness())
        if packet.stream is decoder.video:
            self._decode_video(packet, decoder, abandoned=abandoned)
        elif not abandoned:
            decoder.decode(packet)
        self._health.damaged += decoder.damaged.total()
        decoder.damaged.clear()
        self._note_decoding(kind, decoder.stats.packets[kind] - packets, decoder.frames[kind] - frames)

        served = decoder.frames[kind] > frames or abandoned or (kind == "video" and self._skipping)
        for awaited, since in self._awaited.items():
            self._awaited[awaited] = None if served and awaited == kind else since or arrival.time
        self._set_expectations()
        if abandoned:
            self._timeline.expect_sound = self._timeline.expect_picture = False
        if not self._timeline.expect_sound and not self._timeline.expect_picture:
            self._timeline.add_sound(NO_SAMPLES, self.position)  # time passes, though nothing is decoded
        return self._give(self._timeline.closed())

    def early(self) -> Iterator[EarlySecond]:
        """Lets the picture be analysed while its sound is awaited. A late source may have to shed that work."""
        second = self._timeline.early()
        if second and not (self._skipping or self._frozen) and self._shedder.sheds_nothing(self._lateness()):
            given = time.monotonic()
            yield EarlySecond(self._queued(second))
            self._head_start = time.monotonic() - given

    def finish(self) -> Iterator[Timed]:
        for decoder in self._decoders:
            decoder.finish()
        self.sheds = False
        yield from self._give(self._timeline.finish())
        yield from self._shedder.finish()

    @property
    def _skipping(self) -> bool:
        return self._gate is not None and (self._gate.overloaded or self._gate.resting)

    def _note_decoding(self, kind: str, packets: int, frames: int) -> None:
        self._frames[kind] += frames
        if frames:
            self._fruitless.pop(kind, None)
            self._health.note_decoding(kind, None)
        elif packets:
            count, since = self._fruitless.get(kind, (0, self.position))
            self._fruitless[kind] = count + packets, since
            if self._has_failed(kind, FAILED_SECONDS):
                self._health.note_decoding(kind, UNDECODABLE[kind])

    def _has_failed(self, kind: str, seconds: float) -> bool:
        count, since = self._fruitless[kind]
        return count >= FAILED_PACKETS and self.position - since > seconds

    def _queued(self, second: Second) -> Second:
        return self._shedder.queued(second, self._due + self._bursts.longest_wait) if self.sheds else second

    def _lateness(self, excused: float = 0.0) -> float:
        return self._bursts.discounted(time.monotonic() - excused - self._due) if self.sheds else 0.0

    def _decode_video(self, packet: av.Packet, decoder: Decoder, *, abandoned: bool) -> None:
        assert self._gate is not None
        was_skipping = self._skipping
        if abandoned:
            self._gate.abandon(self.position)
        elif self._gate.admits(packet, self.position, self._lateness()):
            began = time.monotonic()
            decoder.decode(packet)
            self._gate.spent(time.monotonic() - began)
        if self._skipping:
            if not was_skipping:
                decoder.drain_video()
            self._timeline.hold_picture(self.position)
        if self._gate.overloaded:
            self._health.dropped["frames"] += 1
            self._frozen.add(int(self.position))

    def _set_expectations(self) -> None:
        expected = set()
        for kind, since in self._awaited.items():
            waited = self._arrived - since if since and self.sheds else 0.0
            if waited < PATIENCE:
                expected.add(kind)
            elif waited > MISSING[kind][0]:
                self._health.warn_once(MISSING[kind][1])
                if kind == "video" and kind not in self._fruitless:
                    self._health.note_decoding(kind, NO_PICTURE)
        self._timeline.expect_sound = "audio" in expected
        self._timeline.expect_picture = "video" in expected and not self._skipping

    def _give(self, items: Iterator[Timed]) -> Iterator[Timed]:
        for item in items:
            if isinstance(item, TimedPicture):
                yield from self._shedder.take_picture(item, self._lateness(), frozen=int(item.time) in self._frozen)
                continue
            self.reached = item.end
            if isinstance(item, Gap):
                yield from self._shedder.finish()
                yield item
                continue
            self._health.note_sound(item)
            spent, self._head_start = self._head_start, 0.0
            self._bursts.note_second(time.monotonic() - spent - self._due)
            frozen, self._frozen = int(item.start) in self._frozen, {s for s in self._frozen if s > item.start}
            for kept in self._shedder.take(self._queued(item), self._lateness(spent), frozen=frozen, spent=spent):
                self._health.note_delay(max(time.monotonic() - spent - self._arrived, 0.0) if self.sheds else 0.0)
                yield kept


def _clock(feed: Feed, start: int, origin: float) -> Clock:
    return Clock(origin=origin if feed.clocked_here else None, start=start, largest_step=LARGEST_STEP_AHEAD)
