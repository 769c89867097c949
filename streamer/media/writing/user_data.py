"""Takes user data out of compressed video. Cameras and drones put their position, serial number and captions there."""

import re
from collections.abc import Callable, Iterator
from functools import partial

START_CODE = b"\0\0\1"
SEI_USER_DATA = (4, 5)
# Decoders need x264's version, to work around the faults of old ones.
X264_VERSION = re.compile(re.escape(bytes.fromhex("dc45e9bde6d948b7962cd820d923eeef")) + rb"x264 - core \d+")
AV1_METADATA, AV1_PADDING = 5, 15
AV1_HDR_METADATA = (b"\1", b"\2")

Filter = Callable[[bytes], bytes]


def user_data_filter(codec: str, extradata: bytes | None) -> Filter:
    """What to pass a stream's packets through. The pictures decode as before."""
    if codec == "av1":
        return _filter_obus
    if codec not in ("h264", "hevc"):
        return bytes
    clean, length_at = (_clean_h264, 4) if codec == "h264" else (_clean_hevc, 21)
    if extradata and len(extradata) > length_at and not extradata.startswith((START_CODE, b"\0" + START_CODE)):
        return partial(_filter_length_prefixed, clean, (extradata[length_at] & 3) + 1)
    return partial(_filter_annex_b, clean)


def _filter_annex_b(clean: Filter, packet: bytes) -> bytes:
    before, *units = packet.split(START_CODE)
    return START_CODE.join([before, *filter(None, map(clean, filter(None, units)))])


def _filter_length_prefixed(clean: Filter, width: int, packet: bytes) -> bytes:
    kept, at = [], 0
    while at + width < len(packet):
        end = at + width + int.from_bytes(packet[at : at + width])
        if end > at + width and (unit := clean(packet[at + width : end])):
            kept += [len(unit).to_bytes(width), unit]
        at = end
    return b"".join(kept)


def _clean_h264(unit: bytes) -> bytes:
    kind = unit[0] & 31
    return _clean_sei(unit, 1) if kind == 6 else unit if 0 < kind < 24 else b""


def _clean_hevc(unit: bytes) -> bytes:
    kind = unit[0] >> 1 & 63
    return _clean_sei(unit, 2) if kind in (39, 40) else unit if kind < 48 else b""


def _clean_sei(unit: bytes, header: int) -> bytes:
    """Recovery points, HDR levels and the like share these units with user data."""
    kept = b""
    for kind, payload in _sei_messages(unit[header:].rstrip(b"\0").replace(b"\0\0\3", b"\0\0")):
        if version := X264_VERSION.match(payload):
            payload = version[0] + b"\0"
        elif kind in SEI_USER_DATA:
            continue
        kept += b"".join(b"\xff" * (number // 255) + bytes([number % 255]) for number in (kind, len(payload))) + payload
    return unit[:header] + re.sub(rb"\x00\x00(?=[\x00-\x03])", b"\0\0\3", kept + b"\x80") if kept else b""


def _sei_messages(data: bytes) -> Iterator[tuple[int, bytes]]:
    at, header = 0, re.compile(rb"(\xff*[^\xff])(\xff*[^\xff])")
    while found := header.match(data, at):
        at = found.end() + sum(found[2])
        if at <= len(data):
            yield sum(found[1]), data[found.end() : at]


def _filter_obus(packet: bytes) -> bytes:
    kept, at, leb128 = [], 0, re.compile(rb"[\x80-\xff]{0,7}[\x00-\x7f]")
    while at < len(packet):
        kind, start, end = packet[at] >> 3 & 15, at + 1 + (packet[at] >> 2 & 1), len(packet)
        if packet[at] & 2 and (size := leb128.match(packet, start)):
            start, end = size.end(), size.end() + sum((byte & 127) << 7 * n for n, byte in enumerate(size[0]))
        if kind != AV1_PADDING and (kind != AV1_METADATA or packet[start : start + 1] in AV1_HDR_METADATA):
            kept.append(packet[at:end])
        at = end
    return b"".join(kept)
