"""Runs tasks in processes of their own, here or on a Dask cluster, so that a crash costs only the task that caused it.

A pool from the standard library would not do: one crash breaks all its tasks, it imports the user's script again, and
it cannot be started inside a Dask worker. Nor can loky's under a nanny, and its processes outlive a killed parent.
"""

import contextlib
import logging
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from logging.handlers import QueueHandler
from typing import Any

import cloudpickle

from streamer.errors import SourceError, StreamerError, import_extra

CONNECT_SECONDS, CLOSE_SECONDS = 10, 1
LOST = "lost the connection to the Dask scheduler; once it is back, run this again"


class ClusterLost(StreamerError):
    """Nothing is wrong with the task, and nothing more can be run."""


def cores() -> int:
    """How many this process may use, within its affinity and its container's quota."""
    from loky import cpu_count

    return cpu_count()


@contextlib.contextmanager
def executor(cluster: str | None = None, workers: int | None = None) -> Iterator["IsolatedExecutor"]:
    """An executor on `workers` local processes, or on the Dask scheduler at `cluster`. Leaving it cancels all tasks."""
    if cluster is None:
        children: list[_Child] = []
        count = workers or cores()
        with ThreadPoolExecutor(count, "streamer-worker", initializer=lambda: children.append(_own_child())) as threads:
            try:
                yield IsolatedExecutor(lambda task: threads.submit(lambda: _unpack(_isolated(task))), count)
            finally:
                threads.shutdown(wait=False, cancel_futures=True)
                for child in children:
                    child.dismiss()
        return
    distributed = import_extra("distributed", "cluster")
    # It would log a lost scheduler as several tracebacks.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(cluster, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise StreamerError(f"no Dask scheduler answers at {cluster}: {error}") from None
    try:
        if not (threads_there := sum(client.nthreads().values())):
            logging.getLogger(__name__).info("waiting for workers to join %s", cluster)
        yield IsolatedExecutor(_OnCluster(client).submit, max(threads_there, 8))
    finally:
        with contextlib.suppress(OSError):
            client.close(CLOSE_SECONDS)


class _OnCluster:
    """Dask's own executor leaves its futures waiting for ever once the scheduler has gone."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._held: set[Any] = set()

    def submit(self, task: bytes) -> Future[Any]:
        if self._client.status != "running":
            raise ClusterLost(LOST)
        future: Future[Any] = Future()

        def settle(remote: Any) -> None:
            self._held.discard(remote)
            if future.set_running_or_notify_cancel():
                answer = None
                try:
                    future.set_result(_unpack(answer := remote.result()))
                except Exception as error:
                    future.set_exception(error if answer or remote.status == "error" else ClusterLost(LOST))

        self._held.add(remote := self._client.submit(_isolated, task, pure=False))
        remote.add_done_callback(settle)
        return future


class IsolatedExecutor(Executor):
    """A task whose process dies raises SourceError. Each process lives on, so that it loads a model once.

    The warnings that a task logs reach this process's `streamer` logger when the task ends.
    """

    def __init__(self, submit: Callable[[bytes], Future[Any]], size: int) -> None:
        self.size = size
        """About how many tasks run at once."""
        self._submit = submit

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        return self._submit(cloudpickle.dumps((function, arguments, keywords)))


class _Child:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._dismissed = False

    def call(self, task: bytes) -> bytes:
        process = self._running()
        assert process.stdin and process.stdout
        try:
            pickle.dump(task, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            with contextlib.suppress(OSError), process:
                process.kill()
            raise SourceError(f"the process that was reading it crashed (status {process.returncode})") from None

    def dismiss(self) -> None:
        with self._lock:
            self._dismissed = True
            if self._process is not None:
                self._process.kill()
                self._process.wait()

    def _running(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._dismissed:
                raise StreamerError("the workers were stopped")
            if self._process is None or self._process.poll() is not None:
                paths = os.pathsep.join(sys.path)
                environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "PYTHONPATH": paths}
                command = [sys.executable, "-P", "-c", "from streamer.workers import serve; serve()"]
                self._process = subprocess.Popen(
                    command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, start_new_session=True
                )
            return self._process


_threads = threading.local()


def _own_child() -> _Child:
    if not hasattr(_threads, "child"):
        _threads.child = _Child()
    return _threads.child


def _isolated(task: bytes) -> bytes:
    return _own_child().call(task)


def _unpack(answer: bytes) -> Any:
    failed, outcome, records = pickle.loads(answer)
    for record in records:
        if (logger := logging.getLogger(record.name)).isEnabledFor(record.levelno):
            logger.handle(record)
    if failed:
        raise outcome
    return outcome


def serve() -> None:
    """A child's life: it answers tasks until its parent goes away."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    records: queue.SimpleQueue[logging.LogRecord] = queue.SimpleQueue()
    logging.getLogger("streamer").addHandler(QueueHandler(records))
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must stay out of the answers
    with contextlib.suppress(EOFError, BrokenPipeError), answers:
        while True:
            task = pickle.load(sys.stdin.buffer)
            try:
                function, arguments, keywords = pickle.loads(task)
                answer = False, function(*arguments, **keywords)
            except Exception as error:
                error.add_note("".join(traceback.format_tb(error.__traceback__)))
                answer = True, error
            logged = [records.get() for _ in range(records.qsize())]
            pickle.dump(cloudpickle.dumps((*answer, logged)), answers)
            answers.flush()
