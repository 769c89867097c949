"""Runs the server on a thread of its own."""

import asyncio
import contextlib
import logging
import os
import threading
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from aiohttp import web
from aiohttp.http import HttpProcessingError

from streamer.config.outputs import OutputSettings
from streamer.errors import StreamerError, UsageError
from streamer.files import check_output
from streamer.networks.network import Runtime
from streamer.outputs.clips import Buffering
from streamer.outputs.library import LibrarySink
from streamer.outputs.sink import Sink
from streamer.outputs.terminal import FailureLogger
from streamer.runner import Runner
from streamer.web.history.playback import Playback
from streamer.web.history.routes import HistoryRoutes
from streamer.web.history.served_library import logs_of, open_library
from streamer.web.live.footage import REPLAY_SECONDS
from streamer.web.live.guard import Guard
from streamer.web.live.labelling import Labeller
from streamer.web.live.labels_file import LABELS
from streamer.web.live.monitor import Monitor
from streamer.web.live.routes import Routes
from streamer.web.live.teaching_routes import TeachingRoutes
from streamer.web.live.trainer import Trainer

LARGEST_REQUEST = 16 << 10
# The history that is kept without a library gains a thumbnail with every event.
TEMPORARY_CAP = 10**9
# How long a client may take over the last records.
GRACE = 0.25

log = logging.getLogger(__name__)
# aiohttp logs a malformed request as an error, with a traceback that may quote a token.
log.addFilter(lambda record: not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError)))


def serve(runner: Runner, labels: Path, guard: Guard, host: str, port: int, stop: threading.Event) -> bool:
    """Annotate, and show the page until `stop` is set. Returns whether all was read and written."""
    job, destinations = runner.job, runner.destinations
    files = job.recordings | {file.name: file.path for file in job.files}
    destinations.claim(labels, LABELS)
    streams = {name: buffer for name, buffer in destinations.buffers.items() if name not in files}
    for buffer in streams.values():
        buffer.keep = REPLAY_SECONDS
    monitor = Monitor(files, streams)
    sinks: list[Sink] = [FailureLogger(), monitor]
    sinks += [] if destinations.saves_live_clips else [Buffering(destinations.buffers)]  # clips fill them too
    # Only a live run adds to its log. Any other replaces it.
    outputs = destinations.settings if job.endless else replace(destinations.settings, output=None)
    with open_library(outputs, Runtime.of(job.pipeline.settings), job.pipeline.run) as library:
        sinks += [] if library.is_kept else [LibrarySink(library.store, destinations, embeds=False, cap=TEMPORARY_CAP)]
        history = HistoryRoutes(library, Playback(library.store, monitor.states))
        labeller = Labeller(labels, monitor.states, history.playback.for_labels)
        with serving(monitor, labeller, guard, host, port, Trainer(labeller, job), history):
            done = runner.run(stop, sinks)
            # The page outlasts the sources, if it has anything to show.
            if monitor.has_results or library.has_history():
                _wait_for(stop)
    return done


def browse(
    outputs: OutputSettings, runtime: Runtime, labels: Path, guard: Guard, host: str, port: int, stop: threading.Event
) -> None:
    """Show the history of a library or a log until `stop` is set, and annotate nothing."""
    if not (outputs.library or outputs.output):
        raise UsageError("name a source to annotate, or a --library or a log (-o) to show")
    if not (outputs.library or logs_of(Path(str(outputs.output)))):
        raise UsageError(f"{outputs.output}: no event log is there, and no source is named to make one")
    check_output(labels, LABELS, force=outputs.force)
    with open_library(outputs, runtime, None) as library:
        history = HistoryRoutes(library, Playback(library.store, []))
        with serving(
            Monitor({}, {}), Labeller(labels, [], history.playback.for_labels), guard, host, port, None, history
        ):
            _wait_for(stop)


def _wait_for(stop: threading.Event) -> None:
    while not stop.wait(1):  # Windows delivers no Ctrl-C during an endless wait
        pass


@contextlib.contextmanager
def serving(
    monitor: Monitor,
    labeller: Labeller,
    guard: Guard,
    host: str,
    port: int,
    trainer: Trainer | None = None,
    history: HistoryRoutes | None = None,
) -> Iterator[str]:
    """Serve until the block ends, and give the page's address. Port 0 stands for any free one."""
    app = web.Application(client_max_size=LARGEST_REQUEST)
    guard.protect(app)
    app.add_routes(Routes(monitor, history, trains=trainer is not None).table())
    app.add_routes(history.table() if history else [])
    TeachingRoutes(labeller, trainer).add_to(app)
    runner = web.AppRunner(app, access_log=None, logger=log, shutdown_timeout=GRACE)
    loop = monitor.loop

    async def start() -> int:
        await runner.setup()
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror or str(error)
            raise StreamerError(f"cannot listen on {host}, port {port}: {cause.lower()}; see --host, --port") from None
        return runner.addresses[0][1]

    async def finish() -> None:
        monitor.event_stream.close()
        await runner.cleanup()
        await loop.shutdown_default_executor()

    thread = threading.Thread(target=loop.run_forever, name="streamer-web", daemon=True)
    thread.start()
    try:
        bound = asyncio.run_coroutine_threadsafe(start(), loop).result()
        address = f"http://{f'[{host}]' if ':' in host else host}:{bound}/"
        log.info("serving on %s%s", address, " (a browser will ask for the token)" * guard.has_token)
        yield address
    finally:
        monitor.shut_down()
        asyncio.run_coroutine_threadsafe(finish(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
