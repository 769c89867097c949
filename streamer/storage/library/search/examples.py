"""The example picture of a search."""

import contextlib
import os
from typing import TYPE_CHECKING, Union

import numpy as np

from streamer.arrays import Array
from streamer.errors import SourceError, UsageError

if TYPE_CHECKING:
    from streamer.media.picture import Picture

Example = Union[str, os.PathLike[str], bytes, Array, "Picture"]
"""A file, a JPEG's bytes, or uint8 RGB."""


def picture_of(example: Example) -> "Picture":
    """Of a video, its first second. Raises SourceError or UsageError."""
    # FFmpeg is slow to import, and most searches are by words.
    from streamer.media.picture import Picture
    from streamer.media.second import DecodeRequirements, Second
    from streamer.media.whole_files import picture_in
    from streamer.sources.files import FileSource

    if isinstance(example, Picture):
        return example
    if isinstance(example, bytes):
        return picture_in(example)
    if isinstance(example, str | os.PathLike):
        try:
            with contextlib.closing(
                FileSource(os.path.expanduser(example)).read(DecodeRequirements(picture=True))
            ) as items:
                if picture := next((item.picture for item in items if isinstance(item, Second)), None):
                    return picture
            raise SourceError("it holds no picture")
        except SourceError as error:
            raise SourceError(f"{example}: {error}") from None
    if (pixels := np.asarray(example)).dtype != np.uint8 or pixels.shape[2:] != (3,) or not pixels.size:
        raise UsageError("an example picture is a file, or an array of uint8 (height, width, 3) in RGB order")
    return Picture.from_array(pixels)
