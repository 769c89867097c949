"""Reads what users type for a stream or a device. Importing this costs nothing."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import quote

from streamer.errors import UsageError, unknown

STDIN = "-"
SCHEMES = ("http", "https", "rtmp", "rtmps", "rtsp", "rtsps", "tcp", "udp")
_DEVICES = re.compile(r"(webcam|mic)(?::(\d{1,4}))?(?:\+(?!\1)(webcam|mic)(?::(\d{1,4}))?)?", re.I)
_LIKE_A_DEVICE = re.compile(r"(webcam|mic)([:+]|$)", re.I)
_LIKE_A_URL = re.compile(r"[a-z][a-z0-9+.-]+:[/\\]|[^/\\:]{2,}:.+@|\$\{\w+\}", re.I)
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_HOST = re.compile(r"(\[[0-9a-f:.%\w]+\]|[\w.-]+)(:\d{1,5})?", re.I)


@dataclass(frozen=True)
class Url:
    address: str = field(repr=False)
    """Ready for FFmpeg, secrets and all."""


@dataclass(frozen=True)
class Devices:
    numbers: dict[str, int | None]
    """Under "webcam", "mic" or both, the device's number, or None for the default one."""


@dataclass(frozen=True)
class Stdin:
    pass


Location = Url | Devices | Stdin


def is_stream(location: str) -> bool:
    """Whether `location` is a URL, a device, standard input or a cameras file, and so one for `Watch`."""
    if location == STDIN or is_cameras_file(location) or _DEVICES.fullmatch(location):
        return True
    text = location.strip()
    return bool(_LIKE_A_URL.match(text) or _LIKE_A_DEVICE.match(text)) and not os.path.lexists(location)


def is_cameras_file(location: str) -> bool:
    return location.lower().endswith(".toml") and "://" not in location


def parse(text: str) -> Location:
    """Raises UsageError, whose message quotes nothing that could be a secret."""
    text = text.strip()
    if text == STDIN:
        return Stdin()
    if match := _DEVICES.fullmatch(text):
        named = [match.group(1, 2), match.group(3, 4)]
        return Devices({kind.lower(): int(number) if number else None for kind, number in named if kind})
    if _LIKE_A_DEVICE.match(text) and "@" not in text:
        raise UsageError("a device is webcam, webcam:N, mic, mic:N or webcam+mic; `streamer devices` lists them")
    return Url(_address(_VARIABLE.sub(_from_environment, text)))


def _from_environment(match: re.Match[str]) -> str:
    if not os.environ.get(match[1]):
        raise UsageError(f"the environment variable {match[1]} is not set")
    before, after = match.string[: match.start()], match.string[match.end() :]
    is_one_value = "://" in before and ("@" in after or before.endswith("="))
    return quote(os.environ[match[1]], safe="") if is_one_value else os.environ[match[1]]


def _address(text: str) -> str:
    scheme, slashes, rest = text.partition("://")
    if not slashes or not scheme.isalnum():
        raise UsageError("a stream's address begins like rtsp://, rtmp://, http:// or https://")
    if (scheme := scheme.lower()) not in SCHEMES:
        raise UsageError("give a file by its path" if scheme == "file" else unknown("protocol", scheme, SCHEMES))
    authority = re.split("[/?]", rest, maxsplit=1)[0]
    login, _, place = rest.rpartition("@")
    if len(login) > len(authority) and _HOST.fullmatch(authority.rpartition("@")[2]):
        if ":" in authority:
            # Guessing wrong would send part of a password to a name server, or write it in the log.
            raise UsageError(
                "cannot tell where the password in this address ends: in a password write / as %2F, ? as %3F "
                "and @ as %40, and after the host write @ as %40"
            )
        login, place = "", rest
    if not _HOST.fullmatch(re.split("[/?#]", place, maxsplit=1)[0]) or not text.isprintable():
        raise UsageError("this address has no valid HOST or HOST:PORT, or holds a control character")
    return f"{scheme}://{_escaped(login)}@{place}" if login else f"{scheme}://{place}"


def _escaped(login: str) -> str:
    """Percent-encode a user and password, unless they are so already."""
    is_raw = re.search("%(?![0-9a-f]{2})", login, re.I)
    return quote(login, safe=":!$&'()*,;=" + ("" if is_raw else "%"))
