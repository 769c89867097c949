"""A JPEG of each second, for the pages."""

import math
from collections.abc import Iterator

from streamer.analyzers.base import Analysis, Analyzer
from streamer.events.records import Kinds, Snapshot, Thumbnail
from streamer.media.second import DecodeRequirements, Second
from streamer.media.stills import jpeg
from streamer.sources.base import SourceInfo

SNAPSHOT_SIDE, THUMBNAIL_SIDE = 640, 480
# Up to this many seconds, a thumbnail of each costs less than decoding the file again for those that are wanted.
SHORT_FILE = 600


class PreviewAnalyzer(Analyzer):
    def start(self, source: SourceInfo, wanted: Kinds) -> Analysis | None:
        return _Previews(source) if (Snapshot if source.live else Thumbnail) in wanted else None


class _Previews(Analysis):
    def __init__(self, source: SourceInfo) -> None:
        self._source = source
        # The live page shows the picture and the sound level, whatever the models look at.
        self.needs = DecodeRequirements(sound=source.live, picture=source.live)

    def push(self, second: Second) -> Iterator[Snapshot]:
        if second.picture and self._source.live:
            yield Snapshot(start=second.start, jpeg=jpeg(second.picture, SNAPSHOT_SIDE))
        elif second.picture and (self._source.duration or math.inf) <= SHORT_FILE:
            yield Thumbnail(start=second.start, jpeg=jpeg(second.picture, THUMBNAIL_SIDE))
