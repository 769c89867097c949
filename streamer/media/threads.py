"""Owns every thread that can be inside FFmpeg, and ends them before the interpreter finalises.

FFmpeg calls back into Python while it waits, which crashes a process whose interpreter has gone.
"""

import atexit
import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from types import SimpleNamespace

import av.container.core

# Reads end within a tenth of a second. This is for what cannot be interrupted: a name lookup, or loading a network.
EXIT_TIMEOUT = 10.0
LONGER_THAN_ANY_TIMEOUT = 1e6

_parking = threading.Lock()


class MediaThread(threading.Thread):
    """Starts at once. `on_cancel` must make `work` return, if it can be waiting for anything but FFmpeg."""

    def __init__(self, name: str, work: Callable[[], object], on_cancel: Callable[[], object] = lambda: None) -> None:
        super().__init__(target=work, name=f"streamer-{name}", daemon=True)
        self.cancelled = self.parked = self.left_behind = False
        self.clock_lead = 0.0
        self._on_cancel = on_cancel
        self.start()

    def cancel(self) -> None:
        """From now on, its opening and reading of any container that has a timeout fail at once."""
        if not self.cancelled:
            self.cancelled = True
            self._on_cancel()


def is_cancelled() -> bool:
    thread = threading.current_thread()
    return isinstance(thread, MediaThread) and thread.cancelled


@contextlib.contextmanager
def parked() -> Iterator[None]:
    """Around Python's own blocking I/O. The exit does not wait for it, and the thread then never returns to FFmpeg."""
    thread = threading.current_thread()
    if not isinstance(thread, MediaThread) or thread.parked:
        yield
        return
    thread.parked = True
    try:
        yield
    finally:
        with _parking:
            thread.parked = thread.left_behind
        if thread.left_behind:
            threading.Event().wait()


def end_all(timeout: float = EXIT_TIMEOUT) -> bool:
    """Cancel them all, and wait until each has ended or is parked for good. False if time ran out."""
    deadline = time.monotonic() + timeout
    while True:
        threads = [thread for thread in threading.enumerate() if isinstance(thread, MediaThread)]
        for thread in threads:
            thread.cancel()
        with _parking:
            if all(thread.parked for thread in threads):
                for thread in threads:
                    thread.left_behind = True
                return True
        if time.monotonic() > deadline:
            return False
        time.sleep(0.005)


def _timeout_clock() -> float:
    thread = threading.current_thread()
    if isinstance(thread, MediaThread) and thread.cancelled:
        thread.clock_lead += LONGER_THAN_ANY_TIMEOUT
        return time.monotonic() + thread.clock_lead
    return time.monotonic()


# PyAV's one way to interrupt FFmpeg is a timeout, so a cancelled thread's clock races. Other threads see no change.
av.container.core.time = SimpleNamespace(monotonic=_timeout_clock)  # type: ignore[attr-defined]
atexit.register(end_all)
