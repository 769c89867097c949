"""Annotates many files side by side, each in a worker process."""

import itertools
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait

from streamer import pipeline, workers
from streamer.errors import ModelError, SourceError, UsageError
from streamer.events.records import Record, error_record
from streamer.media.source import STOP_POLL_SECONDS
from streamer.parts import Part
from streamer.plan import Plan
from streamer.settings import Settings
from streamer.sources import FileInput

# How many finished files, per worker, may wait behind a slow one so that the order is kept.
WAITING_PER_WORKER = 64


def annotate_files(
    files: Sequence[FileInput], plan: Plan, *, cluster: str | None, stop: threading.Event, in_order: bool = True
) -> Generator[tuple[FileInput, list[Record]], None, None]:
    """Give each file with all its records. Files that are unfinished when `stop` is set are not given."""
    if not files:
        return
    if cluster is None:
        plan.fetch_networks()  # once, rather than in every worker
    with workers.executor(cluster, min(plan.settings.jobs or workers.cores(), len(files))) as pool:
        settings = plan.portable_settings()
        own_classes = plan.own_classes()
        upcoming = iter(files)
        pending: dict[Future[list[Record]], FileInput] = {}
        while not stop.is_set():
            running = [future for future in pending if not future.done()]
            room = min(2 * pool.size - len(running), WAITING_PER_WORKER * pool.size - len(pending))
            for file in itertools.islice(upcoming, max(room, 0)):
                pending[future := pool.submit(_annotate, file, settings, plan.run, own_classes)] = file
                running.append(future)
            if not pending:
                return
            wait(running, STOP_POLL_SECONDS, FIRST_COMPLETED)
            for future in list(itertools.takewhile(Future.done, pending) if in_order else filter(Future.done, pending)):
                file = pending.pop(future)
                yield file, _outcome(future, file)


def _outcome(future: Future[list[Record]], file: FileInput) -> list[Record]:
    try:
        return future.result()
    except (ModelError, UsageError, workers.ClusterLost):  # these would befall every file
        raise
    except Exception as error:
        cause = str(error) if isinstance(error, SourceError) else f"{type(error).__name__}: {error}"
        return [error_record(file.name, cause)]


_plans: dict[str, Plan] = {}


def _annotate(file: FileInput, settings: Settings, run: str, own_classes: dict[str, type[Part]]) -> list[Record]:
    if run not in _plans:
        Part.kinds.update(own_classes)
        _plans.clear()
        _plans[run] = Plan(settings, run=run)
    return list(pipeline.run(file.source(settings), _plans[run]))
