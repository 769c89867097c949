"""Fetches what an HLS playlist names. FFmpeg would, but passes none of its TLS options on to those connections."""

import errno
import http.client
import re
import ssl
import string
import urllib.error
import urllib.request as web
from collections.abc import Generator
from urllib.parse import quote, unquote, urljoin, urlsplit

import av

from streamer.errors import SourceError
from streamer.media.container import open_container
from streamer.media.live.tls import Trust
from streamer.media.threads import parked

# Only a container with a timeout can be interrupted. FFmpeg's own `rw_timeout` notices silence sooner.
DOWNLOAD_TIMEOUT = 60.0
LARGEST_PLAYLIST = 32 << 20
HTTP_ERRORS = {401: av.HTTPUnauthorizedError, 403: av.HTTPForbiddenError, 404: av.HTTPNotFoundError}
_ADDRESSES = re.compile(r'^[^#\s].*\S|(?<=URI=")[^"]+', re.M)


def is_playlist(url: str) -> bool:
    return url.startswith(("http://", "https://")) and url.partition("?")[0].lower().endswith(".m3u8")


def _without_login(url: str) -> str:
    return re.sub(r"^(\w+://)[^/?#]*@", r"\1", url)


def download(url: str, options: dict[str, str]) -> Generator[bytes, None, None]:
    """The bytes at a URL, through FFmpeg, which also decrypts segments. Raises FFmpegError."""
    options = options | {"raw_packet_size": "65536"}
    with open_container(url, format="data", options=options, timeout=DOWNLOAD_TIMEOUT) as container:
        yield from (bytes(packet) for packet in container.demux() if packet.size)


class _File:
    def __init__(self, pieces: Generator[bytes, None, None]) -> None:
        self._pieces, self._unread = pieces, b""
        self.close = pieces.close

    def read(self, size: int) -> bytes:
        self._unread = self._unread or next(self._pieces, b"")
        taken, self._unread = self._unread[:size], self._unread[size:]
        return taken


class Fetcher:
    """An `io_open` for PyAV. What cannot be fetched is empty, since PyAV may print an error, address and all."""

    def __init__(self, trust: Trust, options: dict[str, str], timeout: float) -> None:
        self.failure: Exception | None = None
        self._trust, self._options, self._timeout = trust, options, timeout
        self._cookies, self._logins = web.HTTPCookieProcessor(), web.HTTPPasswordMgrWithDefaultRealm()
        self._opener = web.build_opener(
            web.HTTPSHandler(context=trust.context),
            web.HTTPBasicAuthHandler(self._logins),
            web.HTTPDigestAuthHandler(self._logins),
            self._cookies,
        )

    def __call__(self, url: str, flags: int, options: dict[str, str]) -> _File:
        return _File(self._pieces(url, options))

    def _pieces(self, url: str, options: dict[str, str]) -> Generator[bytes, None, None]:
        try:
            yield from [self._playlist(url)] if is_playlist(url) else self._segment(url, options)
        except (av.FFmpegError, SourceError) as error:
            self.failure = error
        except ValueError:
            self.failure = SourceError("its playlist names something that is not an address")

    def _segment(self, url: str, options: dict[str, str]) -> Generator[bytes, None, None]:
        plain = url.removeprefix("crypto+")
        request = self._cookies.http_request(web.Request(_without_login(plain)))
        cookie = {"headers": f"Cookie: {request.get_header('Cookie')}\r\n"} if request.has_header("Cookie") else {}
        try:
            yield from download(url, options | self._options | cookie | self._trust.options(plain))
        except av.FFmpegError as error:
            if error.errno == errno.EIO:
                self._trust.check(plain)
            raise

    def _playlist(self, url: str) -> bytes:
        """Through Python, as only it tells where a redirect led. Addresses on the same host get the login."""
        try:
            parts = urlsplit(url)
            origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}/"
            if parts.username is not None:
                self._logins.add_password(None, origin, unquote(parts.username), unquote(parts.password or ""))
            address = quote(_without_login(url), string.punctuation)
            with parked(), self._opener.open(address, timeout=self._timeout) as answer:
                base, text = answer.url, answer.read(LARGEST_PLAYLIST).decode("utf-8-sig", errors="replace")
            base = base.replace(origin, f"{parts.scheme}://{parts.netloc}/", 1) if base.startswith(origin) else base
            return _ADDRESSES.sub(lambda address: urljoin(base, address[0]), text).encode()
        except urllib.error.HTTPError as error:
            error.close()
            raise HTTP_ERRORS.get(error.code, av.HTTPError)(error.code, f"it answered {error.code}") from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            cause = error.reason if isinstance(error, urllib.error.URLError) else error
            if isinstance(cause, ssl.SSLCertVerificationError):
                raise self._trust.refusal(cause) from None
            raise av.FFmpegError(errno.EPROTO, getattr(cause, "strerror", None) or "no answer") from None
