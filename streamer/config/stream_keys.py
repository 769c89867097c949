"""Hides the stream keys and tokens that a URL's path and query may hold. Importing this costs nothing."""

import os
import re
from collections.abc import Iterable
from urllib.parse import unquote

from streamer.config.redaction import HIDDEN, redact
from streamer.paths import MEDIA_SUFFIXES

# A key can be any word in any place, so a path shows only what is known to be no key.
_STREAM_WORDS = """
    amp api app audio av avc axis bcs bin cam camera capture cgi ch channel chunklist clip default encoder ext fd feed
    flv h264 h265 hd hevc high hls id image img index isapi jpeg jpg live low m3u8 main manifest master media medium
    mjpeg mjpg mp4 mpd mpeg onvif play playlist preview primary profile realmonitor rtsp sd sdp secondary smp snapshot
    sub stream streaming track ts ucast unicast video videos view webcam
"""
_PLACE_WORDS = """
    baby back barn basement bed bell bird deck door drive east entrance front garage garden gate hall indoor kitchen
    left living lobby north nursery office outdoor parking patio pool porch rear right room shed shop side south
    street way west yard
"""
_PARAMETERS = """
    action audio camera channel chn codec compression format fps height localaddr localport mode profile proto quality
    rate res resolution size stream streamprofile subtype transportmode type unicast v video videocodec width
"""
_VALUES = "true false on off tcp udp aac"
_FLAGS = frozenset({"", "enableSrtp", "video", "audio", "mp4"})
# Streaming servers take a key after these, by whichever protocol it is played.
_BEFORE_A_KEY = frozenset({"live", "app", "hls", "stream", "key", "token"})
_NAMED_AFTER_KEYS = frozenset({".aac", ".flv", ".h264", ".mjpeg", ".mjpg", ".ts"})
_PARTS = re.compile(r"(?P<scheme>[a-z][a-z0-9+.-]+):[/\\]+[^/\\?#]*(?P<path>[^?#]*)(?P<query>.*)", re.I | re.S)
_VARIABLE = r"\$\{\w+\}"


def without_keys(address: str) -> str:
    """One address, after `redact`, without the parts of its path and query that could be a key."""
    if not (parts := _PARTS.fullmatch(address)):
        return address
    path = _shown_path(parts["scheme"].lower(), parts["path"])
    query = re.sub(r"(?<=[?&#])[^&#]*", lambda pair: _shown_parameter(pair[0]), parts["query"])
    return address[: parts.start("path")] + path + query


def redact_given(text: str, arguments: Iterable[str]) -> str:
    """`redact`, and hide also the keys of those `arguments` that are addresses, wherever `text` quotes them."""
    text = redact(text)
    found = (match[0] for argument in arguments if (match := _PARTS.search(redact(argument))))
    for address in sorted(found, key=len, reverse=True):
        # From the host on, since an address that was taken for a path has lost a slash.
        whole, shown = (one.partition(":")[2].strip("/\\") for one in (address, without_keys(address)))
        text = text.replace(whole, shown)
    return text


def _shown_path(scheme: str, path: str) -> str:
    segments = path.split("/")
    shown = segments[:1] if not segments[0] else [HIDDEN]
    for index, segment in enumerate(segments[1:], 1):
        holds_a_key = segments[index - 1].lower() in _BEFORE_A_KEY
        if scheme.startswith("rtmp") and index > 1 and segments[1] != "bcs":  # Reolink's cameras use bcs
            is_safe = not re.sub(_VARIABLE, "", segment)
        elif scheme.startswith("http") and index == len(segments) - 1 and not holds_a_key and _is_file_name(segment):
            is_safe = True
        else:
            is_safe = _consists_of(segment, _STREAM_WORDS if holds_a_key else _STREAM_WORDS + _PLACE_WORDS)
        shown.append(segment if is_safe or re.fullmatch(r"[a-z]+=\*\*\*", segment) else HIDDEN)
    return "/".join(shown)


def _shown_parameter(pair: str) -> str:
    name, equals, value = pair.partition("=")
    if not equals or not re.fullmatch(r"[A-Za-z_.-]+", name) or not value.strip("="):  # a key may end in =
        return pair if pair in _FLAGS or re.fullmatch(_VARIABLE, pair) else HIDDEN
    is_setting = name.lower() in _PARAMETERS.split() and (
        _consists_of(value, _STREAM_WORDS + _VALUES) or re.fullmatch(r"\d{1,5}|\d+(\.\d+){3}", value)
    )
    return pair if is_setting or re.fullmatch(_VARIABLE, value) else f"{name}={HIDDEN}"


def _consists_of(text: str, words: str) -> bool:
    """Whether it is only those words, variables, picture sizes and up to two short numbers."""
    known = "|".join(sorted(words.split(), key=len, reverse=True))
    rest = re.sub(rf"{_VARIABLE}|\d{{3,4}}(?:x\d{{3,4}}|p(?![a-z]))|(?:{known})(?:s(?![a-z]))?", "-", text, flags=re.I)
    return bool(re.fullmatch(r"[-_.]*(\d{1,3}([-_.]+\d{1,3})?[-_.]*)?", rest))


def _is_file_name(segment: str) -> bool:
    """Whether it is a media file's name, made of words and numbers. An unlisted video's is random."""
    stem, suffix = os.path.splitext(unquote(segment))
    runs = re.findall(r"[A-Za-z0-9]{8,}", stem)
    is_random = any(not re.fullmatch(r"[a-z]{,19}|([A-Z][a-z]{2,})+|\d{8}|\d{14}", run) for run in runs)
    return suffix.lower() in MEDIA_SUFFIXES - _NAMED_AFTER_KEYS and not is_random and not re.search("[=;]", stem)
