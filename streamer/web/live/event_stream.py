"""The records as server-sent events. Clients read one backlog at their own pace, so none can hold up the rest."""

import asyncio
import contextlib
import itertools
from collections import deque
from collections.abc import AsyncIterator

from streamer.events.records import Record, new_run_id, to_dict
from streamer.outputs.log import to_json

BACKLOG = 5000
KEEP_ALIVE = 15.0


class EventStream:
    def __init__(self) -> None:
        self._run = new_run_id()
        self._backlog: deque[bytes] = deque(maxlen=BACKLOG)
        self._count = 0
        self._published = asyncio.Event()
        self._closed = False

    def publish(self, record: Record) -> None:
        self._count += 1
        self._backlog.append(f"id: {self._run}-{self._count}\ndata: {to_json(to_dict(record))}\n\n".encode())
        self._wake()

    def close(self) -> None:
        self._closed = True
        self._wake()

    def messages(self, last_id: str | None) -> AsyncIterator[bytes]:
        """What follows the message `last_id`: from now on if it is None, and all that is held if it is unknown."""
        if last_id is None:
            return self._after(self._count)
        run, _, number = last_id.partition("-")
        known = run == self._run and number.isdecimal() and len(number) < 20
        return self._after(min(int(number), self._count) if known else 0)

    async def _after(self, sent: int) -> AsyncIterator[bytes]:
        while sent < self._count or not self._closed:
            if sent == self._count:
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._published.wait(), KEEP_ALIVE)
            unsent, sent = self._count - sent, self._count
            held = min(unsent, len(self._backlog))
            missed = [f"event: dropped\ndata: {unsent - held}\n\n".encode()] if unsent > held else []
            latest = reversed(list(itertools.islice(reversed(self._backlog), held)))
            yield b"".join([*missed, *latest]) or b":\n\n"

    def _wake(self) -> None:
        self._published.set()
        self._published = asyncio.Event()
