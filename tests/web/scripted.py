"""A server whose camera is played by the test: real packets, chosen records, and no waiting for the clock."""

import contextlib
import csv
import time

from streamer.events.records import LatestWindow, Progress, Snapshot
from streamer.media.replay import replaying
from streamer.media.ring_buffer import PacketRingBuffer
from streamer.media.stills import stills_of
from streamer.web.live.guard import Guard
from streamer.web.live.labelling import Labeller
from streamer.web.live.monitor import Monitor
from streamer.web.live.server import serving
from tests.outputs.made import connection
from tests.web.support import header, scores, time_shown

PORCH = "porch"
STARTED = "2026-03-01T12:00:00.000Z"


class ScriptedCamera(contextlib.ExitStack):
    """`clip` is the ramp with a key frame every second. Second 0 is 12:00:00 in UTC."""

    def __init__(self, clip, labels, *, run="A", keep=30, **options):
        super().__init__()
        self.clip, self.labels, self.buffer = clip, labels, PacketRingBuffer(PORCH)
        self.buffer.keep = keep
        self.callback(self.buffer.close)
        self.monitor = Monitor({}, {PORCH: self.buffer})
        labeller = Labeller(labels, self.monitor.states, **options)
        self.address = self.enter_context(serving(self.monitor, labeller, Guard("127.0.0.1", None), "127.0.0.1", 0))
        self.write(header(PORCH, live=True, run=run, start_utc=STARTED))

    def write(self, *records):
        for record in records:
            self.monitor.write(record)

    def connect(self, first, last):
        """One connection's packets and seconds, from `first` until `last`."""
        with (
            replaying(str(self.clip), until=20) as (streams, packets),
            connection([streams.video], self.buffer.add) as give,
        ):
            for number, packet in enumerate(packets):
                if first <= number / 10 < last:
                    give(packet)
        while not self.buffer.held or self.buffer.held[1] < last - 0.11:
            time.sleep(0.01)
        for second, still in stills_of(self.clip, range(first, last), 64):
            self.write(Snapshot(source=PORCH, start=second, jpeg=still), scores(PORCH, second, dog=0.9))
        self.write(Progress(source=PORCH, start=last - 1, end=last, sound_level=None))

    def running(self, event):
        self.write(LatestWindow(source=PORCH, start=0, end=event.detected[1], scores={}, events=[event]))

    def rows(self):
        with self.labels.open(encoding="utf-8-sig", newline="") as lines:
            return list(csv.DictReader(lines))

    def saved(self):
        """(present, absent, start, end) of each row, with the times that its clip's own pictures tell."""
        found = []
        for row in self.rows():
            start, end = float(row["start"]), float(row["end"])
            ((second, still),) = stills_of(self.labels.parent / row["path"], {int(start)}, 64)
            offset = time_shown(still) - (second + 0.5)
            found.append((row["labels"], row["absent"], round(offset + start), round(offset + end)))
        return found

    def clips(self):
        return sorted((self.labels.parent / "clips").glob("*"))
