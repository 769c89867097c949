"""Tracks as MOTChallenge text: a box for each track and video frame."""

from collections.abc import Mapping
from pathlib import Path
from typing import TextIO

import numpy as np

from streamer.events.records import Header, Leave, Record, Summary
from streamer.files import OutputKind, begins
from streamer.media.replay import frame_size, frame_times
from streamer.outputs.sink import Sink

MOT = OutputKind("a table of tracks", begins(r"\d+,\d+(,\d+\.\d\d){4},1,-1,-1,-1\n"))
# Records round their times to a millisecond.
ROUNDING = 0.001


class MotText(Sink):
    """Frames count from 1, and boxes are left, top, width and height in pixels of the upright picture."""

    def __init__(self, stream: TextIO, recordings: Mapping[str, Path] | None = None) -> None:
        self._stream, self._recordings = stream, recordings or {}
        self._paths: dict[int, list[list[float]]] = {}

    def write(self, record: Record) -> None:
        if isinstance(record, Header):
            self._paths = {}
        elif isinstance(record, Leave) and record.path:
            self._paths[record.track] = record.path
        elif isinstance(record, Summary) and self._paths:
            self._write_rows(record)

    def _write_rows(self, summary: Summary) -> None:
        file = str(self._recordings.get(summary.source, summary.source))
        times = np.array(frame_times(file, until=summary.seconds))
        size, tables = frame_size(file) * 2, []
        for track, rows in self._paths.items():
            path = np.array(rows)
            frames = np.arange(*np.searchsorted(times, [path[0, 0] - ROUNDING, path[-1, 0] + ROUNDING]))
            boxes = np.stack([np.interp(times[frames], path[:, 0], side) for side in path.T[1:]], axis=1) * size
            tables.append(np.c_[frames + 1, np.full(len(frames), track), boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
        table = np.concatenate(tables)
        np.savetxt(self._stream, table[np.lexsort(table.T[1::-1])], "%d,%d,%.2f,%.2f,%.2f,%.2f,1,-1,-1,-1")
        self._stream.flush()
