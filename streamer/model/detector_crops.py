"""The part of a picture that the detector is shown for a subject, and at what size."""

import math

from streamer.media.picture import WHOLE, Picture
from streamer.media.second import Region
from streamer.model.geometry import share_inside

# The detector's input has the area of a square of this many pixels a side.
WHOLE_SIDE, WIDE_SIDE, TIGHT_SIDE, PHOTO_SIDE = 384, 288, 192, 608
# A crop is this many times as large as its subject, and between these shares of the picture's sides.
CONTEXT = 2.0
SMALLEST_TIGHT, LARGEST_TIGHT, SMALLEST_WIDE, LARGEST_WIDE = 0.2, 0.32, 0.5, 0.7


def side_of(place: Region) -> int:
    if place == WHOLE:
        return WHOLE_SIDE
    return TIGHT_SIDE if share_inside(WHOLE, place) < LARGEST_TIGHT**2 else WIDE_SIDE


def tight_crop(subject: Region, picture: Picture) -> Region:
    """A square of pixels around a small subject, which the detector overlooks or misnames in a wide crop."""
    width, height = picture.size
    extent = max((subject.right - subject.left) * width, (subject.bottom - subject.top) * height)
    side = max(CONTEXT * extent, SMALLEST_TIGHT * math.sqrt(width * height))
    across, down = min(side / width, 1), min(side / height, 1)
    return _centred(subject, across, down) if across * down < LARGEST_TIGHT**2 else wide_crop(subject)


def wide_crop(subject: Region) -> Region:
    """A part of the picture's own shape, or all of it where that would be little less."""
    size = max(CONTEXT * (subject.right - subject.left), CONTEXT * (subject.bottom - subject.top), SMALLEST_WIDE)
    return WHOLE if size > LARGEST_WIDE else _centred(subject, size, size)


def _centred(subject: Region, across: float, down: float) -> Region:
    left = min(max((subject.left + subject.right - across) / 2, 0), 1 - across)
    top = min(max((subject.top + subject.bottom - down) / 2, 0), 1 - down)
    return Region(left, top, min(left + across, 1), min(top + down, 1))
