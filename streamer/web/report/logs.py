"""Reads recordings back from event logs and from a file of scores."""

import csv
import itertools
import json
import logging
import math
from collections.abc import Sequence
from pathlib import Path

import msgspec

from streamer.errors import StreamerError, UsageError
from streamer.events.records import Header, Scores
from streamer.names import sensed
from streamer.outputs.archive import SCORES_SUFFIX
from streamer.outputs.log import read_log
from streamer.outputs.log_media import LogClips, find_media
from streamer.outputs.tables import text_cell
from streamer.web.recording import Recording

log = logging.getLogger(__name__)


def read_recordings(path: Path, clips: Path | None = None) -> list[Recording]:
    """A recording for each run of each source in a log, with the scores that lie beside it. Raises StreamerError.

    A camera's clips are looked for in `clips`, and where the log says.
    """
    recordings: list[Recording] = []
    current: dict[str, Recording] = {}
    found = LogClips(path, clips)
    try:
        for record in read_log(path):
            name = record.source
            if name not in current or (isinstance(record, Header) and record.run != current[name].header.run):
                recordings.append(Recording(name))
                current[name] = recordings[-1]
            current[name].add(record)
            found.add(record)
            if isinstance(record, Header):  # a log's boxes are on its paths, as a file's are
                current[name].visits.add(msgspec.structs.replace(record, live=False))
        by_run = {(recording.name, recording.header.run): recording for recording in recordings}
        for clip in sorted(found.clips(), key=lambda clip: clip.start):
            by_run[clip.source, clip.run].clips.append(clip)
        for recording in recordings:
            json.dumps(recording.for_page(), allow_nan=False)  # so that damage is blamed on its own log
            if not recording.header.live:
                recording.media = _find_media(recording, path)
            if recording.summary is None and recording.error is None:
                recording.error = "the log ends before the source does"
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError, UsageError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise StreamerError(f"{path}: a record is damaged: {cause}") from None
    if not recordings:
        raise StreamerError(f"{path}: holds no records")
    if (scores := path.with_suffix(SCORES_SUFFIX)).is_file():
        add_scores(recordings, scores)
    return recordings


def add_scores(recordings: Sequence[Recording], path: Path) -> None:
    """Give the recordings their curves from what `annotate --scores` wrote."""
    by_cell = {text_cell(recording.name): recording for recording in recordings}
    matched = False
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as lines:
        top = lines.readline()  # a spreadsheet may have changed the separator, and the decimal mark with it
        rows = csv.reader(itertools.chain([top], lines), delimiter=max(",;\t", key=top.count), skipinitialspace=True)
        try:
            header = [sensed(cell) for cell in next(rows, [])]
            if header[:3] != ["source", "start", "end"]:
                raise ValueError("it does not begin with source,start,end")
            for source, *cells in filter(None, rows):
                if source in by_cell:
                    filled = ((name, cell) for name, cell in zip(header[1:], cells, strict=True) if cell)
                    scores = {name: float(cell.replace(",", ".")) for name, cell in filled}
                    start, end = scores.pop("start", math.nan), scores.pop("end", math.nan)
                    if not all(0 <= score <= 1 for score in scores.values()):
                        raise ValueError("a score is from 0 to 1")
                    by_cell[source].add(msgspec.convert({"start": start, "end": end, "scores": scores}, Scores))
                    matched = True
        except (ValueError, csv.Error) as error:
            raise StreamerError(
                f"{path}, line {rows.line_num}: not as `annotate --scores` writes it: {error}"
            ) from None
    if not matched and any(recording.reached for recording in recordings):
        log.warning("%s: holds no scores of the sources in the log", path)


def _find_media(recording: Recording, log_path: Path) -> Path | None:
    if not (path := find_media(recording.header, log_path)):
        log.warning("%s: not found from here or beside its log, so it has no player or pictures", recording.name)
    return path
