"""A progress bar for files, with the speed as a multiple of real time."""

import sys
import time

from streamer.analysis import Analysis
from streamer.events.records import Record
from streamer.media.second import Second
from streamer.media.source import Item, Source
from streamer.outputs.sink import Sink

BAR = "{desc} {percentage:3.0f}%|{bar}| {remaining} left{postfix}"


class Progress(Sink):
    """Counts finished files, and with `observe` also how far the present one has come."""

    def __init__(self, files: int) -> None:
        from tqdm import tqdm

        self._bar = tqdm(total=files, bar_format=BAR, leave=False, file=sys.stderr, miniters=0, dynamic_ncols=True)
        self._began = time.monotonic()
        self._finished: set[str] = set()
        self._seconds = 0.0

    def observe(self, source: Source, item: Item, _: Analysis) -> None:
        if isinstance(item, Second):
            share = min(item.end / source.facts.media.get("duration", float("inf")), 1)
            self._show(len(self._finished) + share, self._seconds + item.end)

    def write(self, record: Record) -> None:
        if record["type"] in ("summary", "error"):
            self._finished.add(record["source"])
            self._seconds += record.get("analysed", 0)
            self._show(len(self._finished), self._seconds)

    def close(self) -> None:
        self._bar.close()

    def _show(self, files: float, seconds: float) -> None:
        bar = self._bar
        bar.desc = f"{len(self._finished)}/{bar.total} files" if bar.total > 1 else ""
        bar.set_postfix_str(f"{seconds / (time.monotonic() - self._began):.0f}x real time", refresh=False)
        bar.update(min(files, bar.total) - bar.n)
