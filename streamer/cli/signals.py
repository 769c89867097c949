"""Ctrl-C and SIGTERM as a request to stop cleanly."""

import contextlib
import signal
import threading
from collections.abc import Iterator

SIGNALS = [signal.SIGINT, signal.SIGTERM]
# A terminal that closes, too, unless nohup has said otherwise.
if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
    SIGNALS.append(signal.SIGHUP)


@contextlib.contextmanager
def stop_on_signals() -> Iterator[threading.Event]:
    """An event that the first signal sets. A second one interrupts whatever is going on."""
    stop = threading.Event()

    def handle(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        # From another thread, since the interrupted one may be holding the event's own lock.
        threading.Thread(target=stop.set).start()

    earlier = [signal.signal(number, handle) for number in SIGNALS]
    try:
        yield stop
    finally:
        for number, handler in zip(SIGNALS, earlier, strict=True):
            signal.signal(number, handler)
