"""Owns every thread that can be inside FFmpeg, and ends them before the interpreter finalises.

FFmpeg calls back into Python while it waits, which crashes a process whose interpreter has gone.
"""

import atexit
import contextlib
import queue
import threading
import time
from collections.abc import Callable, Generator, Iterator
from types import SimpleNamespace
from typing import TypeVar

import av.container.core

# Reads end within a tenth of a second. This is for what cannot be interrupted: a name lookup, or loading a network.
EXIT_TIMEOUT = 10.0
LONGER_THAN_ANY_TIMEOUT = 1e6
# How often a waiting thread looks whether it should stop.
STOP_POLL_SECONDS = 0.1

T = TypeVar("T")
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


def prefetch(
    items: Iterator[T], limit: int, stop: threading.Event | None = None, meanwhile: Callable[[], None] | None = None
) -> Generator[T, None, None]:
    """Run `items` on a thread of its own, at most `limit` ahead of the reader. It is also closed on that thread.

    Setting `stop` ends the reader's wait, even if `items` is blocked. `meanwhile` is called once the thread runs.
    """
    ready: queue.Queue[tuple[T] | BaseException | None] = queue.Queue(limit)
    abandoned = threading.Event()

    def produce() -> None:
        outcome = None
        try:
            for item in items:
                if not abandoned.is_set():
                    ready.put((item,))
                if abandoned.is_set():
                    break
        except BaseException as error:
            outcome = error
        if isinstance(items, Generator):
            items.close()
        if not abandoned.is_set():
            ready.put(outcome)

    def abandon() -> None:
        abandoned.set()
        with contextlib.suppress(queue.Empty):
            while True:
                ready.get_nowait()

    thread = MediaThread("reader", produce, abandon)
    try:
        if meanwhile:
            meanwhile()
        while not (stop and stop.is_set()):
            try:
                entry = ready.get(timeout=STOP_POLL_SECONDS)
            except queue.Empty:
                if not (thread.cancelled or is_cancelled()):
                    continue
            if thread.cancelled or is_cancelled():
                raise SystemExit  # ends a thread quietly, where returning would pass for the end of the items
            if entry is None:
                return
            if isinstance(entry, BaseException):
                raise entry
            yield entry[0]
    finally:
        thread.cancel()
        thread.join(timeout=0.5)  # longer only if a read is blocked


def _timeout_clock() -> float:
    thread = threading.current_thread()
    if isinstance(thread, MediaThread) and thread.cancelled:
        thread.clock_lead += LONGER_THAN_ANY_TIMEOUT
        return time.monotonic() + thread.clock_lead
    return time.monotonic()


# PyAV's one way to interrupt FFmpeg is a timeout, so a cancelled thread's clock races. Other threads see no change.
av.container.core.time = SimpleNamespace(monotonic=_timeout_clock)  # type: ignore[attr-defined]
atexit.register(end_all)
