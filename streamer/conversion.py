"""Writes the records of earlier runs to the sinks that a run has, without annotating again."""

import contextlib
import functools
import itertools
import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from streamer.config.conversion import KINDS, ConversionSettings
from streamer.config.schema import checked_keywords, documented
from streamer.errors import StreamerError, UsageError
from streamer.files import check_output, check_writable, is_device, open_text, replacing
from streamer.outputs.documents import TextPipe, check_text_output
from streamer.outputs.edits import ClipReel
from streamer.outputs.formats import FORMATS, format_of
from streamer.outputs.replay import Replay
from streamer.outputs.sink import Sink
from streamer.outputs.terminal import FailureLogger


@checked_keywords
@documented(ConversionSettings)
def convert(
    logs: str | Path | Iterable[str | Path],
    output: str | Path | None = None,
    *,
    format: str | None = None,
    only: str | Iterable[str] = (),
    source: str | Path | None = None,
    run: str | None = None,
    overlay: str | Path | None = None,
    font: str | Path | None = None,
    clips: str | Path | None = None,
    force: bool = False,
) -> None:
    """Write what an event log holds as any export. `logs` is a log, a folder of them, or a list of such."""
    settings = ConversionSettings.select(locals())
    named = [logs] if isinstance(logs, str | os.PathLike) else list(logs) if isinstance(logs, Iterable) else [logs]
    if not named or not all(isinstance(one, str | os.PathLike) for one in named):
        raise UsageError("a log is a path, or a list of paths")
    run_conversion(list(map(Path, named)), settings, threading.Event())


def run_conversion(logs: Sequence[Path], settings: ConversionSettings, stop: threading.Event) -> None:
    """Raises StreamerError. No file is replaced unless all of the logs could be read."""
    if not (settings.output or settings.overlay or settings.clips):
        raise UsageError("name an output, an overlay or a folder of clips")
    replay = Replay(logs, source=settings.source, run=settings.run)
    unwanted = tuple(itertools.chain(*(kinds for name, kinds in KINDS.items() if name not in (settings.only or KINDS))))
    with contextlib.ExitStack() as stack:
        sinks: list[Sink] = [FailureLogger(), *map(stack.enter_context, _media_sinks(replay, settings, stop))]
        if settings.output:
            sinks.append(_text_sink(replay, settings, stack))
        for record in replay.records():
            if stop.is_set():
                raise StreamerError("stopped before the end of the log")
            for sink in sinks if not isinstance(record, unwanted) else ():
                if type(record) in sink.takes:
                    sink.write(record)
        for sink in sinks:
            sink.commit()


def _text_sink(replay: Replay, settings: ConversionSettings, stack: contextlib.ExitStack) -> Sink:
    path = None if settings.output == "-" else Path(str(settings.output))
    if path and (path.is_dir() or str(settings.output).endswith(("/", os.sep))):
        raise UsageError(f"{path}: is a folder, where a file is needed")
    if not (name := settings.format or (path and format_of(path))):
        raise UsageError("give a --format, or an -o whose ending names one")
    form, what = FORMATS[name], f"--format {name}"
    reel = form.timeline and replay.of_cameras
    if form.one_source and not reel:
        replay.require_one(what)
    if name == "mot" and not replay.tracks_objects:
        raise UsageError("--format mot lists tracks, so it needs the log of a run with --objects")
    recordings = replay.files(what, timebase_suffices=form.timeline) if form.files_only and not reel else {}
    writer = form.writer(recordings, objects=replay.tracks_objects)
    if reel:
        writer = functools.partial(ClipReel, log=replay.logs[0], form=name)
    if path is None or is_device(path):
        return stack.enter_context(TextPipe(path, writer))
    check_text_output(path, form.kind, force=settings.force, inputs=[*replay.logs, *recordings.values()])
    return stack.enter_context(writer(stack.enter_context(open_text(stack.enter_context(replacing(path))))))


def _media_sinks(replay: Replay, settings: ConversionSettings, stop: threading.Event) -> Iterator[Sink]:
    if settings.overlay:
        from streamer.outputs.overlay import OVERLAY, Overlay

        replay.require_one("an overlay")
        (source,), path = replay.files("--overlay").values(), Path(settings.overlay)
        check_output(path, OVERLAY, force=settings.force, inputs=[source, *replay.logs])
        yield Overlay(source, path, Path(settings.font) if settings.font else None, stop)
    if settings.clips:
        from streamer.outputs.clip_folder import ClipFolder
        from streamer.outputs.clips import FileClips

        files = replay.files("--clips")
        check_writable(folder := Path(settings.clips))
        yield FileClips(ClipFolder(folder, None), files, stop, force=settings.force)
