"""One source, as the server knows it."""

import time
from collections import Counter
from collections.abc import Iterable
from typing import Any

from streamer.events.records import Record
from streamer.outputs.report.recording import Recording
from streamer.outputs.web.footage import REPLAY_SECONDS, Footage

RECENT_EVENTS = 200
EVENTS_ON_CARD = 4
STALLED_AFTER = 15.0


class Station:
    """A file is kept whole. Of a stream, which comes with its `footage`, only the recent past is."""

    def __init__(self, recording: Recording, footage: Footage | None = None) -> None:
        self.recording, self.footage = recording, footage
        self.status: Record = {}
        self.scores: dict[str, float] = {}
        self.sound_level: float | None = None
        self.event_counts: Counter[str] = Counter()
        self.gap_count = 0
        self.version = 0
        """Rises with every change, so that the page asks again only then."""
        self._heard_at: float | None = None

    @property
    def state(self) -> str:
        recording = self.recording
        if recording.problem:
            return "failed"
        if recording.summary:
            return "done"
        if self.status.get("connected") is False:
            return "down"
        if self._heard_at is None:
            return "connecting" if self.footage else "waiting"
        if not self.footage:
            return "annotating"
        return "stalled" if time.monotonic() - self._heard_at > STALLED_AFTER else "live"

    @property
    def healthy(self) -> bool:
        return self.state not in ("connecting", "down", "stalled", "failed")

    @property
    def problem(self) -> str | None:
        return self.recording.problem or self.status.get("reason")

    @property
    def open_concepts(self) -> set[str]:
        return {event["concept"] for event in self.recording.events.values() if event.get("open")}

    def write(self, record: Record) -> None:
        self.recording.write(record)
        self.version += 1
        match record["type"]:
            case "scores":
                self.scores = record["scores"]
            case "status":
                self.status = record
            case "start":
                self.event_counts[record["concept"]] += 1
            case "gap":
                self.gap_count += 1
            case "end" if self.footage:
                self.footage.keep(record)

    def take_second(self, start: int, still: bytes | None, level: float | None, open_events: Iterable[Record]) -> None:
        self._heard_at, self.sound_level = time.monotonic(), level
        self.recording.reached = max(self.recording.reached, start)
        for event in open_events:
            self.recording.note_event(event)
            if self.footage:
                self.footage.keep(event)
        if still:
            self.take_still(start, still)
        if self.footage:
            self.recording.forget(before=start - REPLAY_SECONDS, events=RECENT_EVENTS)
        self.version += 1

    def take_still(self, second: int, still: bytes) -> None:
        self.recording.stills[second] = still
        self.version += 1

    def overview(self) -> dict[str, Any]:
        """What its card shows. See static/cards.js."""
        recording = self.recording
        current = self.state in ("live", "annotating")
        return {
            "name": recording.name,
            "live": self.footage is not None,
            "version": self.version,
            "state": self.state,
            "problem": self.problem,
            "started": recording.started,
            "duration": recording.reached,
            "length": recording.header.get("duration"),
            "still": max(recording.stills, default=None),
            "scores": self.scores if current else {},
            "thresholds": recording.thresholds,
            "soundLevel": self.sound_level if current else None,
            "fps": self.status.get("fps"),
            "delay": self.status.get("delay"),
            "dropped": self.status.get("dropped", {}),
            "events": list(recording.events.values())[-EVENTS_ON_CARD:],
        }

    def detail(self) -> dict[str, Any]:
        """All that its own view shows, but for addresses and labels."""
        page = self.recording.for_page()
        page["teachable"] = self.recording.reached > 0
        if self.footage:
            page["live"], page["from"] = True, max(self.recording.reached - REPLAY_SECONDS, 0)
            for name in ("events", "doubtful"):
                page[name] = [moment | {"gone": not self.footage.has(moment)} for moment in page[name]]
        return page
