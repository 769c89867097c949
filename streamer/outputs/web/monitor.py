"""Carries news from the threads that annotate to the server's loop, where alone the stations are touched."""

import asyncio
import dataclasses
import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from streamer.analysis import Analysis
from streamer.events.records import Record, end_record
from streamer.media.recent import Recent
from streamer.media.second import Second, decibels
from streamer.media.source import Item, Source
from streamer.media.stills import jpeg
from streamer.outputs.report.pictures import fetch_stills, wanted_seconds
from streamer.outputs.report.recording import Recording
from streamer.outputs.sink import Sink
from streamer.outputs.web.feed import Feed
from streamer.outputs.web.footage import Footage
from streamer.outputs.web.station import Station

LIVE_SIDE = 640


class Monitor(Sink):
    """`write` and `observe` only post to `loop`, so they never wait for a client."""

    takes_scores = True

    def __init__(self, files: Mapping[str, Path], streams: Mapping[str, Recent]) -> None:
        self.loop = asyncio.new_event_loop()
        self.feed = Feed()
        self.has_scores = False
        self.stations = [Station(Recording(name), Footage(recent)) for name, recent in streams.items()]
        self.stations += [Station(Recording(name, path)) for name, path in files.items()]
        self._by_name = {station.recording.name: station for station in self.stations}
        self._illustrator = ThreadPoolExecutor(1, "streamer-stills")
        self._closing = threading.Event()

    def write(self, record: Record) -> None:
        self.has_scores |= record["type"] == "scores"
        self.loop.call_soon_threadsafe(self._take_record, record)

    def observe(self, source: Source, item: Item, analysis: Analysis) -> None:
        if not isinstance(item, Second) or self._closing.is_set():
            return
        station = self._by_name[source.name]
        still = jpeg(item.picture, LIVE_SIDE) if station.footage and item.picture else None
        level = None if item.sound is None else decibels(float(np.square(item.sound).mean()))
        so_far = [
            end_record(0, name, dataclasses.replace(event, end=event.detected_until), "") | {"open": True}
            for name, event in analysis.open_events.items()
        ]
        self.loop.call_soon_threadsafe(station.take_second, int(item.start), still, level, so_far)

    def shut_down(self) -> None:
        """Not `close`, since the page outlasts the records."""
        self._closing.set()
        self._illustrator.shutdown(cancel_futures=True)

    def _take_record(self, record: Record) -> None:
        station = self._by_name[record["source"]]
        station.write(record)
        if record["type"] != "scores":
            self.feed.publish(record)
        if record["type"] == "summary" and not self._closing.is_set():
            self._illustrator.submit(
                self._illustrate, station, wanted_seconds(station.recording, among=len(self.stations))
            )

    def _illustrate(self, station: Station, seconds: set[int]) -> None:
        for second, still in fetch_stills(station.recording, seconds, len(seconds), self._closing):
            self.loop.call_soon_threadsafe(station.take_still, second, still)
