"""The text of HLS playlists."""

import re

ADDRESSES = re.compile(r'^[^#\s].*\S|(?<=URI=")[^"]+', re.M)
_VARIANT = re.compile(r"^#EXT-X-STREAM-INF:(.*)\n(?:\s*#.*\n)*\s*[^#\s].*", re.M)
_MEDIA = re.compile(r"^#EXT-X-MEDIA:(.*)", re.M)
_ATTRIBUTE = re.compile(r'([A-Z0-9-]+)=("[^"]*"|[^,\s]*)')


def is_master(text: str) -> bool:
    return bool(_VARIANT.search(text))


def one_rendition(master: str) -> str:
    """A master playlist with only its largest picture, and the default sound and subtitles that go with that."""
    variant = max(_VARIANT.finditer(master), key=lambda one: _rank(_attributes(one[1])))
    groups, lines = _attributes(variant[1]), ["#EXTM3U"]
    media = [(_attributes(one[1]), one[0]) for one in _MEDIA.finditer(master)]
    for kind in ("AUDIO", "VIDEO", "SUBTITLES"):
        group = [
            (one, line) for one, line in media if (one.get("TYPE"), one.get("GROUP-ID")) == (kind, groups.get(kind))
        ]
        if group:
            lines.append(max(group, key=lambda entry: entry[0].get("DEFAULT") == "YES")[1])
    return "\n".join([*lines, variant[0], ""])


def _attributes(text: str) -> dict[str, str]:
    return {name: value.strip('"') for name, value in _ATTRIBUTE.findall(text)}


def _rank(variant: dict[str, str]) -> tuple[int, int]:
    size = re.fullmatch(r"(\d{1,6})x(\d{1,6})", variant.get("RESOLUTION", ""))
    bandwidth = re.match(r"\d{1,12}", variant.get("BANDWIDTH", ""))
    return int(size[1]) * int(size[2]) if size else 0, int(bandwidth[0]) if bandwidth else 0
