"""Annotates many files side by side, each in a worker process."""

import itertools
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait

from streamer import workers
from streamer.config.settings import Settings
from streamer.errors import ModelError, SourceError, UsageError
from streamer.events.records import Error, Kinds, Record
from streamer.media.threads import STOP_POLL_SECONDS
from streamer.model.loading import open_model
from streamer.pipeline.pipeline import Pipeline
from streamer.serialization import BUILT_IN_KINDS, Serializable
from streamer.sources.inputs import FileInput

# How many finished files, per worker, may wait behind a slow one so that the order is kept.
WAITING_PER_WORKER = 64


def annotate_files(
    files: Sequence[FileInput], pipeline: Pipeline, wanted: Kinds, stop: threading.Event, *, in_order: bool = True
) -> Generator[tuple[FileInput, list[Record]], None, None]:
    """Give each file with all its records. Files that are unfinished when `stop` is set are not given."""
    if not files:
        return
    settings = pipeline.settings
    with workers.executor(settings.cluster, min(settings.jobs or workers.cores(), len(files))) as pool:
        if settings.cluster is None:
            pipeline.fetch()  # so that networks are fetched once, and not in every worker
        task = settings.portable(), pipeline.run, wanted, _own_classes(pipeline)
        upcoming = iter(files)
        pending: dict[Future[list[Record]], FileInput] = {}
        while not stop.is_set():
            running = [future for future in pending if not future.done()]
            room = min(2 * pool.size - len(running), WAITING_PER_WORKER * pool.size - len(pending))
            for file in itertools.islice(upcoming, max(room, 0)):
                pending[future := pool.submit(_annotate, file, *task)] = file
                running.append(future)
            if not pending:
                return
            wait(running, STOP_POLL_SECONDS, FIRST_COMPLETED)
            for future in list(itertools.takewhile(Future.done, pending) if in_order else filter(Future.done, pending)):
                file = pending.pop(future)
                yield file, _outcome(future, file)


def _own_classes(pipeline: Pipeline) -> dict[str, type[Serializable]]:
    """The user's own views and encoders, without which a worker could not open the model files."""
    views = [view for choice in pipeline.settings.model for view in open_model(choice, pipeline.run)[0].views.values()]
    return {one.kind: type(one) for view in views for one in (view, view.encoder) if one.kind not in BUILT_IN_KINDS}


def _outcome(future: Future[list[Record]], file: FileInput) -> list[Record]:
    try:
        return future.result()
    except (ModelError, UsageError, workers.ClusterLost):  # these would befall every file
        raise
    except Exception as error:
        cause = str(error) if isinstance(error, SourceError) else f"{type(error).__name__}: {error}"
        return [Error(source=file.name, message=cause)]


_pipelines: dict[str, Pipeline] = {}


def _annotate(
    file: FileInput, settings: Settings, run: str, wanted: Kinds, own_classes: dict[str, type[Serializable]]
) -> list[Record]:
    if run not in _pipelines:
        Serializable.kinds.update(own_classes)
        _pipelines.clear()
        _pipelines[run] = Pipeline(settings, run)
    return list(_pipelines[run].records(file.source(settings), wanted))
