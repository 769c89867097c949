"""The first level of the Python API: one function from a source to its records."""

import atexit
import contextlib
import os
import threading
import weakref
from collections.abc import Generator, Iterable, Mapping
from pathlib import Path
from typing import Any

from streamer.config.outputs import OutputSettings
from streamer.config.phrases import GivenPhrases
from streamer.config.regions import NamedShapes
from streamer.config.schema import checked_keywords, documented
from streamer.config.settings import Settings
from streamer.errors import SourceError, StreamerError, UsageError
from streamer.events.records import LOGGED, Error, Kinds, Scores, to_dict
from streamer.model.file import ModelChoice
from streamer.runner import Runner

Records = Generator[dict[str, Any], None, None]
_unfinished: weakref.WeakSet[Records] = weakref.WeakSet()


@checked_keywords
@documented(Settings, OutputSettings)
def annotate(
    source: str | Path | Iterable[str | Path],
    *,
    model: ModelChoice | Iterable[ModelChoice] = (),
    find: GivenPhrases = (),
    concepts: str | Iterable[str] = (),
    threshold: float | Mapping[str, float] | None = None,
    pad: float = 3.0,
    gap: float = 3.0,
    moving: str | Iterable[str] = (),
    detector: str | Path | None = None,
    sounds: str | Iterable[str] = (),
    keywords: str | Iterable[str] = (),
    objects: str | Iterable[str] = (),
    zone: NamedShapes = (),
    line: NamedShapes = (),
    linger: float | None = None,
    ignore: str | Iterable[Any] = (),
    shots: bool = False,
    speech: str | Path | None = None,
    subtitles: str | Path | None = None,
    duration: float | None = None,
    fast: bool = False,
    every_frame: bool = False,
    offline: bool = False,
    hwaccel: str | None = None,
    provider: str | None = None,
    transport: str | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    output: str | Path | None = None,
    format: str | None = None,
    scores: bool | str | Path = False,
    rotate: str | None = None,
    overlay: str | Path | None = None,
    font: str | Path | None = None,
    clips: str | Path | None = None,
    clips_cap: str | None = None,
    library: str | Path | None = None,
    library_days: float | None = None,
    library_cap: str | None = None,
    no_embeddings: bool = False,
    mqtt: str | None = None,
    webhook: str | None = None,
    mqtt_snapshots: bool = False,
    webhook_snapshots: bool = False,
    force: bool = False,
) -> Records:
    """Yield the records of the event log, as dicts, while `source` is read and the outputs are written.

    `source` is anything that `streamer annotate` takes, or a list of such. A single source that fails raises
    SourceError; one of several gives an `error` record, and the others go on. With `scores=True`, there is also a
    `scores` record for every second. Closing the generator stops the reading, as Ctrl-C does.
    """
    given = locals() | {"scores": scores if isinstance(scores, str | os.PathLike) else None}
    several = isinstance(source, Iterable) and not isinstance(source, str | bytes)
    locations: list[Any] = list(source) if several else [source]  # type: ignore[arg-type]
    if not all(isinstance(location, str | os.PathLike) for location in locations):
        raise UsageError("a source is a path, an address or a list of those; push frames to an Annotator")
    runner = Runner(locations, Settings.select(given), OutputSettings.select(given))
    alone = not several and len(runner.job.files) + len(runner.job.cameras) == 1
    _unfinished.add(records := _as_dicts(runner, LOGGED + (Scores,) * bool(scores and not given["scores"]), alone))
    return records


def _as_dicts(runner: Runner, wanted: Kinds, alone: bool) -> Records:
    with contextlib.closing(runner.records(threading.Event(), wanted=wanted)) as records:
        for record in records:
            if alone and isinstance(record, Error):
                raise SourceError(f"{record.source}: {record.message}")
            yield to_dict(record)
    if not runner.all_written:
        raise StreamerError("not every output could be written; the `streamer` logger has said why")


@atexit.register
def _close_unfinished() -> None:
    """While the sinks' threads can still finish their files."""
    for records in list(_unfinished):
        with contextlib.suppress(ValueError):  # another thread is running it
            records.close()
