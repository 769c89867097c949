"""The options that send a run's events somewhere besides its log, for every command that annotates."""

from __future__ import annotations

import contextlib
import functools
import logging
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from streamer.cli.options import Command
from streamer.errors import StreamerError, UsageError
from streamer.outputs.sink import Sink
from streamer.outputs.sizes import parse_size

if TYPE_CHECKING:
    from streamer.events.records import Record
    from streamer.media.recent import Recent
    from streamer.outputs.outbox import Outbox

log = logging.getLogger(__name__)

_OPTIONS = [
    click.option(
        "--overlay", type=click.Path(dir_okay=False, path_type=Path), help="Draw the events on a copy (.mp4)."
    ),
    click.option(
        "--font", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="For --overlay's labels."
    ),
    click.option("--clips", type=click.Path(file_okay=False, path_type=Path), help="Save a clip of each event here."),
    click.option("--clips-cap", metavar="20GB", help="Delete the oldest live clips to stay under this size."),
    click.option("--mqtt", metavar="URL", envvar="STREAMER_MQTT", help="Publish to mqtt://[USER:PASSWORD@]HOST."),
    click.option("--webhook", metavar="URL", envvar="STREAMER_WEBHOOK", help="POST each record to this address."),
]


def delivery_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def take_delivery(options: dict[str, Any]) -> Delivery:
    """Remove from a command's `options` those that `delivery_options` added."""
    return Delivery(
        **{name: options.pop(name) for name in ("overlay", "font", "clips", "clips_cap", "mqtt", "webhook")}
    )


class Delivery:
    """Open it, give its `taps` to the run, and pass every record through `send`."""

    def __init__(
        self,
        *,
        overlay: Path | None = None,
        font: Path | None = None,
        clips: Path | None = None,
        clips_cap: str | None = None,
        mqtt: str | None = None,
        webhook: str | None = None,
    ) -> None:
        if clips_cap and not clips:
            raise UsageError("--clips-cap needs --clips")
        if font and not overlay:
            raise UsageError("--font needs --overlay")
        if overlay and overlay.suffix.lower() != ".mp4":
            raise UsageError(f"--overlay writes an MP4, so {overlay} should end in .mp4")
        self.needs_scores = overlay is not None
        self.failed = False
        """Whether an overlay or a file's clips could not be written."""
        self.overlay, self._clips, self._cap = overlay, clips, parse_size(clips_cap) if clips_cap else None
        if self._cap == 0:
            raise UsageError(f"--clips-cap takes a size with its unit, such as 500MB or 1.5GB, not {clips_cap!r}")
        self._font, self._mqtt, self._webhook = font, mqtt, webhook
        self._sinks: list[Sink] = []
        self._outboxes: dict[str, Outbox] = {}
        self._recents: dict[str, Recent] = {}
        self._lock = threading.Lock()

    @property
    def taps(self) -> list[Callable[[str, Any], Any]]:
        return [lambda name, streams: self.recent(name).tap(streams)] if self._clips or self._recents else []

    def recent(self, name: str, keep: float = 0.0) -> Recent:
        """The one store of a live source's packets, made to hold at least `keep` seconds."""
        from streamer.media.recent import Recent

        with self._lock:
            if name not in self._recents:
                self._recents[name] = Recent(name)
            recent = self._recents[name]
            recent.keep = max(recent.keep, keep)
        return recent

    @contextlib.contextmanager
    def open(self, *, files: Sequence[Path], live: bool, stop: threading.Event) -> Iterator[None]:
        """`live` says whether there are streams or devices besides `files`. Setting `stop` hurries everything up."""
        with contextlib.ExitStack() as stack:
            stack.callback(self._close_recents)
            for sink in self._open_sinks(files, live, stop):
                self._sinks.append(stack.enter_context(sink))
            yield

    def send(self, record: Record) -> Record:
        """Give a record to each sink, and return it with what they have to add. One that fails stops no other."""
        if self._outboxes and record["type"] in ("status", "summary"):
            record = record | {"undelivered": {name: outbox.undelivered for name, outbox in self._outboxes.items()}}
        for sink in self._sinks:
            self._write(sink, record)
        return record

    def _write(self, sink: Sink, record: Record) -> None:
        try:
            sink.write(record)
        except StreamerError as error:
            log.error("%s", error)
            self.failed = True

    def _close_recents(self) -> None:
        for recent in self._recents.values():
            recent.close()

    def _open_sinks(self, files: Sequence[Path], live: bool, stop: threading.Event) -> Iterator[Sink]:
        if self._mqtt:
            from streamer.outputs.mqtt import Mqtt

            yield self._outboxes.setdefault("mqtt", Mqtt(self._mqtt, stop))
        if self._webhook:
            from streamer.outputs.webhook import Webhook

            yield self._outboxes.setdefault("webhook", Webhook(self._webhook, stop))
        if self.overlay:
            from streamer.outputs.overlay import Overlay

            if live or len(files) != 1:
                raise UsageError("--overlay takes one file; for streams and devices, use --clips")
            if self.overlay.exists() and files[0].exists() and self.overlay.samefile(files[0]):
                raise UsageError(f"--overlay {self.overlay} would overwrite its input")
            check_writable(self.overlay.parent)
            yield Overlay(self.overlay, self._font, stop)
        if self._clips:
            from streamer.outputs.clip_folder import ClipFolder
            from streamer.outputs.clips import FileClips, LiveClips

            if self._cap and not live:
                raise UsageError("--clips-cap applies to streams and devices; the clips of files are never deleted")
            check_writable(self._clips)
            folder, names = ClipFolder(self._clips, self._cap), set(map(str, files))
            file_clips = FileClips(folder, names, stop)
            # Cutting can take minutes, for which the cameras' records must not wait.
            yield _Aside(functools.partial(self._write, file_clips)) if live and files else file_clips
            yield LiveClips(folder, names, self.recent)


def check_writable(folder: Path) -> None:
    """Fail before the analysis, and not after it."""
    if folder.is_file():
        raise StreamerError(f"{folder}: is a file, where a folder is needed")
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise StreamerError(f"{folder}: cannot be written to")


class _Aside(Sink):
    """Hands each record to `write` on another thread, in order."""

    def __init__(self, write: Callable[[Record], None]) -> None:
        from concurrent.futures import ThreadPoolExecutor

        self._write, self._pool = write, ThreadPoolExecutor(1, "streamer-file-clips")

    def write(self, record: Record) -> None:
        self._pool.submit(self._write, record).add_done_callback(lambda done: done.result())

    def close(self) -> None:
        self._pool.shutdown()
