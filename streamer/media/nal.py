"""Looks into H.264 and HEVC packets for what FFmpeg does not tell: parameter sets and temporal sub-layers."""

import re
from collections.abc import Iterator
from typing import Any

import av

START_CODE = re.compile(b"\x00\x00\x01")
# FFmpeg works round the faults of old x264 releases, which name themselves once, in the first packet.
X264_RELEASE = re.compile(rb"x264 - core (\d{1,9})")
FIRST_FAULTLESS_X264 = 151
H264_SEI, HEVC_SPS = 6, 33
SLICES = {"h264": range(1, 6), "hevc": range(32)}
PARAMETER_SETS = {"h264": (7, 8), "hevc": (32, 33, 34)}
HVCC_ARRAYS = 22


class NalReader:
    """Splits the packets of one stream into NAL units. Other codecs have none."""

    def __init__(self, context: Any) -> None:
        self.codec: str = context.codec.canonical_name
        self.extradata: bytes = context.extradata or b""
        at = 4 if self.codec == "h264" else HVCC_ARRAYS - 1
        prefixed = len(self.extradata) > at and not START_CODE.search(self.extradata[:4])
        self._length_size = (self.extradata[at] & 3) + 1 if prefixed else 0

    def units(self, packet: av.Packet | bytes) -> Iterator[tuple[int, memoryview]]:
        """The type and bytes of each unit, at least up to the first slice."""
        if self.codec in SLICES:
            data = memoryview(packet)
            for unit in self._prefixed(data) if self._length_size else self._delimited(data):
                if len(unit) > 1:
                    yield self._type(unit[0]), unit

    def hevc_header_units(self) -> Iterator[tuple[int, memoryview]]:
        """The units in an HEVC stream's extradata."""
        if not self._length_size:
            yield from self.units(self.extradata)
            return
        data, at = memoryview(self.extradata), HVCC_ARRAYS + 1
        while at + 3 <= len(data):
            kind, count, at = data[at] & 63, int.from_bytes(data[at + 1 : at + 3]), at + 3
            for _ in range(min(count, len(data))):
                start, at = at + 2, at + 2 + int.from_bytes(data[at : at + 2])
                yield kind, data[start:at]

    def _type(self, first_byte: int) -> int:
        return first_byte & 31 if self.codec == "h264" else first_byte >> 1 & 63

    def _prefixed(self, data: memoryview) -> Iterator[memoryview]:
        at = 0
        while (start := at + self._length_size) < len(data) and (size := int.from_bytes(data[at:start])):
            at = start + size
            yield data[start:at]

    def _delimited(self, data: memoryview) -> Iterator[memoryview]:
        code = START_CODE.search(data)
        while code and (start := code.end()) < len(data):
            is_slice = self._type(data[start]) in SLICES[self.codec]
            code = None if is_slice else START_CODE.search(data, start)
            yield data[start : code.start() if code else None]


class StreamHeaders:
    """Tells whether a decoder that has had only the first key frame knows all that the stream has said of itself."""

    def __init__(self, context: Any) -> None:
        self.changed = False
        self._reader = NalReader(context)
        self._first: list[tuple[int, bytes]] | None = None

    def note(self, packet: av.Packet) -> None:
        """Take every packet, in order."""
        if self.changed:
            return
        headers = list(self._headers(packet))
        if self._first is None and packet.is_keyframe:
            self._first = headers
        else:
            self.changed = not all(map(self._is_known, headers))
        self.changed |= packet.has_sidedata("new_extradata")

    @property
    def first_key_matters(self) -> bool:
        """Whether the first key frame may say something of the stream that its extradata does not."""
        return self._reader.codec not in SLICES or any(
            int(release[1]) < FIRST_FAULTLESS_X264
            if (release := X264_RELEASE.match(content))
            else content not in self._reader.extradata
            for _, content in self._first or ()
        )

    def _is_known(self, header: tuple[int, bytes]) -> bool:
        in_band = [content for kind, content in self._first or () if kind == header[0]]
        return header[1] in (in_band or self._reader.extradata)

    def _headers(self, packet: av.Packet) -> Iterator[tuple[int, bytes]]:
        codec = self._reader.codec
        for kind, unit in self._reader.units(packet):
            if kind in PARAMETER_SETS[codec]:
                yield kind, bytes(unit).rstrip(b"\x00")
            elif codec == "h264" and kind == H264_SEI and (release := X264_RELEASE.search(unit)):
                yield kind, release[0]


class SubLayers:
    """HEVC calls a picture non-reference even if higher temporal sub-layers use it, and FFmpeg would drop it."""

    def __init__(self, context: Any) -> None:
        self._reader = NalReader(context)
        self._top = -1
        for kind, unit in self._reader.hevc_header_units():
            self._note(kind, unit)

    def is_in_top(self, packet: av.Packet) -> bool:
        """Whether no sub-layer lies above this packet's. Call it for every packet."""
        for kind, unit in self._reader.units(packet):
            if kind in SLICES["hevc"]:
                return (unit[1] & 7) - 1 == self._top
            self._note(kind, unit)
        return False

    def _note(self, kind: int, unit: memoryview) -> None:
        if kind == HEVC_SPS and len(unit) > 2:
            self._top = max(self._top, unit[2] >> 1 & 7)
