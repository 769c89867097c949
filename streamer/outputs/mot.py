"""Tracks as MOTChallenge text: a box for each track and video frame."""

from collections.abc import Mapping
from pathlib import Path
from typing import TextIO

import numpy as np

from streamer.events.records import Header, Leave, Record, Summary
from streamer.files import OutputKind, begins
from streamer.media.replay import frame_size, frame_times
from streamer.outputs.sink import Sink
from streamer.outputs.tracks import TrackPlayhead

MOT = OutputKind("a table of tracks", begins(r"\d+,\d+(,\d+\.\d\d){4},1,-1,-1,-1\n"))


class MotText(Sink):
    """Frames count from 1, and boxes are left, top, width and height in pixels of the upright picture."""

    def __init__(self, stream: TextIO, recordings: Mapping[str, Path] | None = None) -> None:
        self._stream, self._recordings = stream, recordings or {}
        self._leaves: list[Leave] = []

    def write(self, record: Record) -> None:
        if isinstance(record, Header):
            self._leaves = []
        elif isinstance(record, Leave) and record.path:
            self._leaves.append(record)
        elif isinstance(record, Summary) and self._leaves:
            self._write_rows(record)

    def _write_rows(self, summary: Summary) -> None:
        file = str(self._recordings.get(summary.source, summary.source))
        size, playhead = np.array(frame_size(file) * 2), TrackPlayhead(self._leaves)
        for frame, time in enumerate(frame_times(file, until=summary.seconds), 1):
            for placed in playhead.at(time):
                left, top, right, bottom = size * placed.box
                box = f"{left:.2f},{top:.2f},{right - left:.2f},{bottom - top:.2f}"
                self._stream.write(f"{frame},{placed.track},{box},1,-1,-1,-1\n")
        self._stream.flush()
