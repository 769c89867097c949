"""What the pages show of one source: its records, gathered."""

import base64
import math
from collections.abc import Mapping
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from streamer.events.records import Record
from streamer.outputs.report.doubts import STEPS, UNSCORED, doubtful
from streamer.outputs.sink import Sink

LONGEST_CURVE = 31 * 24 * 3600
EVENT_FIELDS = ("concept", "start", "end", "detected", "peak", "score", "views", "region", "open")


class Recording(Sink):
    """Raises KeyError, TypeError or ValueError on a record that is not as the schema has it."""

    takes_scores = True

    def __init__(self, name: str, media: Path | None = None) -> None:
        self.name = name
        self.media = media
        """The file that was annotated, if it is at hand."""
        self.header: Record = {}
        self.summary: Record | None = None
        self.error: str | None = None
        self.reached = 0.0
        self.events: dict[tuple[str, float], Record] = {}
        self.gaps: list[Record] = []
        self.speech: list[Record] = []
        self.stills: dict[int, bytes] = {}
        """JPEG pictures, by the second that they show."""
        self._curves: dict[str, bytearray] = {}
        self._curves_from = 0
        self._started: str | None = None
        self._earliest = math.inf  # a rotated log begins late

    @property
    def thresholds(self) -> dict[str, float]:
        return self.header.get("settings", {}).get("thresholds", {})

    @property
    def problem(self) -> str | None:
        """Why the source was not fully read."""
        return self.error or (self.summary or {}).get("problem")

    @property
    def started(self) -> str | None:
        """The clock time of a live source's second 0."""
        return self._started if self.header.get("live", True) else None

    def write(self, record: Record) -> None:
        self.reached = max(self.reached, _seconds(record.get("end", record.get("seconds", 0))))
        if "start" in record:
            self._earliest = min(self._earliest, _seconds(record["start"]))
        if "start_utc" in record:  # from every record, since a camera's clock drifts
            moment = datetime.fromisoformat(record["start_utc"]) - timedelta(seconds=_seconds(record.get("start", 0)))
            self._started = moment.isoformat(timespec="milliseconds")
        match record["type"]:
            case "source":
                self.header = record
            case "start":
                self.note_event(record | {"open": True})
            case "status":
                for event in record.get("open", ()):
                    self.note_event(event | {"open": True})
            case "end":
                self.note_event(record)
            case "scores":
                self._add_scores(record["start"], record["end"], record["scores"])
            case "gap":
                self.gaps.append(_span(record) | {"text": str(record["reason"])})
            case "speech":
                self.speech.append(_span(record) | {"text": str(record["text"])})
            case "summary":
                self.summary = record
            case "error":
                self.error = str(record["message"])

    def note_event(self, record: Record) -> None:
        """Take the latest word on an event. Once it has ended, word of it as `open` is out of date."""
        key = str(record["concept"]), _seconds(record["start"])
        known = self.events.get(key, {"open": True})
        if not known.pop("open", False) and record.get("open"):
            return
        event = known | {field: record[field] for field in EVENT_FIELDS if field in record}
        # Of an event that a killed run left open, the log may hold no more than its start.
        first, last = map(_seconds, event.setdefault("detected", [key[1], key[1] + 1]))
        event["end"] = max(_seconds(event.get("end", 0)), last)
        event["peak"] = _seconds(event.get("peak", first))
        event["concept"], event["score"] = key[0], float(event.get("score", 0))
        if "region" in event:
            event["region"] = list(map(float, event["region"]))
        self.events[key], self.reached = event, max(self.reached, event["end"])

    def forget(self, *, before: int, events: int) -> None:
        """Keep only the latest `events`, with their stills, and whatever else came since second `before`."""
        ended = [key for key, event in self.events.items() if not event.get("open")]
        for key in ended[:-events]:
            del self.events[key]
        peaks = {int(event["peak"]) for event in self.events.values()}
        self.stills = {second: still for second, still in self.stills.items() if second >= before or second in peaks}
        self.gaps = [gap for gap in self.gaps if gap["end"] > before]
        self.speech = [phrase for phrase in self.speech if phrase["end"] > before]
        if before > self._curves_from:
            for curve in self._curves.values():
                del curve[: before - self._curves_from]
            self._curves_from = before

    def doubtful(self) -> list[Record]:
        return doubtful(self.events.values(), self._curves, self._curves_from, self.thresholds)

    def for_page(self) -> dict[str, Any]:
        """All but the stills and the media, whose addresses depend on the page. See static/recording.js."""
        return {
            "name": self.name,
            "picture": self.header.get("picture", bool(self.stills)),
            "started": self.started,
            "from": min(self._earliest, self.reached) if self.started else 0,
            "duration": self.reached,
            "models": [model["name"] for model in self.header.get("models", ())],
            "problem": self.problem,
            "thresholds": self.thresholds,
            "events": sorted(self.events.values(), key=lambda event: event["start"]),
            "doubtful": self.doubtful(),
            "gaps": self.gaps,
            "speech": self.speech,
            "curvesFrom": self._curves_from,
            "curves": {name: base64.b64encode(curve).decode() for name, curve in self._curves.items()},
        }

    def _add_scores(self, start: float, end: float, scores: Mapping[str, float]) -> None:
        if not self._curves:
            self._curves_from = int(_seconds(start))
        first, last = int(start) - self._curves_from, math.ceil(end) - self._curves_from
        if last > LONGEST_CURVE:
            raise ValueError("its scores span more than the limit of 31 days")
        first = max(first, 0)
        for name, score in scores.items() if last > first else ():
            if not 0 <= score <= 1:
                raise ValueError(f"a score is from 0 to 1, not {score}")
            curve = self._curves.setdefault(name, bytearray())
            curve += bytes([UNSCORED]) * (first - len(curve))
            curve[first:last] = bytes([round(score * STEPS)]) * (last - first)


def _seconds(value: Any) -> float:
    if not 0 <= value < 1e10:
        raise ValueError(f"{value!r} is not a time")
    return float(value)


def _span(record: Record) -> Record:
    return {"start": _seconds(record["start"]), "end": _seconds(record["end"])}
