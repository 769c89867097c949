"""The whole picture through the image-text network, whenever it has become another."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from streamer.arrays import Array
from streamer.media.picture import Picture
from streamer.media.second import Second
from streamer.networks.image_text import SIDE, picture_embedder
from streamer.networks.network import Runtime
from streamer.views.base import Describe, View
from streamer.views.picture import Embedding, MobileNet

CHEAP = MobileNet()
# For how many seconds an embedding stands, once MobileNet's has moved further than this cosine distance from it.
STANDS_FOR = {0.4: 0, 0.1: 3, 0.02: 10}


@dataclass(frozen=True, kw_only=True)
class ImageText(Embedding, kind="picture.image_text"):
    """SigLIP 2: 768 values. For as long as an embedding stands, each second gives the same array."""

    cell: ClassVar[int] = 16
    uses: ClassVar[tuple[View, ...]] = (CHEAP,)
    side: int = SIDE

    def start(self, runtime: Runtime) -> Describe:
        embed = self.embedder(runtime)
        embedding: Array | None = None
        embedded: Array | None = None
        embedded_at = -math.inf

        def describe(second: Second) -> Array | None:
            nonlocal embedding, embedded, embedded_at
            if second.picture is None or (cheap := second.described[CHEAP.key]) is None:
                return None
            distance = math.inf if embedded is None else 1 - float(cheap[0] @ embedded)
            age = second.start - embedded_at + 0.5  # the half keeps rounding in `start` from deciding anything
            if any(distance > least and age > seconds for least, seconds in STANDS_FOR.items()):
                if not second.has_time():
                    return None if distance > max(STANDS_FOR) else embedding
                embedding, embedded, embedded_at = embed(second.picture)[None], cheap[0], second.start
            return embedding

        return describe

    def embedder(self, runtime: Runtime) -> Callable[[Picture], Array]:
        embed = picture_embedder(runtime)
        return lambda picture: embed(self._pixels(picture))

    def _size(self, picture: Picture, side: float) -> tuple[int, int]:
        return SIDE, SIDE  # the network was trained on pictures that were squeezed into a square
