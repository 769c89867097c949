"""From the files and logs that the user names to their report."""

import logging
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from streamer.config.locations import is_cameras_file, is_stream
from streamer.config.outputs import OutputSettings
from streamer.config.settings import Settings
from streamer.errors import StreamerError, UsageError
from streamer.events.records import LOGGED, Scores, Thumbnail
from streamer.files import check_output, check_writable
from streamer.outputs.log_files import logs_at
from streamer.outputs.terminal import progress_bars
from streamer.runner import Runner
from streamer.web.recording import Recording
from streamer.web.report.logs import add_scores, read_recordings
from streamer.web.report.report import REPORT, write_report

log = logging.getLogger(__name__)

NO_STREAMS = "a report is made from files or logs; to watch a stream, use `streamer serve`"


def make_report(
    sources: Sequence[str],
    output: Path | None,
    settings: Mapping[str, Any],
    *,
    scores: Path | None = None,
    clips: Path | None = None,
    embed: bool = True,
    force: bool = False,
) -> bool:
    """`settings` are those that were given for annotating. Returns whether every source was fully read."""
    if any(is_stream(source) and not is_cameras_file(source) for source in sources):
        raise UsageError(NO_STREAMS)
    found = {source: logs_at(Path(source).expanduser()) for source in sources}
    logs = list(dict.fromkeys(path for paths in found.values() for path in paths))
    media = [source for source, paths in found.items() if not paths]
    if settings and not media:
        raise UsageError(f"--{min(settings).replace('_', '-')} cannot change a log; name the video in its place")
    if scores and not logs:
        raise UsageError("--scores gives curves to a log; a video's are worked out anyway")
    if clips and not logs:
        raise UsageError("--clips gives a player to a camera's log; to save a video's clips, use `streamer annotate`")
    output = output or Path(f"{Path(sources[0]).resolve().stem.strip('*?') or 'streamer'}.report.html")
    if output.suffix.lower() not in (".html", ".htm") or output.resolve() in (Path(s).resolve() for s in sources):
        raise UsageError(f"-o {output}: name a page that ends in .html, and is none of the sources")
    check_output(output, REPORT, force=force, inputs=[*logs, *([scores] if scores else [])])
    check_writable(output.parent)

    recordings = list(_read(logs, clips))
    if scores:
        add_scores(recordings, scores)
    if media:
        recordings += _annotate(media, Settings.select(settings))
    troubled = [recording for recording in recordings if recording.problem]
    for recording in troubled:
        log.warning("%s: %s", recording.name, recording.problem)
    if any(recording.header.run or recording.reached for recording in recordings):
        models = Settings.select(settings).model
        log.info("wrote %s; open it in a browser", write_report(recordings, output, embed=embed, models=models))
    return not troubled


def _read(logs: Sequence[Path], clips: Path | None) -> Iterator[Recording]:
    for path in logs:
        try:
            yield from read_recordings(path, clips)
        except StreamerError as error:
            unread = Recording(str(path))
            unread.error = str(error).removeprefix(str(path)).lstrip(":, ")
            yield unread


def _annotate(locations: Sequence[str], settings: Settings) -> list[Recording]:
    runner = Runner(locations, settings, OutputSettings())
    files = runner.job.recordings | {file.name: file.path for file in runner.job.files}
    if runner.job.cameras.keys() - files.keys():
        raise UsageError(NO_STREAMS)
    recordings = {name: Recording(name) for name in files}
    wanted = (*LOGGED, Scores, Thumbnail) if len(recordings) == 1 else (*LOGGED, Scores)
    for record in runner.records(threading.Event(), progress_bars(runner.job), wanted):
        recordings[record.source].add(record)
    for name, path in files.items():
        recordings[name].media = path if recordings[name].header.run else None
    return list(recordings.values())
