"""A clip per event, and per visit of a tracked object."""

import functools
import logging
import math
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from streamer.errors import StreamerError, UsageError
from streamer.events.history import FileHistories, History
from streamer.events.records import LOGGED, Event, EventStart, Header, Kinds, Progress, Record, Status, Summary, Tracks
from streamer.files import check_writable
from streamer.media.ring_buffer import PacketRingBuffer, Packets
from streamer.media.writing.files import cut_clips
from streamer.outputs.clip_folder import ClipFolder, SavedClip, file_mark, live_mark
from streamer.outputs.clip_names import ClipNames
from streamer.outputs.destinations import Destinations
from streamer.outputs.sink import Sink
from streamer.outputs.terminal import second_pass
from streamer.outputs.track_clips import LATEST_LEAVE, ClipSelection, track_in

log = logging.getLogger(__name__)

# A live event need never end, so it is saved in parts. A cap can then delete the earlier ones.
PART_SECONDS = 600.0
SMALLEST_PARTS_IN_CAP = 20
# Beyond the padding and gap: the time to score a window, to get a status record, and back to a key frame.
MARGIN_SECONDS = 30.0


def open_sinks(destinations: Destinations, stop: threading.Event) -> Iterator[Sink]:
    settings, folders, files = destinations.settings, list(destinations.live_clip_folders), {}
    if settings.clips_cap and not destinations.streams:
        raise UsageError("--clips-cap applies to streams and devices; the clips of files are never deleted")
    if settings.clips:
        check_writable(path := Path(settings.clips))
        if any(os.path.samefile(path, other.path) for other in folders):
            raise UsageError(f"--clips {path} is the library's own folder of clips; name another, or leave it out")
        folders, files = (
            [ClipFolder(path, settings.clips_cap, destinations.on_clip_saved), *folders],
            destinations.files,
        )
        yield FileClips(folders[0], files, stop, force=settings.force)
    yield ClipNames(folders, files, destinations.streams, force=settings.force)
    yield LiveClips(folders, {name: destinations.buffers[name] for name in destinations.streams})


class FileClips(Sink):
    """Cuts each file's clips when its summary comes."""

    takes = (*LOGGED, Tracks)

    def __init__(
        self, folder: ClipFolder, files: Mapping[str, Path], stop: threading.Event, *, force: bool = False
    ) -> None:
        self._folder, self._files, self._stop, self._force = folder, files, stop, force
        self._histories = FileHistories()
        self._selection = ClipSelection()

    def write(self, record: Record) -> None:
        for selected in self._selection.apply(record) if record.source in self._files else ():
            if (file := self._histories.add(selected)) and file.events and not file.header.still:
                self._cut(file)

    def _cut(self, file: History) -> None:
        source, path = file.name, self._files[file.name]
        mark = file_mark(path)
        name = functools.partial(self._folder.file_clip, source=path, mark=mark, force=self._force)
        spans = [(event.start, event.end, name(event)) for event in file.in_order()]
        limit = file.header.settings.get("duration") or math.inf
        checked = -1
        with second_pass(f"the clips of {source}", file.reached, self._stop) as progress:

            def guarded(time: float) -> None:
                nonlocal checked
                progress(time)
                if time >= checked + 1:
                    checked = int(time)
                    if shortage := self._folder.shortage():
                        raise StreamerError(f"{source}: not all clips were saved: {shortage}")

            cut_clips(str(path), spans, guarded, mark=mark, limit=limit)


def _found_any(summary: Summary) -> bool:
    return bool(summary.events or (summary.counts and any(summary.counts.entered.values())))


_Key = tuple[str, str, int]
"""An event's source, concept and id."""


@dataclass
class _Part:
    event: EventStart
    number: int
    start: float
    path: Path

    def saved(self, end: float) -> SavedClip:
        event = self.event
        concept, track = track_in(event.concept)
        return SavedClip(
            path=self.path,
            snapshot=None,
            source=event.source,
            run=event.run,
            concept=concept,
            id=None if track else event.id,
            track=track,
            part=self.number,
            start=self.start,
            end=end,
        )


