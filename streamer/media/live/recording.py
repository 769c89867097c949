"""A download, a finished playlist or a piped file: read like a file on disk, with nothing dropped."""

from collections.abc import Generator

import av
from av.container import InputContainer

from streamer.media.files import FileSource
from streamer.media.live.feed import Feed
from streamer.media.second import Gap, Needs, Second


class Recording(FileSource):
    def __init__(self, name: str, feed: Feed, *, fast: bool, skim: bool) -> None:
        super().__init__(name, name=name, fast=fast, skim=skim)
        self._feed = feed

    def open(self) -> InputContainer:
        return self._feed.container

    def read(self, needs: Needs) -> Generator[Second | Gap, None, None]:
        # FFmpeg passes over a playlist's missing segments without a word.
        stated = (self._feed.container.duration or 0) / av.time_base if self._feed.in_bursts else 0.0
        reached = 0.0
        for item in super().read(needs):
            reached = item.end
            yield item
        if reached < stated - 1.0:
            self.facts.problem = f"only {reached:.1f} s of the playlist's {stated:.1f} s could be fetched"
