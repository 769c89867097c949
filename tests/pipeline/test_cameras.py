import signal
import threading
import time

import pytest

from streamer.media.threads import STOP_POLL_SECONDS
from streamer.pipeline.cameras import _merge


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_a_signal_that_outlasts_a_poll_still_stops_a_silent_source():
    stop, halt, main = threading.Event(), threading.Event(), threading.get_ident()

    def handle(*_):
        time.sleep(2 * STOP_POLL_SECONDS)
        stop.set()

    def silent():
        time.sleep(STOP_POLL_SECONDS / 2)
        signal.pthread_kill(main, signal.SIGUSR1)
        yield halt.wait(10)

    earlier = signal.signal(signal.SIGUSR1, handle)
    try:
        assert list(_merge([silent()], stop, halt)) == [True]
    finally:
        signal.signal(signal.SIGUSR1, earlier)
