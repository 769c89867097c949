"""Runs the server on a thread of its own."""

import asyncio
import contextlib
import logging
import os
import threading
from collections.abc import Iterator
from pathlib import Path

from aiohttp import web
from aiohttp.http import HttpProcessingError

from streamer.errors import StreamerError
from streamer.outputs.clips import Buffering
from streamer.outputs.terminal import FailureLogger
from streamer.runner import Runner
from streamer.web.live.footage import REPLAY_SECONDS
from streamer.web.live.guard import Guard
from streamer.web.live.labelling import Labeller
from streamer.web.live.labels_file import LABELS
from streamer.web.live.monitor import Monitor
from streamer.web.live.routes import Routes
from streamer.web.live.teaching_routes import TeachingRoutes
from streamer.web.live.trainer import Trainer

LARGEST_REQUEST = 16 << 10
# How long a client may take over the last records.
GRACE = 0.25

log = logging.getLogger(__name__)
# aiohttp logs a malformed request as an error, with a traceback that may quote a token.
log.addFilter(lambda record: not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError)))


def serve(runner: Runner, labels: Path, guard: Guard, host: str, port: int, stop: threading.Event) -> bool:
    """Annotate, and show the live page until `stop` is set. Returns whether all was read and written."""
    job, destinations = runner.job, runner.destinations
    files = job.recordings | {file.name: file.path for file in job.files}
    destinations.claim(labels, LABELS)
    streams = {name: buffer for name, buffer in destinations.buffers.items() if name not in files}
    for buffer in streams.values():
        buffer.keep = REPLAY_SECONDS
    monitor = Monitor(files, streams)
    buffering = [] if destinations.saves_live_clips else [Buffering(destinations.buffers)]  # clips fill them too
    labeller = Labeller(labels, monitor.states)
    with serving(monitor, labeller, guard, host, port, Trainer(labeller, job)) as address:
        log.info("serving on %s%s", address, " (a browser will ask for the token)" * guard.has_token)
        done = runner.run(stop, [FailureLogger(), monitor, *buffering])
        # The page outlasts the sources, if it has anything to show. Windows delivers no Ctrl-C during an endless wait.
        while monitor.has_results and not stop.wait(1):
            pass
    return done


@contextlib.contextmanager
def serving(
    monitor: Monitor, labeller: Labeller, guard: Guard, host: str, port: int, trainer: Trainer | None = None
) -> Iterator[str]:
    """Serve until the block ends, and give the page's address. Port 0 stands for any free one."""
    app = web.Application(client_max_size=LARGEST_REQUEST)
    guard.protect(app)
    app.add_routes(Routes(monitor).table())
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
        yield f"http://{f'[{host}]' if ':' in host else host}:{bound}/"
    finally:
        monitor.shut_down()
        asyncio.run_coroutine_threadsafe(finish(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
