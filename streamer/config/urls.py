"""Reads the URL of a camera, a broker or a webhook, whose password may be raw or percent-encoded."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import SplitResult, quote, unquote, urlsplit

from streamer.errors import UsageError, unknown

_HOST = re.compile(r"(\[[0-9a-f:.%\w]+\]|[\w.-]+)(:\d{1,5})?", re.I)
DEFAULT_PORTS = {"http": 80, "https": 443, "mqtt": 1883, "mqtts": 8883}


@dataclass(frozen=True)
class Url:
    """Any part but its host and port may be a secret."""

    address: str = field(repr=False)
    """Ready to connect to, secrets and all."""

    @property
    def parts(self) -> SplitResult:
        return urlsplit(self.address)

    @property
    def secure(self) -> bool:
        return self.parts.scheme.endswith("s")

    @property
    def endpoint(self) -> tuple[str, int]:
        """The host and port of a broker or webhook."""
        return (self.parts.hostname or "").encode("idna").decode(), self.parts.port or DEFAULT_PORTS[self.parts.scheme]

    @property
    def login(self) -> tuple[str, str] | None:
        user, password = self.parts.username, self.parts.password
        return None if user is None else (unquote(user), unquote(password or ""))

    def __str__(self) -> str:
        host, port = self.endpoint
        return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def parse_url(text: str, schemes: Sequence[str]) -> Url:
    """Raises UsageError, whose message quotes nothing that could be a secret."""
    scheme, slashes, rest = text.strip().partition("://")
    if not slashes or not scheme.isalnum():
        raise UsageError(f"an address begins with one of {', '.join(schemes)}, then a colon and two slashes")
    if (scheme := scheme.lower()) not in schemes:
        raise UsageError("give a file by its path" if scheme == "file" else unknown("protocol", scheme, schemes))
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
    url = Url(f"{scheme}://{_escaped(login)}@{place}" if login else f"{scheme}://{place}")
    if not _HOST.fullmatch(re.split("[/?#]", place, maxsplit=1)[0]) or not rest.isprintable() or not _splits(url):
        raise UsageError("this address has no valid HOST or HOST:PORT, or holds a control character")
    return url


def _splits(url: Url) -> bool:
    try:
        return bool((url.parts.hostname or "").encode("idna")) and url.parts.port != 0
    except ValueError:
        return False


def _escaped(login: str) -> str:
    """Percent-encode a user and password, unless they are so already."""
    is_raw = re.search("%(?![0-9a-f]{2})", login, re.I)
    return quote(login, safe=":!$&'()*,;=" + ("" if is_raw else "%"))
