"""Reads what users type for a stream or a device. Importing this costs nothing."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from streamer.config.urls import Url, parse_url
from streamer.errors import UsageError

STDIN = "-"
SCHEMES = ("http", "https", "rtmp", "rtmps", "rtsp", "rtsps", "tcp", "udp")
_DEVICES = re.compile(r"(webcam|mic)(?::(\d{1,4}))?(?:\+(?!\1)(webcam|mic)(?::(\d{1,4}))?)?", re.I)
_LIKE_A_DEVICE = re.compile(r"(webcam|mic)([:+]|$)", re.I)
_LIKE_A_URL = re.compile(r"[a-z][a-z0-9+.-]+:[/\\]|[^/\\:]{2,}:.+@|\$\{\w+\}", re.I)
_VARIABLE = re.compile(r"\$\{(\w+)\}")


@dataclass(frozen=True)
class Devices:
    numbers: dict[str, int | None]
    """Under "webcam", "mic" or both, the device's number, or None for the default one."""


@dataclass(frozen=True)
class Stdin:
    pass


@dataclass(frozen=True)
class Recording:
    """A file that a cameras file names, so that a camera's settings can be tried on it."""

    path: Path


Location = Url | Devices | Stdin | Recording


def is_stream(location: str) -> bool:
    """Whether `location` is a URL, a device, standard input or a cameras file."""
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
    return parse_url(_VARIABLE.sub(_from_environment, text), SCHEMES)


def _from_environment(match: re.Match[str]) -> str:
    if not os.environ.get(match[1]):
        raise UsageError(f"the environment variable {match[1]} is not set")
    before, after = match.string[: match.start()], match.string[match.end() :]
    is_one_value = "://" in before and ("@" in after or before.endswith("="))
    return quote(os.fsencode(os.environ[match[1]]), safe="") if is_one_value else os.environ[match[1]]
