"""The live page's sink. It hands records to the server's event loop, which alone touches the sources' states."""

import asyncio
import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from streamer.events.records import LOGGED, LatestWindow, Progress, Record, Scores, Snapshot, Summary, Tracks
from streamer.media.ring_buffer import PacketRingBuffer
from streamer.outputs.sink import Sink
from streamer.web.live.event_stream import EventStream
from streamer.web.live.footage import Footage
from streamer.web.live.source_state import SourceState
from streamer.web.recording import Recording
from streamer.web.thumbnails import fetch_stills, wanted_seconds


class Monitor(Sink):
    """`write` only posts to `loop`, so it never waits for a client."""

    takes = (*LOGGED, Scores, LatestWindow, Progress, Snapshot, Tracks)

    def __init__(self, files: Mapping[str, Path], streams: Mapping[str, PacketRingBuffer]) -> None:
        self.loop = asyncio.new_event_loop()
        self.event_stream = EventStream()
        self.has_results = False
        self.states = [SourceState(Recording(name), Footage(buffer)) for name, buffer in streams.items()]
        self.states += [SourceState(Recording(name, path)) for name, path in files.items()]
        self._by_name = {state.recording.name: state for state in self.states}
        self._still_fetcher = ThreadPoolExecutor(1, "streamer-stills")
        self._closing = threading.Event()

    def write(self, record: Record) -> None:
        self.has_results |= isinstance(record, Scores | Tracks)
        self.loop.call_soon_threadsafe(self._take_record, record)

    def shut_down(self) -> None:
        """Not `close`, since the page outlasts the records."""
        self._closing.set()
        self._still_fetcher.shutdown(cancel_futures=True)

    def _take_record(self, record: Record) -> None:
        state = self._by_name[record.source]
        state.add(record)
        if type(record) in LOGGED:
            self.event_stream.publish(record)
        if isinstance(record, Summary) and not self._closing.is_set():
            seconds = wanted_seconds(state.recording, among=len(self.states))
            self._still_fetcher.submit(self._fetch_stills, state, seconds)

    def _fetch_stills(self, state: SourceState, seconds: set[int]) -> None:
        for second, still in fetch_stills(state.recording, seconds, len(seconds), self._closing):
            self.loop.call_soon_threadsafe(state.take_still, second, still)
