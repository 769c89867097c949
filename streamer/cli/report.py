"""streamer report"""

from __future__ import annotations

import contextlib
import logging
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from streamer.cli.delivery import force_option
from streamer.cli.options import settings_options, take_settings
from streamer.errors import StreamerError, UsageError
from streamer.files import check_output
from streamer.outputs.delivery import check_writable

if TYPE_CHECKING:
    from streamer.outputs.report.recording import Recording
    from streamer.pipeline import Observer
    from streamer.settings import Settings

log = logging.getLogger(__name__)


@click.command("report")
@click.argument("sources", nargs=-1, required=True, metavar="FILE|LOG|FOLDER...")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="[default: NAME.report.html]")
@click.option("--scores", type=click.Path(dir_okay=False, path_type=Path), help="Curves for logs, from annotate.")
@click.option("--link", is_flag=True, help="Link to a small video too, and hold no copy of it.")
@force_option
@settings_options
def command(
    sources: tuple[str, ...], output: Path | None, scores: Path | None, link: bool, force: bool, **options: Any
) -> None:
    """Make a page that shows the events of files or of their logs, and lets you correct them."""
    from streamer.live.locations import is_stream
    from streamer.outputs.report.logs import add_scores, logs_at
    from streamer.outputs.report.report import REPORT, write_report

    if any(map(is_stream, sources)):
        raise UsageError("a report is made from files or logs; to watch a stream, use `streamer serve`")
    found = {source: logs_at(Path(source).expanduser()) for source in sources}
    logs = list(dict.fromkeys(path for paths in found.values() for path in paths))
    media = [source for source, paths in found.items() if not paths]
    given = click.get_current_context().get_parameter_source
    if not media and (unused := [name for name in options if given(name) == click.core.ParameterSource.COMMANDLINE]):
        raise UsageError(f"--{unused[0].replace('_', '-')} cannot change a log; name the video in its place")
    if scores and not logs:
        raise UsageError("--scores gives curves to a log; a video's are worked out anyway")
    output = output or Path(f"{Path(sources[0]).resolve().stem.strip('*?') or 'streamer'}.report.html")
    if output.suffix.lower() not in (".html", ".htm") or output.resolve() in (Path(s).resolve() for s in sources):
        raise UsageError(f"-o {output}: name a page that ends in .html, and is none of the sources")
    check_output(output, REPORT, force=force, inputs=[*logs, *([scores] if scores else [])])
    check_writable(output.parent)

    recordings = list(_read(logs))
    if scores:
        add_scores(recordings, scores)
    if media:
        recordings += _annotate(media, take_settings(options, scores=True))
    troubled = [recording for recording in recordings if recording.problem]
    for recording in troubled:
        log.warning("%s: %s", recording.name, recording.problem)
    if any(recording.header or recording.reached for recording in recordings):
        write_report(recordings, output, embed=not link)
        log.info("wrote %s; open it in a browser", output)
    sys.exit(bool(troubled))


def _read(logs: Sequence[Path]) -> Iterator[Recording]:
    from streamer.outputs.report.logs import read_recordings
    from streamer.outputs.report.recording import Recording

    for path in logs:
        try:
            yield from read_recordings(path)
        except StreamerError as error:
            unread = Recording(str(path))
            unread.error = str(error).removeprefix(str(path)).lstrip(":, ")
            yield unread


def _annotate(locations: Sequence[str], settings: Settings) -> list[Recording]:
    from streamer.cli.progress import Progress
    from streamer.outputs.report.pictures import keep_stills
    from streamer.outputs.report.recording import Recording
    from streamer.run import Run

    run = Run(locations, settings)
    recordings = [Recording(file.name) for file in run.files]
    by_name = {recording.name: recording for recording in recordings}
    observers: list[Observer] = [partial(keep_stills, recordings[0].stills)] if len(recordings) == 1 else []
    with Progress(len(recordings)) if sys.stderr.isatty() else contextlib.nullcontext() as progress:
        if progress and not run.side_by_side:
            observers.append(progress.observe)
        for record in run.records(observers=observers):
            by_name[record["source"]].write(record)
            if progress:
                progress.write(record)
    for file, recording in zip(run.files, recordings, strict=True):
        recording.media = file.path if recording.header else None
    return recordings
