"""Records as a camera's run would give them, and libraries made of those."""

import numpy as np

from streamer.analyzers.embeddings import quantised
from streamer.events.records import AlertPicture, Embedding, Enter, Event, EventStart, Header, Leave, Status, Summary
from streamer.storage.library.clip_rows import ClipFile, add_clips
from streamer.storage.library.filters import utc
from streamer.storage.library.recorder import Recorder

NOON = 1_750_000_000.0
BOX = [0.1, 0.2, 0.3, 0.6]


class Camera:
    """Its second 0 is at `origin`."""

    def __init__(self, store, name="porch", run="R1", origin=NOON):
        self.store, self.name, self.run, self.origin = store, name, run, origin
        self._recorder, self._events = Recorder(store, {}, {}, embeds=True), 0
        self.write(Header(live=True, run=run))

    def write(self, *records):
        for record in records:
            record.source, record.start_utc = self.name, utc(self.origin + getattr(record, "start", 0))
            if hasattr(record, "time_utc"):
                record.time_utc = utc(self.origin + record.time)
        self._recorder.write(records)

    def event(self, concept, start, end, score=0.9, clip_bytes=0):
        self._events += 1
        known = {"id": self._events, "concept": concept, "start": start, "score": score}
        picture = AlertPicture(time=start + 0.5, jpeg=f"{concept} at {start}".encode())
        self.write(picture, EventStart(**known), Event(**known, end=end, detected=[start, end], peak=start))
        path = self.store.folder / "clips" / f"{self.name}-{self.run}-{self._events}.mp4"
        if clip_bytes:
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(bytes(clip_bytes))
            path.with_suffix(".jpg").write_bytes(b"snapshot")
            add_clips(self.store, [ClipFile(self.name, self.run, path, start, end)], own=True)
        return path

    def visit(self, track, concept, start, end, stays=()):
        known = {"track": track, "concept": concept, "box": BOX}
        self.write(Enter(**known, time=start, score=0.9))
        for zone, entered, left in stays:
            self.write(
                Enter(**known, time=entered, zone=zone), Leave(**known, time=left, zone=zone, stayed=left - entered)
            )
        self.write(Leave(**known, time=end, stayed=end - start, moved=True, path=[[start, *BOX], [end, *BOX]]))

    def sees(self, vectors, start=0, each=2):
        starts = range(start, start + each * len(vectors), each)
        pairs = zip(starts, vectors, strict=True)
        self.write(*(Embedding(start=at, end=at + each, vector=quantised(one), jpeg=b"seen") for at, one in pairs))

    def reach(self, time):
        self.write(Status(start=max(time - 5, 0), end=time))

    def stop(self, time):
        self.write(Summary(seconds=time, complete=True))


def unit(rows):
    return (rows / np.linalg.norm(rows, axis=-1, keepdims=True)).astype(np.float32)


def marked(number):
    """A vector that is like no other number's, and compresses well."""
    vector = np.zeros(768)
    vector[[number % 300, 300 + number // 300]] = 1
    return unit(vector)