class Buffering(Sink):
    """Keeps each live source's latest packets in its buffer."""

    takes: Kinds = (Packets,)

    def __init__(self, buffers: Mapping[str, PacketRingBuffer]) -> None:
        self._buffers = buffers

    def write(self, record: Record) -> None:
        if isinstance(record, Packets):
            self._buffers[record.source].add(record)

    def close(self) -> None:
        for buffer in self._buffers.values():
            buffer.close()


class LiveClips(Buffering):
    """Saves the events of streams and devices from their latest packets. It never waits for the disk."""

    takes = (*LOGGED, Packets, Tracks, Progress)

    def __init__(self, folders: Sequence[ClipFolder], buffers: Mapping[str, PacketRingBuffer]) -> None:
        super().__init__(buffers)
        self._recorders = [_Recorder(folder, buffers) for folder in folders]
        self._selection = ClipSelection()

    def write(self, record: Record) -> None:
        super().write(record)
        if buffer := self._buffers.get(record.source):
            for selected in self._selection.apply(record):
                self._follow(selected, buffer)

    def _follow(self, record: Record, buffer: PacketRingBuffer) -> None:
        match record:
            case Header(settings=settings):
                late = LATEST_LEAVE if settings.get("objects") else 0
                buffer.keep = max(buffer.keep, 2 * settings["pad"] + settings["gap"] + MARGIN_SECONDS + late)
            case Summary(source=source) if _found_any(record) and not buffer.has_packets:
                raise StreamerError(f"{source}: clips need a stream or a file's path; save it as a file, and name that")
            case EventStart() | Event() | Status() if buffer.has_packets:
                for recorder in self._recorders:
                    recorder.follow(record)

    def close(self) -> None:
        super().close()
        if unsaved := sum(recorder.unsaved for recorder in self._recorders):
            log.warning("%d clips were not saved, or were cut short, for lack of room", unsaved)


class _Recorder:
    """The live clips that are being saved in one folder."""

    def __init__(self, folder: ClipFolder, buffers: Mapping[str, PacketRingBuffer]) -> None:
        self._folder, self._buffers = folder, buffers
        self._parts: dict[_Key, _Part] = {}
        self._paused = False
        self.unsaved = 0

    def follow(self, record: EventStart | Event | Status) -> None:
        match record:
            case EventStart():
                self._begin(record, 1, record.start)
            case Event():
                self._end((record.source, record.concept, record.id), record.end)
            case Status():
                self._review(record)

    def _begin(self, event: EventStart, number: int, start: float) -> None:
        if not self._has_room():
            self.unsaved += 1
            return
        path = self._folder.live_clip(event, number)
        part = self._parts[event.source, event.concept, event.id] = _Part(event, number, start, path)
        self._buffers[event.source].begin_clip(path, start, live_mark(path), part.saved(start).about())

    def _end(self, key: _Key, end: float) -> None:
        if part := self._parts.pop(key, None):
            self._buffers[key[0]].end_clip(part.path, end, lambda _: self._folder.add(part.saved(end).with_snapshot()))

    def _review(self, status: Status) -> None:
        """Move long events on to their next part, or cut them short if the disk is nearly full."""
        cap = self._folder.cap
        sizes = {key: self._buffers[key[0]].clip_size(part.path) for key, part in self._parts.items()}
        journals = sum(self._buffers[key[0]].journal_size(part.path) for key, part in self._parts.items())
        self._folder.make_room(sum(sizes.values()) + journals)
        for event in status.open:
            key, reached = (status.source, event.concept, event.id), event.detected[1]
            part = self._parts.get(key)
            if part is None or reached <= part.start:
                continue
            large = cap is not None and sizes[key] > cap / SMALLEST_PARTS_IN_CAP
            if large or reached - part.start >= PART_SECONDS or not self._has_room():
                self._end(key, reached)
                self._begin(part.event, part.number + 1, reached)

    def _has_room(self) -> bool:
        shortage = self._folder.shortage()
        if shortage and not self._paused:
            log.warning("no longer saving clips: %s", shortage)
        elif self._paused and not shortage:
            log.info("saving clips again")
        self._paused = shortage is not None
        return not self._paused
