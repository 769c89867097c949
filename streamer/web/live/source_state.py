"""One source, as the server knows it."""

import os
import time
from collections import Counter
from typing import Any

from streamer.events.records import (
    OPEN,
    Event,
    EventStart,
    GapRecord,
    LatestWindow,
    Progress,
    Record,
    Scores,
    Status,
    Tracks,
    as_json,
)
from streamer.web.live.footage import REPLAY_SECONDS, Footage
from streamer.web.recording import Recording, for_page

RECENT_EVENTS = 200
EVENTS_ON_CARD = 4
STALLED_AFTER = 15.0


class SourceState:
    """A file is kept whole. Of a stream, which comes with its `footage`, only the recent past is."""

    def __init__(self, recording: Recording, footage: Footage | None = None) -> None:
        self.recording, self.footage = recording, footage
        self._real_path = recording.media and os.path.realpath(recording.media)
        self.status: Status | None = None
        self.scores: dict[str, float] = {}
        self.sound_level: float | None = None
        self.event_counts: Counter[str] = Counter()
        self.gap_count = 0
        self.version = 0
        """Rises with every change, so that the page asks again only then."""
        self._last_progress_at: float | None = None

    @property
    def condition(self) -> str:
        recording = self.recording
        if recording.problem:
            return "failed"
        if recording.summary:
            return "done"
        if self.status and not self.status.connected:
            return "down"
        if self._last_progress_at is None:
            return "connecting" if self.footage else "waiting"
        if not self.footage:
            return "annotating"
        return "stalled" if time.monotonic() - self._last_progress_at > STALLED_AFTER else "live"

    @property
    def healthy(self) -> bool:
        return self.condition not in ("connecting", "down", "stalled", "failed")

    @property
    def problem(self) -> str | None:
        return self.recording.problem or (self.status and self.status.reason) or None

    @property
    def open_concepts(self) -> set[str]:
        return {event.concept for event in self.recording.events.values() if event.reason == OPEN}

    def add(self, record: Record) -> None:
        self.recording.add(record)
        self.version += not isinstance(record, Tracks)  # ten a second, and shown only with the next still
        match record:
            case Scores():
                self.scores = record.scores
            case Status():
                self.status = record
            case EventStart():
                self.event_counts[record.concept] += 1
            case GapRecord():
                self.gap_count += 1
            case Event() if self.footage:
                self.footage.keep(record)
            case LatestWindow() if self.footage:
                for event in record.events:
                    self.footage.keep(event)
            case Progress():
                self._last_progress_at, self.sound_level = time.monotonic(), record.sound_level
                if self.footage:
                    self.recording.evict(before=int(record.start) - REPLAY_SECONDS, events=RECENT_EVENTS)

    def take_still(self, second: int, still: bytes) -> None:
        self.recording.stills[second] = still
        self.version += 1

    def overview(self) -> dict[str, Any]:
        """What its card shows. See static/cards.js."""
        recording = self.recording
        current = self.condition in ("live", "annotating")
        still = max(recording.stills, default=None)
        return {
            "name": recording.name,
            "live": self.footage is not None,
            "path": self._real_path,
            "version": self.version,
            "state": self.condition,
            "problem": self.problem,
            "started": recording.started,
            "duration": recording.reached,
            "length": recording.header.duration,
            "still": still,
            "tracks": recording.visits.for_card(still),
            "scores": self.scores if current else {},
            "thresholds": recording.header.thresholds,
            "soundLevel": self.sound_level if current else None,
            "fps": self.status and self.status.fps,
            "delay": self.status and self.status.delay,
            "dropped": self.status.dropped if self.status else {},
            "events": list(map(for_page, self._events_on_card())),
        }

    def _events_on_card(self) -> list[Event]:
        """The latest that have ended, and after them all that are running."""
        events = sorted(self.recording.events.values(), key=lambda event: event.reason == OPEN)
        return events[-max(EVENTS_ON_CARD, len(self.open_concepts)) :]

    def detail(self) -> dict[str, Any]:
        """All that its own view shows, but for addresses and labels."""
        page = self.recording.for_page()
        page["teachable"] = self.recording.reached > 0
        if self.footage:
            page["live"], page["from"] = True, max(self.recording.reached - REPLAY_SECONDS, 0)
            page["tracks"]["counts"] = as_json(self.recording.visits.counts)  # older visits are gone
            for name in ("events", "doubtful"):
                page[name] = [moment | {"gone": not self.footage.has(moment)} for moment in page[name]]
        return page
