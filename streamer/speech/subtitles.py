"""SubRip and WebVTT files, as programs and people write them."""

import contextlib
import dataclasses
import glob
import html
import re
from collections.abc import Generator, Iterable, Sequence
from itertools import pairwise
from pathlib import Path

from streamer.errors import SourceError
from streamer.media.second import Phrase, Second
from streamer.sources.base import Item

MAX_BYTES = 16 << 20
OWN_WEBVTT_HEADER = "WEBVTT - made by streamer"
# SubRip has no header or comments, so the way that the first cue is numbered marks an export.
OWN_SUBRIP_NUMBER = "00000001"
_TIME = r"(?:(\d{1,4}):)?(\d{1,4}):(\d\d?)(?:[.,:](\d{1,9}))?"
TIMING = re.compile(rf"{_TIME}\s*[-\N{{EN DASH}}\N{{EM DASH}}]+\s*>\s*{_TIME}(?:\s.*)?")
MEANT_AS_TIMING = re.compile(r"-?\d[^>]{0,30}-->|.{0,30}-->\s*\d+:|\d+:\d+:\d+[.,]\d")
MARKUP = re.compile(r"</?[A-Za-z0-9][^<>]{0,200}>|\{\\[^{}]{0,200}\}")
ASIDE = re.compile(r"(NOTE|STYLE|REGION)(\s|$)")
SIDECAR_ENDING = re.compile(r"(\.[a-z]{2,3}([-_][a-z]{2,4})?)?\.(srt|vtt)", re.IGNORECASE)


def read_subtitles(path: str | Path) -> list[Phrase]:
    """The cues as plain text, in order of their start. Raises SourceError."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ValueError(f"larger than the limit of {MAX_BYTES >> 20} MiB for subtitles")
        return _parse([line.strip("\ufeff").strip() for line in content.decode("utf-8-sig").splitlines()])
    except OSError as error:
        raise SourceError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SourceError(f"{path}: the subtitles are not UTF-8 text; save them as UTF-8") from None
    except ValueError as error:
        raise SourceError(f"{path}: {error}") from None


def subtitles_beside(media: str | Path) -> Path | None:
    """For film.mp4: film.srt or film.vtt, or else one that names a language, such as film.en.srt."""
    stem = Path(media).stem
    siblings = Path(media).parent.glob(f"{glob.escape(stem)}.*")
    found = [path for path in siblings if SIDECAR_ENDING.fullmatch(path.name, len(stem)) and not _is_export(path)]
    return min(found, key=lambda path: (len(path.suffixes), path.name), default=None)


def with_subtitles(items: Iterable[Item], cues: Sequence[Phrase]) -> Generator[Item, None, None]:
    """Give each second the sorted `cues` that overlap it, in place of any that the video holds."""
    showing: list[Phrase] = []
    begun = 0
    for item in items:
        if isinstance(item, Second):
            while begun < len(cues) and cues[begun].start < item.end:
                showing.append(cues[begun])
                begun += 1
            showing = [cue for cue in showing if cue.end > item.start]
            item = dataclasses.replace(item, phrases=tuple(showing))
        yield item


def _is_export(path: Path) -> bool:
    """Events must not come back as words that were said. This run's own export may still be empty."""
    with contextlib.suppress(OSError), path.open("rb") as file:
        head = file.read(len(OWN_WEBVTT_HEADER))
        return OWN_WEBVTT_HEADER.encode().startswith(head) or head.startswith(f"{OWN_SUBRIP_NUMBER}\n".encode())
    return False


def _parse(lines: list[str]) -> list[Phrase]:
    timings = [number for number, line in enumerate(lines) if TIMING.fullmatch(line) or MEANT_AS_TIMING.match(line)]
    is_webvtt = any(line.upper().startswith("WEBVTT") for line in lines[: timings[0] if timings else 9])
    if not timings and not is_webvtt:
        raise ValueError("not SubRip or WebVTT subtitles: no line reads like 00:00:01,000 --> 00:00:02,500")
    cues = []
    for number, following in pairwise([*timings, len(lines)]):
        if not (timing := TIMING.fullmatch(lines[number])):
            raise ValueError(f"line {number + 1}: {lines[number][:60]!r} is not like 00:00:01,000 --> 00:00:02,500")
        start, end = _seconds(*timing.groups()[:4]), _seconds(*timing.groups()[4:])
        if end < start:
            raise ValueError(f"line {number + 1}: the subtitle ends before it starts")
        body = lines[number + 1 : following]
        body = _without_identifier(body, is_webvtt) if following < len(lines) else body
        if text := _plain_text(body, is_webvtt):
            cues.append(Phrase(text, start, max(end, start + 0.001)))
    return sorted(cues, key=lambda cue: cue.start)


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return int(hours or 0) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction or 0}")


def _without_identifier(body: list[str], is_webvtt: bool) -> list[str]:
    """The lines between two timings, less the number or name of the second."""
    filled = [index for index, line in enumerate(body) if line]
    if not filled:
        return []
    last = filled[-1]
    adjoins = last == len(body) - 1
    numbered = body[last].rstrip(".").isdigit() and (adjoins or len(filled) > 1)
    named = is_webvtt and adjoins and last > 0 and not body[last - 1]
    return body[:last] if numbered or named else body


def _plain_text(body: list[str], is_webvtt: bool) -> str:
    first, *others = "\n".join(body).split("\n\n")
    paragraphs = [first, *(text for text in others if not (is_webvtt and ASIDE.match(text.lstrip())))]
    return " ".join(html.unescape(MARKUP.sub("", " ".join(paragraphs).replace("\\N", " "))).split())
