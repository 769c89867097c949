"""A decoded frame that is converted only when, and only as large as, a view asks."""

from __future__ import annotations

import dataclasses
import itertools
from dataclasses import dataclass
from functools import cached_property, lru_cache

import av
import numpy as np

from streamer.arrays import Array
from streamer.config.shapes import Polygon
from streamer.errors import SourceError
from streamer.media.hdr import is_hdr, tone_map
from streamer.media.scaling import interleaved, scale_plane
from streamer.media.second import Region

WHOLE = Region(0.0, 0.0, 1.0, 1.0)
PLANAR = frozenset({"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p"})
TEN_BITS = frozenset({"yuv420p10le", "yuv422p10le", "yuv444p10le"})
PACKED = frozenset({"rgb24", "bgr24"})
BT601 = np.array([[0.299], [0.587], [0.114]], np.float32)
FULL_RANGE = 2
# Luma weights of red and blue, by FFmpeg's colour space number; BT.601 otherwise.
LUMA_WEIGHTS = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593)}
MID_GREY = 128


@dataclass(frozen=True, eq=False)
class Picture:
    """A frame, or a region of one, seen upright."""

    frame: av.VideoFrame
    turns: int = 0
    """Quarter turns anticlockwise that bring the frame upright."""
    pixel_aspect: float = 1.0
    ignored: tuple[Polygon, ...] = ()
    """Parts of the whole picture that are painted grey."""
    region: Region = WHOLE

    @classmethod
    def from_array(cls, pixels: Array, *, order: str = "rgb") -> Picture:
        """From uint8 (height, width, 3) in `order` "rgb" or "bgr", or grey (height, width)."""
        layout = "gray" if pixels.ndim == 2 else f"{order}24"
        return cls(av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format=layout))  # a copy

    @property
    def size(self) -> tuple[float, float]:
        """Width and height as displayed, in pixels."""
        width, height = self.frame.width * self.pixel_aspect, float(self.frame.height)
        if self.turns % 2:
            width, height = height, width
        return width * (self.region.right - self.region.left), height * (self.region.bottom - self.region.top)

    def crop(self, region: Region) -> Picture:
        """A part of this picture. No pixels are copied."""
        left, top, right, bottom = self.region
        xs = [left + x * (right - left) for x in (region.left, region.right)]
        ys = [top + y * (bottom - top) for y in (region.top, region.bottom)]
        return dataclasses.replace(self, region=Region(xs[0], ys[0], xs[1], ys[1]))

    def grey(self, width: int, height: int) -> Array:
        """Full-range brightness as uint8 (height, width)."""
        if is_hdr(self.frame):
            return _rounded((self.rgb(width, height) * BT601[:, 0]).sum(axis=2))
        if self._is_packed:
            return self._finish(_rounded((self._colours(width, height) * BT601).sum(axis=1)))
        return self._finish(_rounded(self._luma(width, height)))

    def rgb(self, width: int, height: int) -> Array:
        """SDR colours as uint8 (height, width, 3), stretched to that size."""
        if self._is_packed:
            return self._finish(np.ascontiguousarray(_rounded(self._colours(width, height)).transpose(0, 2, 1)))
        red_share, blue_share = LUMA_WEIGHTS.get(self._readable.colorspace, (0.299, 0.114))
        gain = 2.0 if self._full_range else 2 * 255 / 224
        luma = self._luma(width, height)
        blue = (self._plane(1, width, height)[:, 0] - 128) * (gain * (1 - blue_share))
        red = (self._plane(2, width, height)[:, 0] - 128) * (gain * (1 - red_share))
        green = (red * red_share + blue * blue_share) / (red_share + blue_share - 1)
        return self._finish(interleaved(luma + red, luma + green, luma + blue))

    @cached_property
    def _readable(self) -> av.VideoFrame:
        layout = self.frame.format
        if layout.name in PLANAR | TEN_BITS | PACKED and self.frame.planes[0].line_size > 0:  # bitmaps are bottom up
            return self.frame
        try:
            if layout.is_rgb or layout.has_palette:
                return self.frame.reformat(format="bgr24" if layout.name == "rgb24" else "rgb24", threads=1)
            target = "yuv422p" if layout.name == "yuv420p" else "yuv420p"
            # Tone mapping would magnify the rounding of a change of range.
            levels = self.frame.color_range if is_hdr(self.frame) else "JPEG"
            return self.frame.reformat(format=target, dst_color_range=levels, threads=1)
        except av.FFmpegError:
            raise SourceError(f"its pictures ({layout.name}) are in colours that cannot be read") from None

    @property
    def _is_packed(self) -> bool:
        return self._readable.format.name in PACKED

    @property
    def _full_range(self) -> bool:
        return self._readable.color_range == FULL_RANGE or self._readable.format.name.startswith("yuvj")

    def _colours(self, width: int, height: int) -> Array:
        channels = self._plane(0, width, height)
        return channels if self._readable.format.name == "rgb24" else channels[:, ::-1]

    def _luma(self, width: int, height: int) -> Array:
        luma = self._plane(0, width, height)[:, 0]
        return luma if self._full_range else (luma - 16) * (255 / 219)

    def _plane(self, index: int, width: int, height: int) -> Array:
        """Float32 (rows, channels, columns), not yet turned upright."""
        left, top, right, bottom = map(float, self.region)
        for _ in range(self.turns % 4):
            left, top, right, bottom, width, height = 1 - bottom, left, 1 - top, right, height, width
        plane = self._readable.planes[index]
        pixels = np.frombuffer(plane, np.uint8, plane.height * plane.line_size).reshape(plane.height, -1)  # type: ignore[call-overload]
        is_deep = self._readable.format.name in TEN_BITS
        pixels = pixels.view(np.uint16) if is_deep else pixels
        pixels.flags.writeable = False  # fewer types, so fewer compiled kernels
        scaled = np.empty((height, 3 if self._is_packed else 1, width), np.float32)
        scale_plane(pixels, plane.width, (left, top, right, bottom), scaled)
        return scaled / np.float32(4) if is_deep else scaled

    def _finish(self, pixels: Array) -> Array:
        if is_hdr(self.frame):
            pixels = tone_map(pixels, self.frame)
        if self.turns % 4:
            pixels = np.ascontiguousarray(np.rot90(pixels, self.turns))
        if self.ignored:
            pixels[covered(self.ignored, self.region, pixels.shape[:2])] = MID_GREY
        return pixels


@lru_cache(maxsize=64)
def covered(polygons: tuple[Polygon, ...], region: Region, shape: tuple[int, ...]) -> Array:
    """Bool (rows, columns): the pixels of `region` with a corner in one of the polygons."""
    mask = np.zeros(shape, bool)
    for polygon, across, down in itertools.product(polygons, (0.01, 0.99), (0.01, 0.99)):
        xs = region.left + (np.arange(shape[1]) + across) / shape[1] * (region.right - region.left)
        ys = region.top + (np.arange(shape[0]) + down) / shape[0] * (region.bottom - region.top)
        mask |= polygon.holds(xs, ys[:, None])
    return mask


def _rounded(values: Array) -> Array:
    return (values + 0.5).clip(0, 255).astype(np.uint8)
