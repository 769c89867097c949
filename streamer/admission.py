"""Admission control for the costly networks of live sources: one source a core, in the order of asking.

If all ran at once, as after the lights go on, all would finish late and lose whole seconds, sound included.
"""

import contextlib
import functools
import threading
import time
from collections.abc import Iterator

from streamer.workers import cores

_thread = threading.local()
_creating = threading.Lock()


def admit(deadline: float) -> bool:
    """Wait for a core, until `deadline` on the monotonic clock. The thread keeps it to the end of `releasing`."""
    if not getattr(_thread, "admitted", False):
        with _creating:
            free = _free_cores()
        _thread.admitted = free.acquire(timeout=max(deadline - time.monotonic(), 0))
    return _thread.admitted


@contextlib.contextmanager
def releasing() -> Iterator[None]:
    try:
        yield
    finally:
        if getattr(_thread, "admitted", False):
            _thread.admitted = False
            _free_cores().release()


@functools.cache
def _free_cores() -> threading.Semaphore:
    return threading.Semaphore(cores())
