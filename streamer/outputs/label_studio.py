"""Events and tracks as Label Studio tasks. docs/exports.md has the labelling interface that they fit."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import quote

from streamer.events.history import FileHistories
from streamer.events.records import Event, Header, Leave, Record
from streamer.outputs.log import JsonArray

# Label Studio's frames are ticks of the rate that it is told, whatever the video's own.
FRAME_RATE = 10


class LabelStudioTasks(JsonArray):
    """A task per file. Regions are the detected spans, since padding would be learnt as part of the concept."""

    def __init__(self, stream: TextIO, recordings: Mapping[str, Path] | None = None) -> None:
        super().__init__(stream)
        self._files, self._recordings = FileHistories(), recordings or {}
        self._tracks: dict[str, list[Leave]] = {}

    def write(self, record: Record) -> None:
        if isinstance(record, Leave) and record.path:
            self._tracks.setdefault(record.source, []).append(record)
        if file := self._files.add(record):
            path = self._recordings.get(file.name, Path(file.name))
            tracks = [_track(leave, file.header.duration or file.reached) for leave in self._tracks.pop(file.name, [])]
            self._append(_task(path.absolute(), file.header, file.in_order(), tracks))


def _task(path: Path, header: Header, events: list[Event], tracks: list[dict[str, Any]]) -> dict[str, Any]:
    served = path.relative_to(Path.cwd() if path.is_relative_to(Path.cwd()) else path.anchor)
    prediction: dict[str, Any] = {
        "model_version": "+".join(model["name"] for model in header.models) or "streamer",
        "result": [_region(event, on_waveform=bool(header.sound)) for event in events] + tracks,
    }
    if events:
        prediction["score"] = min(event.score for event in events)
    data = {
        "video": "/data/local-files/?d=" + quote(served.as_posix(), errors="surrogateescape"),
        "path": str(path),
        "frame_rate": FRAME_RATE,
        "found": ";".join(sorted({event.concept for event in events})),
    }
    return {"data": data, "predictions": [prediction]}


def _track(leave: Leave, duration: float) -> dict[str, Any]:
    """Key frames in percent of the picture. Label Studio moves the box evenly on from each that is `enabled`."""
    path, keys = leave.path or [], {}
    for time, left, top, right, bottom in path:
        box = {"x": left, "y": top, "width": right - left, "height": bottom - top}
        frame = round(time * FRAME_RATE) + 1
        keys[frame] = {"frame": frame, "time": time, "enabled": time < path[-1][0], "rotation": 0}
        keys[frame] |= {name: round(100 * value, 1) for name, value in box.items()}
    return {
        "id": f"track-{leave.track}",
        "type": "videorectangle",
        "from_name": "box",
        "to_name": "video",
        "value": {
            "framesCount": math.ceil(duration * FRAME_RATE),
            "duration": duration,
            "sequence": list(keys.values()),
            "labels": [leave.concept],
        },
    }


def _region(event: Event, *, on_waveform: bool) -> dict[str, Any]:
    """Spans in seconds need a waveform to lie on, so a silent video's are in frames, counted from 1."""
    start, end = event.detected
    if on_waveform:
        kind, control, target = "labels", "label", "audio"
        span: dict[str, Any] = {"start": start, "end": end, "channel": 0}
    else:
        frames = {"start": math.floor(start * FRAME_RATE) + 1, "end": math.ceil(end * FRAME_RATE)}
        kind, control, target = "timelinelabels", "frames", "video"
        span = {"ranges": [frames]}
    return {
        "id": f"event-{event.id}",
        "type": kind,
        "from_name": control,
        "to_name": target,
        "score": event.score,
        "value": {**span, kind: [event.concept]},
    }
