"""The outputs besides a run's log: an overlay, clips, MQTT and a webhook."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from streamer.errors import StreamerError, UsageError
from streamer.files import check_output
from streamer.outputs.dispatcher import Dispatcher
from streamer.outputs.sink import Sink
from streamer.outputs.sizes import parse_size

if TYPE_CHECKING:
    from streamer.media.recent import Recent
    from streamer.outputs.clips import FileClips


class Delivery:
    """Open it, give its `taps` to the run, and send every record to the dispatcher."""

    def __init__(
        self,
        *,
        overlay: Path | None = None,
        font: Path | None = None,
        clips: Path | None = None,
        clips_cap: str | None = None,
        mqtt: str | None = None,
        webhook: str | None = None,
        force: bool = False,
    ) -> None:
        if clips_cap and not clips:
            raise UsageError("--clips-cap needs --clips")
        if font and not overlay:
            raise UsageError("--font needs --overlay")
        if overlay and overlay.suffix.lower() != ".mp4":
            raise UsageError(f"--overlay writes an MP4, so {overlay} should end in .mp4")
        self.needs_scores = overlay is not None
        self.force = force
        self.overlay, self.clips, self._cap = overlay, clips, parse_size(clips_cap) if clips_cap else None
        if self._cap == 0:
            raise UsageError(f"--clips-cap takes a size with its unit, such as 500MB or 1.5GB, not {clips_cap!r}")
        self._font, self._mqtt, self._webhook = font, mqtt, webhook
        self._file_clips: FileClips | None = None
        self._recents: dict[str, Recent] = {}
        self._lock = threading.Lock()

    @property
    def taps(self) -> list[Callable[[str, Any], Any]]:
        return [lambda name, streams: self.recent(name).tap(streams)] if self.clips or self._recents else []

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
    def open(self, *, files: Sequence[Path], live: bool, stop: threading.Event) -> Iterator[Dispatcher]:
        """`live` says whether there are streams or devices besides `files`. Setting `stop` hurries everything up."""
        with contextlib.ExitStack() as stack:
            stack.callback(self._close_recents)
            self._dispatcher = stack.enter_context(Dispatcher(stop))
            for sink in self._open_sinks(files, live, stop):
                self._dispatcher.add(sink)
            yield self._dispatcher

    def wait_for_clips(self, source: str) -> bool:
        """Whether all the clips of a file were saved, once its records have been sent."""
        if self._file_clips is None:
            return False
        self._dispatcher.wait()
        return source not in self._file_clips.unfinished

    def _close_recents(self) -> None:
        for recent in self._recents.values():
            recent.close()

    def _open_sinks(self, files: Sequence[Path], live: bool, stop: threading.Event) -> Iterator[Sink]:
        if self._mqtt:
            from streamer.outputs.mqtt import Mqtt

            yield Mqtt(self._mqtt, stop)
        if self._webhook:
            from streamer.outputs.webhook import Webhook

            yield Webhook(self._webhook, stop)
        if self.overlay:
            from streamer.outputs.overlay import OVERLAY, Overlay

            if live or len(files) != 1:
                raise UsageError("--overlay takes one file; for streams and devices, use --clips")
            check_output(self.overlay, OVERLAY, force=self.force, inputs=files)
            check_writable(self.overlay.parent)
            yield Overlay(self.overlay, self._font, stop)
        if self.clips:
            from streamer.outputs.clip_folder import ClipFolder
            from streamer.outputs.clips import FileClips, LiveClips

            if self._cap and not live:
                raise UsageError("--clips-cap applies to streams and devices; the clips of files are never deleted")
            check_writable(self.clips)
            folder, names = ClipFolder(self.clips, self._cap), set(map(str, files))
            self._file_clips = FileClips(folder, names, stop, force=self.force)
            yield self._file_clips
            yield LiveClips(folder, names, self.recent)


def check_writable(folder: Path) -> None:
    """Fail before the analysis, and not after it."""
    if folder.is_file():
        raise StreamerError(f"{folder}: is a file, where a folder is needed")
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise StreamerError(f"{folder}: cannot be written to")
