"""The address of a broker or webhook. Any part but its host and port may be a secret."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from streamer.errors import UsageError


@dataclass(frozen=True)
class Address:
    secure: bool
    host: str
    port: int
    user: str | None = field(repr=False)
    password: str | None = field(repr=False)
    path: str = field(repr=False)
    query: str = field(repr=False)

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def parse_address(url: str, scheme: str, ports: tuple[int, int]) -> Address:
    """Read a URL of `scheme`, or of that with an s for TLS. `ports` are the default for each."""
    # The example comes last and has no login, since whatever looks like one is cut out of every message.
    problem = UsageError(
        "in a password write / ? # as %2F %3F %23, and in a path write @ as %40; "
        f"the address must look like {scheme}://HOST[:PORT][/PATH] or {scheme}s://..."
    )
    try:
        parts = urlsplit(url.strip())
        port, host = parts.port, (parts.hostname or "").encode("idna").decode()
    except ValueError:
        raise problem from None
    # An @ after the host means that a raw password was cut in two, and that the "host" is a piece of it.
    if parts.scheme not in (scheme, f"{scheme}s") or "@" in parts.path + parts.query + parts.fragment:
        raise problem
    if not re.fullmatch(r"[\w.:%-]+", host):
        raise problem
    secure = parts.scheme != scheme
    user, password = (part and unquote(part) for part in (parts.username, parts.password))
    return Address(secure, host, port or ports[secure], user, password, parts.path, parts.query)
