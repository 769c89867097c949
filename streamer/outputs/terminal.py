"""What a person at the terminal is told: failures, and progress."""

import logging
import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from streamer.errors import StreamerError
from streamer.events.records import FAILED, Error, Header, Progress, Record, Summary
from streamer.outputs.sink import Sink
from streamer.pipeline.job import Job

log = logging.getLogger(__name__)

BAR = "{desc} {percentage:3.0f}%|{bar}| {remaining} left{postfix}"


class FailureLogger(Sink):
    def write(self, record: Record) -> None:
        if isinstance(record, Error):
            log.error("%s: %s", record.source, record.message)
        elif isinstance(record, Summary) and record.problem != FAILED and (record.problem or record.damaged_packets):
            passed_over = f"{record.damaged_packets} damaged packets were passed over"
            log.warning("%s: %s", record.source, record.problem or passed_over)


def progress_bars(job: Job) -> list[Sink]:
    """One for files at a terminal, and otherwise none."""
    return [_ProgressBar(len(job.files))] if sys.stderr.isatty() and not job.cameras else []


class _ProgressBar(Sink):
    """Counts finished files and how far the present one has come, with the speed as a multiple of real time."""

    takes = (Header, Progress, Error, Summary)

    def __init__(self, files: int) -> None:
        from tqdm import tqdm

        self._bar = tqdm(total=files, bar_format=BAR, leave=False, file=sys.stderr, miniters=0, dynamic_ncols=True)
        self._began = time.monotonic()
        self._finished: set[str] = set()
        self._seconds, self._duration = 0.0, math.inf

    def write(self, record: Record) -> None:
        bar, share = self._bar, 0.0
        if isinstance(record, Header):
            self._duration = record.duration or math.inf
        elif isinstance(record, Progress):
            self._seconds += record.end - record.start
            share = min(record.end / self._duration, 1)
        else:
            self._finished.add(record.source)
        bar.desc = f"{len(self._finished)}/{bar.total} files" if bar.total > 1 else ""
        bar.set_postfix_str(f"{self._seconds / (time.monotonic() - self._began):.0f}x real time", refresh=False)
        bar.update(min(len(self._finished) + share, bar.total) - bar.n)

    def close(self) -> None:
        self._bar.close()


@contextmanager
def second_pass(what: str, seconds: float, stop: threading.Event) -> Iterator[Callable[[float], None]]:
    """Show a bar for reading a file again, and give the function that moves it. That raises once `stop` is set."""
    from tqdm import tqdm

    with tqdm(desc=what, total=round(seconds), unit="s", disable=None, leave=False, delay=0.5) as bar:

        def progress(time: float) -> None:
            if stop.is_set():
                raise StreamerError(f"stopped while writing {what}")
            bar.update(max(min(int(time), round(seconds)) - bar.n, 0))

        yield progress
