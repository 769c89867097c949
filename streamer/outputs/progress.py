"""The progress of a second pass over a file."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

from streamer.errors import StreamerError


@contextmanager
def second_pass(what: str, seconds: float, stop: threading.Event) -> Iterator[Callable[[float], None]]:
    """Show a bar, and give the function that moves it. That raises StreamerError once `stop` is set."""
    with tqdm(desc=what, total=round(seconds), unit="s", disable=None, leave=False, delay=0.5) as bar:

        def progress(time: float) -> None:
            if stop.is_set():
                raise StreamerError(f"stopped while writing {what}")
            bar.update(max(min(int(time), round(seconds)) - bar.n, 0))

        yield progress
