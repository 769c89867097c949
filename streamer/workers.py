"""Runs tasks in processes of their own, here or on a Dask cluster, so that a crash costs only the task that caused it.

A pool from the standard library would not do: one crash breaks all its tasks, it imports the user's script again, and
it cannot be started inside a Dask worker.
"""

import contextlib
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

import cloudpickle

from streamer.errors import SourceError, StreamerError, import_extra

CONNECT_SECONDS = 10


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextlib.contextmanager
def executor(cluster: str | None = None, workers: int | None = None) -> Iterator["Isolating"]:
    """An executor on `workers` local processes, or on the Dask scheduler at `cluster`. Leaving it cancels all tasks."""
    if cluster is None:
        children: list[_Child] = []
        count = workers or cores()
        with ThreadPoolExecutor(count, "streamer-worker", initializer=lambda: children.append(_own_child())) as threads:
            try:
                yield Isolating(threads, count)
            finally:
                threads.shutdown(wait=False, cancel_futures=True)
                for child in children:
                    child.dismiss()
        return
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(cluster, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise StreamerError(f"no Dask scheduler answers at {cluster}: {error}") from None
    with client:
        if not (threads_there := sum(client.nthreads().values())):
            logging.getLogger(__name__).info("waiting for workers to join %s", cluster)
        yield Isolating(client.get_executor(pure=False), max(threads_there, 8))


class Isolating(Executor):
    """A task whose process dies raises SourceError. Each process lives on, so that it loads a model once."""

    def __init__(self, inner: Executor, size: int) -> None:
        self.size = size
        """About how many tasks run at once."""
        self._inner = inner

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        return self._inner.submit(_isolated, cloudpickle.dumps((function, arguments, keywords)))


class _Child:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._dismissed = False

    def call(self, task: bytes) -> Any:
        process = self._running()
        assert process.stdin and process.stdout
        try:
            pickle.dump(task, process.stdin)
            process.stdin.flush()
            failed, outcome = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            with contextlib.suppress(OSError), process:
                process.kill()
            raise SourceError(f"the process that was reading it crashed (status {process.returncode})") from None
        if failed:
            raise outcome
        return outcome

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


def _isolated(task: bytes) -> Any:
    return _own_child().call(task)


def serve() -> None:
    """A child's life: it answers tasks until its parent goes away."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    logging.basicConfig(format="streamer: %(message)s")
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
            answers.write(cloudpickle.dumps(answer))
            answers.flush()
