"""Stretches of media files as an OpenTimelineIO timeline or a CMX 3600 EDL."""

import hashlib
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

from streamer.errors import import_extra
from streamer.events.records import Header, Timebase
from streamer.files import OutputKind, begins

log = logging.getLogger(__name__)

WITHOUT_FRAMES = Timebase("25/1")
TIMECODE_RATES = (24, 25, 30, 48, 50, 60)
UNSEALED = "0" * 8


@dataclass(frozen=True)
class Media:
    path: Path
    header: Header

    @property
    def timebase(self) -> Timebase:
        return self.header.timebase or WITHOUT_FRAMES

    @property
    def rate(self) -> Fraction:
        return Fraction(self.timebase.rate)

    @property
    def drops_frames(self) -> bool:
        return ";" in (self.timebase.timecode or "") and round(self.rate) in (30, 60)

    def frame(self, time: float, rate: Fraction) -> int:
        """The frame that begins nearest to `time`, counted from the file's first."""
        return max(round((time - self.timebase.start) * rate), 0)

    def first_frame(self, rate: Fraction, drops_frames: bool) -> int:
        """The file's own timecode, as a count of frames."""
        found = re.fullmatch(r"(\d+):(\d+):(\d+)[:;](\d+)", self.timebase.timecode or "", re.ASCII)
        hours, minutes, seconds, frames = map(int, found.groups()) if found else (0, 0, 0, 0)
        minutes, base = 60 * hours + minutes, round(rate)
        dropped = base // 15 * (minutes - minutes // 10) if drops_frames else 0
        return (60 * minutes + seconds) * base + frames * base // max(round(self.rate), 1) - dropped


@dataclass(frozen=True)
class Piece:
    media: Media
    start: float
    end: float
    name: str
    details: dict[str, Any] = field(default_factory=dict)

    def frames(self, rate: Fraction | None = None) -> range:
        first, after = (self.media.frame(time, rate or self.media.rate) for time in (self.start, self.end))
        return range(first, max(after, first + 1))


@dataclass(frozen=True)
class Track:
    name: str
    pieces: Sequence[Piece]
    in_place: bool = False
    """Whether each piece lies at its own time. Otherwise they follow one another."""
    sound: bool = False


def libraries() -> tuple[Any, Any]:
    return import_extra("opentimelineio", "editing"), import_extra("otio_cmx3600_adapter.cmx_3600", "editing")


def to_otio(title: str, tracks: Sequence[Track], markers: Sequence[Piece] = ()) -> str:
    """`markers` lie at their own times."""
    otio, _ = libraries()
    timeline = otio.schema.Timeline(_one_line(title), metadata={"streamer": UNSEALED})
    for track in filter(lambda track: track.pieces, tracks):
        items, reached = [], 0
        for piece in track.pieces:
            media, frames = piece.media, piece.frames()
            if track.in_place and frames.start > reached:
                items.append(otio.schema.Gap(source_range=_range(range(frames.start - reached), media.rate)))
            first, reached = media.first_frame(media.rate, media.drops_frames), frames.stop
            whole = range(max(media.frame(media.header.duration or 0, media.rate), frames.stop))
            reference = otio.schema.ExternalReference(media.path.absolute().as_uri(), _range(whole, media.rate, first))
            span, details = _range(frames, media.rate, first), {"streamer": piece.details}
            silent = track.sound and media.header.sound is False
            clip = otio.schema.Clip(_one_line(piece.name), reference, span, details)
            items.append(otio.schema.Gap(source_range=_range(range(len(frames)), media.rate)) if silent else clip)
        timeline.tracks.append(otio.schema.Track(track.name, items, kind="Audio" if track.sound else "Video"))
        if timeline.global_start_time is None:  # editing programs take the timeline's rate from it
            timeline.global_start_time = otio.opentime.RationalTime(0, float(track.pieces[0].media.rate))
    for piece in markers:
        timeline.tracks.markers.append(otio.schema.Marker(piece.name, _range(piece.frames(), piece.media.rate)))
    return _sealed(otio.core.serialize_json_to_string(timeline) + "\n")


