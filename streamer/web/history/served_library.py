"""The library that the page shows: the user's, or a temporary one that is filled from the run's log and clips."""

import contextlib
import functools
import glob
import logging
import re
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from streamer.config.outputs import OutputSettings
from streamer.errors import StreamerError
from streamer.indexing.logs import add_log
from streamer.networks.network import Runtime
from streamer.outputs.library_clips import recover_own_clips
from streamer.outputs.log_files import is_log
from streamer.storage.library.search import Searcher
from streamer.storage.library.store import Store

log = logging.getLogger(__name__)

# What rotation adds to a log's name.
ROTATED = re.compile(r"-\d{4}-\d\d-\d\d(T\d{6})?(_\d{3,})?")


class ServedLibrary:
    def __init__(self, store: Store, runtime: Runtime, *, is_kept: bool) -> None:
        self.store, self.is_kept, self._runtime = store, is_kept, runtime
        self.is_reading = False
        self.problems: list[str] = []
        """Why logs could not be read."""

    @functools.cached_property
    def searcher(self) -> Searcher:
        return Searcher(self.store, self._runtime)

    def has_history(self) -> bool:
        try:
            return self.is_reading or bool(self.store.concepts())
        except StreamerError:
            return False

    def read_log(self, current: Path, clips: Path | None, skip_run: str | None, stop: threading.Event) -> None:
        try:
            # The run may rotate the log meanwhile, so the folder is listed until it holds nothing new.
            seen: set[Path] = set()
            while not stop.is_set() and (path := next((one for one in logs_of(current) if one not in seen), None)):
                seen.add(path)
                try:
                    add_log(self.store, path, clips, skip_run=skip_run, stop=stop)
                except StreamerError as error:
                    log.warning("the history is incomplete: %s", error)
                    self.problems.append(f"The history is incomplete: {error}")
        finally:
            self.is_reading = False


@contextlib.contextmanager
def open_library(outputs: OutputSettings, runtime: Runtime, run: str | None) -> Iterator[ServedLibrary]:
    """`run` is the one that is annotating meanwhile, if any. Its records are to come from a sink, not from the log."""
    if outputs.library:
        with Store(outputs.library, create=run is not None) as store:
            recover_own_clips(store)
            yield ServedLibrary(store, runtime, is_kept=True)
        return
    with tempfile.TemporaryDirectory(prefix="streamer-history-") as folder, Store(folder, create=True) as store:
        library, stop = ServedLibrary(store, runtime, is_kept=False), threading.Event()
        if not outputs.output:
            yield library
            return
        arguments = Path(outputs.output), outputs.clips and Path(outputs.clips), run, stop
        library.is_reading = True
        # Months of records take a while, and the cameras should not wait for them.
        reader = threading.Thread(target=library.read_log, args=arguments, name="streamer-history")
        reader.start()
        try:
            yield library
        finally:
            stop.set()
            reader.join()


def logs_of(path: Path) -> list[Path]:
    """A log and those that were rotated from it, the latest first."""
    path = path.resolve()
    alike = path.parent.glob(f"{glob.escape(path.stem)}-*{glob.escape(path.suffix)}")
    rotated = [one for one in alike if ROTATED.fullmatch(one.stem.removeprefix(path.stem))]
    return list(filter(is_log, (path, *sorted(rotated, reverse=True))))
