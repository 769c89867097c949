"""A download, a finished playlist or a piped file: read like a file on disk, with nothing dropped."""

import os
from collections.abc import Generator

from av.container import InputContainer

from streamer.errors import SourceError
from streamer.media.files import FileSource
from streamer.media.live.network import open_through_a_copy
from streamer.media.second import Gap, Needs, Second


class Recording(FileSource):
    def __init__(
        self, name: str, container: InputContainer, *, url: str | None, fast: bool, skim: bool, hwaccel: str | None
    ) -> None:
        super().__init__(os.devnull, name=name, fast=fast, skim=skim, hwaccel=hwaccel)
        self._container, self._url = container, url

    def open(self) -> InputContainer:
        return self._container

    def read(self, needs: Needs) -> Generator[Second | Gap, None, None]:
        is_mp4 = self._container.format.name.startswith("mov")
        try:
            yield from super().read(needs)
        except SourceError:  # nothing could be decoded
            # An MP4 whose index comes last is all gone by, if its server cannot seek.
            if self._url is None or not is_mp4:
                raise
            self._container = open_through_a_copy(self._url, hwaccel=self._hwaccel)
            yield from super().read(needs)
