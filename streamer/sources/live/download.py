"""A download, a finished playlist or a piped file: read like a file on disk, with nothing dropped."""

import os
from collections.abc import Generator

from av.container import InputContainer

from streamer.errors import SourceError
from streamer.media.second import DecodeRequirements
from streamer.media.timeline import Timed
from streamer.sources.files import FileSource
from streamer.sources.live.urls import UrlOpener


class DownloadSource(FileSource):
    def __init__(
        self,
        name: str,
        container: InputContainer,
        *,
        network: UrlOpener | None,
        fast: bool,
        skim: bool,
        hwaccel: str | None,
    ) -> None:
        super().__init__(os.devnull, name=name, fast=fast, skim=skim, hwaccel=hwaccel)
        self._container, self._network = container, network

    def open(self) -> InputContainer:
        return self._container

    def read(self, needs: DecodeRequirements) -> Generator[Timed, None, None]:
        is_mp4 = self._container.format.name.startswith("mov")
        try:
            yield from super().read(needs)
        except SourceError:  # nothing could be decoded
            # An MP4 whose index comes last is all gone by, if its server cannot seek.
            if self._network is None or not is_mp4:
                raise
            self._container = self._network.open_through_a_copy()
            yield from super().read(needs)
