"""The typed records that the pipeline gives and sinks take. schema.json describes those of the log as JSON."""

import os
import time
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

SCHEMA = 1
FAILED, STOPPED = "the source failed; see its error record", "stopped before the end"
THUMBNAIL_SIDE = 320
"""In pixels, of the thumbnails that a library keeps."""

Time = Annotated[float, Meta(ge=0, lt=1e10)]
"""Seconds from the start of the source."""
Fraction = Annotated[float, Meta(ge=0, le=1)]
Span = Annotated[list[Time], Meta(min_length=2, max_length=2)]
Box = Annotated[list[Fraction], Meta(min_length=4, max_length=4)]
"""Left, top, right and bottom, as fractions of the upright picture."""


class Record(msgspec.Struct, kw_only=True, tag_field="type"):
    """The pipeline fills in these three fields. A field that is None is left out of the JSON."""

    source: str = ""
    start_utc: str | None = None
    end_utc: str | None = None


class Timebase(msgspec.Struct, omit_defaults=True):
    """Frame n of a file is shown at `start + n / rate`, and `timecode` is that of frame 0."""

    rate: Annotated[str, Meta(pattern=r"^[1-9][0-9]{0,9}/[1-9][0-9]{0,9}$")]
    start: Time = 0.0
    timecode: str | None = None


class Header(Record, kw_only=True, tag="source"):
    live: bool
    schema: int = SCHEMA
    run: str
    path: str | None = None
    """The file of a recording that a cameras file has given a name."""
    models: list[dict[str, str]] = []
    settings: dict[str, Any] = {}
    sound: bool | None = None
    picture: bool | None = None
    subtitles: bool | None = None
    duration: Time | None = None
    still: bool | None = None
    timebase: Timebase | None = None

    @property
    def thresholds(self) -> dict[str, float]:
        return self.settings.get("thresholds", {})


class EventStart(Record, kw_only=True, tag="start"):
    id: int = 0
    concept: str
    start: Time
    score: Fraction = 0.0
    region: Box | None = None
    run: str | None = None
    snapshot: str | None = None
    clip: str | None = None
    clip_start: Time | None = None
    """The time in the source at which the clip begins. With clips, ClipNames fills in these three."""


class Event(Record, kw_only=True, tag="end"):
    """A whole event, or with the reason OPEN, an event so far."""

    id: int = 0
    concept: str
    start: Time
    end: Time
    detected: Span
    peak: Time
    score: Fraction = 0.0
    views: dict[str, Fraction] = {}
    region: Box | None = None
    reason: str = "ended"
    run: str | None = None
    snapshot: str | None = None
    clip: str | None = None
    clip_start: Time | None = None


OPEN = "open"


class GapRecord(Record, kw_only=True, tag="gap"):
    start: Time
    end: Time
    reason: str


class Word(msgspec.Struct):
    word: str
    start: float
    end: float


class Utterance(Record, kw_only=True, tag="speech"):
    start: Time
    end: Time
    text: str
    words: list[Word] = []


class Shot(Record, kw_only=True, tag="shot"):
    """From its first frame to the first of the next shot. Shots change in the middle of a dissolve or a fade."""

    id: int
    start: Time
    end: Time
    transition: Literal["cut", "fade", "dissolve"] | None = None
    """How it begins. None at the start of the source, and after a gap."""
    during: Span | None = None
    """From the first frame of that fade or dissolve to the first after it."""
    run: str | None = None


class ObjectEvent(Record, kw_only=True):
    """Something that a tracked object did. Without a `zone`, it is about the whole picture."""

    track: int
    concept: str
    time: Time
    box: Box | None = None
    run: str | None = None
    time_utc: str | None = None
    snapshot: str | None = None
    clip: str | None = None
    clip_start: Time | None = None


class Enter(ObjectEvent, kw_only=True, tag="enter"):
    zone: str | None = None
    score: Fraction | None = None


class Cross(ObjectEvent, kw_only=True, tag="cross"):
    line: str
    direction: Literal["in", "out"]


class Linger(ObjectEvent, kw_only=True, tag="linger"):
    zone: str | None = None


class Leave(ObjectEvent, kw_only=True, tag="leave"):
    zone: str | None = None
    stayed: Time
    reason: str = "left"
    """Or "cut", "gap", "stopped" or "ended", if it was still there."""
    moved: bool | None = None
    path: list[Annotated[list[Time], Meta(min_length=5, max_length=5)]] | None = None
    """Rows of time and box, between which it moved evenly."""


class Occupancy(msgspec.Struct, kw_only=True):
    """By class: how many have entered in this run, and how many are there now."""

    entered: dict[str, int] = {}
    present: dict[str, int] = {}