def to_edl(title: str, pieces: Sequence[Piece], markers: Sequence[Piece] = ()) -> str:
    """An edit for each piece, one after another. A marker goes with the pieces that hold its start."""
    otio, cmx = libraries()
    heading = f"TITLE: {_one_line(title)[:40]} (streamer {UNSEALED})\n"
    if not pieces:
        return _sealed(heading)
    lead = pieces[0].media
    rate = _timecode_rate(lead.rate)
    drops = lead.drops_frames and rate == lead.rate
    # The adapter takes 29.97 for drop-frame. Non-drop timecode is that of 30 frames a second.
    counted = Fraction(round(rate) * 1000, 1001) if drops else Fraction(round(rate))
    for path in {piece.media.path for piece in pieces if not _fits(piece.media, rate, drops)}:
        log.warning("%s: this EDL cannot count its frames as it does, so its edits are not exact; try otio", path)
    clips = []
    for piece in pieces:
        frames, first = piece.frames(rate), piece.media.first_frame(rate, drops)
        # Editing programs find the file by the clip's name.
        reference = otio.schema.ExternalReference(_one_line(str(piece.media.path.absolute())))
        notes = {"cmx_3600": {"reel": "AX", "comments": [f"COMMENT: {_one_line(piece.name)}"]}}
        clips.append(
            otio.schema.Clip(_one_line(piece.media.path.name), reference, _range(frames, counted, first), notes)
        )
        for marker in (one for one in markers if piece.start - 1 <= one.start <= piece.end):
            if marker.frames(rate).start in frames:
                clips[-1].markers.append(otio.schema.Marker(marker.name, _range(marker.frames(rate), counted, first)))
    sound_alone = all(piece.media.header.picture is False for piece in pieces)
    tracks = [otio.schema.Track("", clips, kind="Audio" if sound_alone else "Video")]
    tracks += [otio.schema.Track(kind="Video")] * sound_alone  # the adapter insists on one, and writes the first
    edits = cmx.write_to_string(otio.schema.Timeline("", tracks), float(counted))
    return _sealed(f"{heading}FCM: {'' if drops else 'NON-'}DROP FRAME\n\n{edits}")


def _timecode_rate(rate: Fraction) -> Fraction:
    """Its own, or for a rate that has no timecode, such as 15, one that is a multiple if there is any."""
    multiples = (rate * factor for factor in range(1, 61))
    exact = (one for one in multiples if round(one) in TIMECODE_RATES and abs(one / round(one) - 1) < 0.002)
    return next(exact, Fraction(60 if rate > 30 else 30))


def _fits(media: Media, rate: Fraction, drops: bool) -> bool:
    counts_alike = not media.timebase.timecode or media.drops_frames == drops
    return media.header.picture is False or (counts_alike and (rate / media.rate).denominator == 1)


def _range(frames: range, rate: Fraction, first: int = 0) -> Any:
    time = libraries()[0].opentime
    return time.TimeRange(*(time.RationalTime(count, float(rate)) for count in (first + frames.start, len(frames))))


def _one_line(text: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in text)


_SEAL = re.compile(r'(?<="streamer": ")[0-9a-f]{8}|(?<=\(streamer )[0-9a-f]{8}(?=\)\n)')


def _sealed(text: str) -> str:
    """With a digest of the rest. An editing program keeps titles and metadata, and what it saves is the user's work."""
    digest = hashlib.sha256(_SEAL.sub(UNSEALED, text, count=1).encode()).hexdigest()[:8]
    return _SEAL.sub(digest, text, count=1)


def _is_unedited(path: Path) -> bool:
    text = path.read_text("utf-8", "replace")
    return bool(_SEAL.search(text)) and _sealed(text) == text


OTIO = OutputKind("an unedited timeline", lambda path: begins(r'\{\s*"OTIO_SCHEMA"')(path) and _is_unedited(path))
EDL = OutputKind("an unedited EDL", lambda path: begins("TITLE: ")(path) and _is_unedited(path))
