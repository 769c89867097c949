"""The records of the event log. Each is a plain dict, exactly as it stands in JSON; see schema.json."""

import os
import time
from datetime import datetime, timedelta
from typing import Any

from streamer.events.smoothing import Event
from streamer.model.scoring import Score, Window

SCHEMA = 1
FAILED = "the source failed; see its error record"
Record = dict[str, Any]


def new_run_id() -> str:
    """A ULID: unique, and in order of time when sorted."""
    value = int(time.time() * 1000) << 80 | int.from_bytes(os.urandom(10))
    return "".join("0123456789ABCDEFGHJKMNPQRSTVWXYZ"[value >> shift & 31] for shift in range(125, -1, -5))


def start_record(number: int, concept: str, event: Event[Score]) -> Record:
    record = {"type": "start", "id": number, "concept": concept, "start": _time(event.start)}
    return record | {"score": round(event.score, 4)} | _region(event.evidence)


def end_record(number: int, concept: str, event: Event[Score], reason: str) -> Record:
    assert event.end is not None
    return {
        "type": "end",
        "id": number,
        "concept": concept,
        "start": _time(event.start),
        "end": _time(event.end),
        "detected": [_time(event.detected_from), _time(event.detected_until)],
        "peak": _time(event.peak),
        "score": round(event.score, 4),
        "views": {medium: round(score, 4) for medium, score in event.evidence.by_medium().items()},
        **_region(event.evidence),
        "reason": reason,
    }


def gap_record(start: float, end: float, reason: str) -> Record:
    return {"type": "gap", "start": _time(start), "end": _time(end), "reason": reason}


def scores_record(window: Window, end: float) -> Record:
    scores = {name: float(f"{score.probability:.6g}") for name, score in window.scores.items()}
    record = {"type": "scores", "start": _time(window.start), "end": _time(end), "scores": scores}
    regions = {name: _region(score)["region"] for name, score in window.scores.items() if score.region}
    return record | {"regions": regions} if regions else record


def error_record(source: str, message: str) -> Record:
    return {"type": "error", "source": source, "message": message}


def stamp(record: Record, source: str, started: datetime | None) -> Record:
    """Add the source's name and, where its clock is known, the clock times of `start` and `end`."""
    stamped = {"type": record["type"], "source": source, **record}
    for edge in ("start", "end"):
        if started is not None and edge in record:
            moment = started + timedelta(seconds=record[edge])
            stamped[f"{edge}_utc"] = moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return stamped


def _time(seconds: float) -> float:
    return round(float(seconds), 3)


def _region(score: Score) -> Record:
    return {"region": [round(edge, 3) for edge in score.region]} if score.region else {}
