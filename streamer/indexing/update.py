"""What `streamer index` and `Library.add` do."""

import functools
import logging
import os
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from streamer.config.locations import is_stream
from streamer.config.outputs import OutputSettings
from streamer.config.settings import Settings
from streamer.errors import ModelError, StreamerError, UsageError
from streamer.indexing.files import Changes, reconcile
from streamer.indexing.options import added_to
from streamer.outputs.log_files import LOG_SUFFIXES, is_log, logs_at
from streamer.paths import matches
from streamer.sources.inputs import find_files
from streamer.storage.library.clip_rows import is_own
from streamer.storage.library.file_rows import FileVersion, find_source
from streamer.storage.library.recipes import Recipes
from streamer.storage.library.store import Store

log = logging.getLogger(__name__)


@dataclass
class Outcome:
    """Numbers of files."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    moved: int = 0
    gone: int = 0
    logs: int = 0
    failed: int = 0


def update(
    store: Store,
    locations: Iterable[str | Path],
    settings: Settings,
    stop: threading.Event,
    *,
    clips: Path | None = None,
    embeds: bool = True,
    prune: bool = False,
    reset: bool = False,
) -> Outcome:
    """A file or log that fails is logged and counted, and the others go on."""
    locations = check_locations(locations)
    places = [Path(os.path.abspath(os.path.expanduser(location))) for location in locations]
    logs = [path for place in places for path in _logs(place)]
    files, failed = _find_media(
        [place for place in places if place.suffix.lower() not in LOG_SUFFIXES or place.is_dir()], store, settings, logs
    )

    @functools.cache
    def recipes(remembered: str | None) -> Recipes:
        chosen = added_to(remembered, settings) if remembered and not reset else settings
        return recipes(None) if remembered and chosen == settings else Recipes(chosen)

    changes = reconcile(store, files, places, recipes, prune=prune)
    outcome = Outcome(unchanged=changes.unchanged, moved=changes.moved, gone=changes.gone, failed=failed)
    if changes.new or changes.changed or (embeds and changes.without_embeddings):
        _read(store, changes, settings, stop, embeds, outcome)
    else:
        outcome.unchanged += len(changes.without_embeddings)
    for path in logs:
        from streamer.indexing.logs import add_log

        try:
            outcome.logs += add_log(store, path, clips, stop=stop)
        except StreamerError as error:
            log.error("%s", error)
            outcome.failed += 1
    return outcome


def check_locations(locations: Iterable[str | Path]) -> list[str | Path]:
    locations = list(locations)
    if not locations or not all(isinstance(one, str | os.PathLike) and str(one) for one in locations):
        raise UsageError("name the files, folders or event logs to add")
    if any(is_stream(str(location)) for location in locations):
        raise UsageError("index takes files and event logs; for cameras, give --library to annotate or serve")
    return locations


def _logs(place: Path) -> list[Path]:
    """A folder may hold other JSON. A file that is named as a log has to be one."""
    if place.is_dir():
        return list(filter(is_log, logs_at(place)))
    return [path for named in logs_at(place) for path in ([] if named.exists() else matches(str(named))) or [named]]


def _find_media(
    places: list[Path], store: Store, settings: Settings, logs: list[Path]
) -> tuple[list[FileVersion], int]:
    """And how many of the names lead to nothing."""
    recipes, files, failed = Recipes(settings), [], 0
    for found in find_files(places):
        if version := recipes.version_of(found.path):
            files += [] if is_own(store, found.path) else [version]
        elif not any(path.is_relative_to(found.path) for path in logs):
            log.error(
                "%s: %s", found.path, "no media or logs in it" if found.path.is_dir() else "no such file or folder"
            )
            failed += 1
    return files, failed


def _read(
    store: Store, changes: Changes, settings: Settings, stop: threading.Event, embeds: bool, outcome: Outcome
) -> None:
    # These are slow to import, and most runs find nothing to read.
    from streamer.networks.network import Runtime
    from streamer.outputs.library import can_embed
    from streamer.outputs.terminal import FailureLogger, progress_bars
    from streamer.runner import Runner

    embeds = embeds and can_embed(Runtime.of(settings))
    again = changes.changed + changes.without_embeddings * embeds
    outcome.unchanged += 0 if embeds else len(changes.without_embeddings)
    if not (due := changes.new + again):
        return
    if again:
        log.info("reading %d file(s) again, since they, their subtitles or the settings have changed", len(again))
    outputs = OutputSettings(library=str(store.folder), no_embeddings=not embeds)
    for chosen in {id(one): one for one in (changes.settings[file.path] for file in due)}.values():
        paths = [file.path for file in due if changes.settings[file.path] is chosen]
        try:
            if not stop.is_set():
                runner = Runner(paths, chosen, outputs)
                runner.job.in_order = False
                runner.run(stop, [FailureLogger(), *progress_bars(runner.job)])
        except (ModelError, UsageError) as error:
            if chosen is settings:
                raise
            log.error("%s; %d file(s) stay as they are, and --reset drops their earlier options", error, len(paths))
    with store.reading() as sql:
        rows = {file: find_source(sql, str(file.path), file.path) for file in due}
    done = {
        file for file, row in rows.items() if row and row["recipe"] == file.recipe and row["modified"] >= file.modified
    }
    outcome.added, outcome.updated = len(done.intersection(changes.new)), len(done.intersection(again))
    outcome.failed += 0 if stop.is_set() else len(due) - len(done)