class Counts(Occupancy, kw_only=True):
    zones: dict[str, Occupancy] = {}
    lines: dict[str, dict[str, dict[str, int]]] = {}
    """By line, direction and class."""


class OpenEvent(msgspec.Struct):
    id: int
    concept: str
    start: Time
    detected: Span


class Status(Record, kw_only=True, tag="status"):
    start: Time = 0.0
    end: Time = 0.0
    connected: bool = True
    reason: str | None = None
    problem: str | None = None
    fps: float = 0.0
    delay: float = 0.0
    sound_level: float | None = None
    dropped: dict[str, int] = {}
    open: list[OpenEvent] = []
    counts: Counts | None = None
    undelivered: dict[str, int] | None = None
    given_up: dict[str, int] | None = None


class Error(Record, kw_only=True, tag="error"):
    message: str


class Summary(Record, kw_only=True, tag="summary"):
    seconds: Time
    analysed: Time = 0.0
    complete: bool
    problem: str | None = None
    events: int = 0
    counts: Counts | None = None
    sound_level: float | None = None
    damaged_packets: int | None = None
    gaps: int | None = None
    dropped: dict[str, int] | None = None
    undelivered: dict[str, int] | None = None
    given_up: dict[str, int] | None = None


LOGGED = (Header, EventStart, Event, GapRecord, Utterance, Shot, Enter, Cross, Linger, Leave, Status, Error, Summary)
"""The records of the event log. Those below come every second, and only if a sink takes them."""


class Scores(Record, kw_only=True, tag="scores"):
    start: Time
    end: Time
    scores: dict[str, Fraction]
    regions: dict[str, Box] | None = None


class LatestWindow(Record, kw_only=True, tag="window"):
    """Its scores at once, where `Scores` come a second later, and the events that are open after it."""

    start: Time
    end: Time
    scores: dict[str, float]
    events: list[Event]


class TrackedObject(msgspec.Struct):
    track: int
    concept: str
    box: Box
    zones: list[str]


class Tracks(Record, kw_only=True, tag="tracks"):
    """The objects in view: at the first picture, about ten times a second while any moves, and when any changes."""

    time: Time
    objects: list[TrackedObject]
    counts: Counts


class Progress(Record, kw_only=True, tag="progress"):
    """A second has been analysed."""

    start: Time
    end: Time
    sound_level: float | None


class Snapshot(Record, kw_only=True, tag="snapshot"):
    """A second of a live source, as a picture."""

    start: Time
    jpeg: bytes


class Thumbnail(Snapshot, tag="thumbnail"):
    """The same of a short file."""


ALERTS = (EventStart, Enter, Cross, Linger)


class AlertPicture(Record, kw_only=True, tag="alert_picture"):
    """The frame that set off one of the ALERTS, which is the next record of its source."""

    time: Time
    jpeg: bytes


class Embedding(Record, kw_only=True, tag="embedding"):
    """The picture from `start` on, to the image-text network. It comes again, bare, while the picture stands."""

    start: Time
    end: Time
    vector: bytes | None = None
    """Int8, scaled so that the largest value is 127."""
    jpeg: bytes | None = None


class Subtitle(Record, kw_only=True, tag="subtitle"):
    """Or one recognised word."""

    start: Time
    end: Time
    text: str


Kinds = tuple[type[Record], ...]
_BY_TYPE: dict[Any, type[Record]] = {kind.__struct_config__.tag: kind for kind in (*LOGGED, Scores)}


def to_dict(record: Record) -> dict[str, Any]:
    """As it stands in JSON, and as the Python API gives it."""
    fields = msgspec.to_builtins(record)
    fields |= {name: fields.pop(name) for name in ("start_utc", "end_utc")}  # last, since they are long
    return {name: value for name, value in fields.items() if value is not None or name == "sound_level"}


def as_json(value: Any) -> Any:
    """As it would be read back from a log: structs as dicts, and tuples as lists."""
    return msgspec.json.decode(msgspec.json.encode(value))


def from_dict(fields: dict[str, Any]) -> Record | None:
    """None for a type that this release does not know. Raises ValueError or TypeError for a damaged record."""
    return msgspec.convert(fields, _BY_TYPE[fields["type"]]) if fields["type"] in _BY_TYPE else None


def is_failure(record: Record) -> bool:
    return isinstance(record, Error) or (isinstance(record, Summary) and not record.complete)


def rounded(value: float) -> float:
    """A time, or a place in the picture, as records give it."""
    return round(float(value), 3)


def new_run_id() -> str:
    """A ULID: unique, and in order of time when sorted."""
    value = int(time.time() * 1000) << 80 | int.from_bytes(os.urandom(10))
    return "".join("0123456789ABCDEFGHJKMNPQRSTVWXYZ"[value >> shift & 31] for shift in range(125, -1, -5))
