"""Follows redirects from HTTPS, and fetches what an HLS playlist names.

FFmpeg would, but it goes on to plain HTTP, and passes none of its TLS options on to a playlist's connections.
"""

import contextlib
import errno
import http.client
import re
import ssl
import string
import urllib.error
import urllib.request as web
from collections.abc import Generator, Iterator
from typing import Any
from urllib.parse import quote, unquote, urljoin, urlsplit

import av
from av.container import InputContainer

from streamer.errors import SourceError
from streamer.media.container import open_container
from streamer.media.threads import parked
from streamer.sources.live.playlists import ADDRESSES, is_master, one_rendition
from streamer.sources.live.tls import TlsConfig

# Only a container with a timeout can be interrupted. FFmpeg's own `rw_timeout` notices silence sooner.
DOWNLOAD_TIMEOUT = 60.0
LARGEST_PLAYLIST = 32 << 20
MOST_REDIRECTS = 8
HTTP_ERRORS = {401: av.HTTPUnauthorizedError, 403: av.HTTPForbiddenError, 404: av.HTTPNotFoundError}
# As FFmpeg asks for the segments. Some hosts refuse Python's.
USER_AGENT = "Lavf/{}.{}.{}".format(*av.library_versions["libavformat"])
DOWNGRADE = "it leads from https:// to plain http://, which anyone on the way could read or alter"


def is_playlist(url: str) -> bool:
    return url.startswith(("http://", "https://")) and url.partition("?")[0].lower().endswith(".m3u8")


def _without_login(url: str) -> str:
    return re.sub(r"^(\w+://)[^/?#]*@", r"\1", url)


def _resolve(base: str, reference: str) -> str:
    """Where `reference` leads from `base`. The login goes along to the same host only."""
    old, url = urlsplit(base), urljoin(base, reference)
    if old.scheme == "https" and re.match(r"(crypto[+:])?http:", url, re.I):
        raise SourceError(DOWNGRADE)
    origin = f"{old.scheme}://{old.netloc}/"
    return origin + url.removeprefix(bare) if url.startswith(bare := _without_login(origin)) else url


class _File:
    def __init__(self, pieces: Generator[bytes, None, None]) -> None:
        self._pieces, self._unread = pieces, b""
        self.close = pieces.close

    def read(self, size: int) -> bytes:
        self._unread = self._unread or next(self._pieces, b"")
        taken, self._unread = self._unread[:size], self._unread[size:]
        return taken


class _NoRedirects(web.HTTPErrorProcessor):
    def http_response(self, request: web.Request, response: http.client.HTTPResponse) -> Any:
        return response if 300 <= response.status < 400 else super().http_response(request, response)

    https_response = http_response


class Fetcher:
    """Also an `io_open` for PyAV. What that cannot fetch is empty, since PyAV may print an error, address and all."""

    def __init__(self, url: str, tls: TlsConfig, options: dict[str, str], timeout: float) -> None:
        self.failure: Exception | None = None
        self._playlists = {url}
        self._tls, self._options, self._timeout = tls, options, timeout
        self._cookies, self._logins = web.HTTPCookieProcessor(), web.HTTPPasswordMgrWithDefaultRealm()

    def __call__(self, url: str, flags: int, options: dict[str, str]) -> _File:
        return _File(self._pieces(url, options))

    def open(self, url: str, options: dict[str, str], **more: Any) -> InputContainer:
        """Through FFmpeg, which also decrypts segments. Raises FFmpegError or SourceError."""
        plain = url.removeprefix("crypto+")
        wrapper = url.removesuffix(plain)
        for _ in range(MOST_REDIRECTS):
            is_secure = plain.startswith("https:")
            request = self._cookies.http_request(web.Request(_without_login(plain)))
            cookie = {"headers": f"Cookie: {request.get_header('Cookie')}\r\n"} if request.has_header("Cookie") else {}
            target, checked = self._tls.prepare(plain, self._options | options | cookie)
            try:
                return open_container(
                    wrapper + target, options=checked | ({"max_redirects": "0"} if is_secure else {}), **more
                )
            except av.FFmpegError as error:
                if not is_secure or error.errno != errno.EIO:  # which stands for a redirect or a bad certificate too
                    raise
                with self._ask(plain) as answer:
                    if not (moved := _moved(plain, answer)):
                        raise
                plain = moved
        raise SourceError("it redirects without end")

    def download(self, url: str, options: dict[str, str]) -> Generator[bytes, None, None]:
        options = options | {"raw_packet_size": "65536"}
        with self.open(url, options, format="data", timeout=DOWNLOAD_TIMEOUT) as container:
            yield from (bytes(packet) for packet in container.demux() if packet.size)

    def _pieces(self, url: str, options: dict[str, str]) -> Generator[bytes, None, None]:
        try:
            is_text = url in self._playlists or is_playlist(url)
            yield from [self._playlist(url)] if is_text else self.download(url, options | self._options)
        except (av.FFmpegError, SourceError) as error:
            self.failure = error
        except ValueError:
            self.failure = SourceError("its playlist names something that is not an address")

    def _playlist(self, url: str) -> bytes:
        """Through Python, as only it tells where a redirect led."""
        for _ in range(MOST_REDIRECTS):
            with self._ask(url) as answer:
                if not (moved := _moved(url, answer)):
                    text = answer.read(LARGEST_PLAYLIST).decode("utf-8-sig", errors="replace")
                    break
            url = moved
        else:
            raise SourceError("it redirects without end")
        text = one_rendition(text) if is_master(text) else text
        text = ADDRESSES.sub(lambda address: _resolve(url, address[0]), text)
        self._playlists.update(ADDRESSES.findall(text) if is_master(text) else ())
        return text.encode()

    @contextlib.contextmanager
    def _ask(self, url: str) -> Iterator[http.client.HTTPResponse]:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https"):
            raise SourceError("it leads to something that is not a web address")
        if parts.username is not None:
            origin = _without_login(f"{parts.scheme}://{parts.netloc}/")
            self._logins.add_password(None, origin, unquote(parts.username), unquote(parts.password or ""))
        opener = web.build_opener(
            *([web.HTTPSHandler(context=self._tls.context)] if parts.scheme == "https" else []),
            web.HTTPBasicAuthHandler(self._logins),
            web.HTTPDigestAuthHandler(self._logins),
            self._cookies,
            _NoRedirects,
        )
        request = web.Request(quote(_without_login(url), string.punctuation), headers={"User-Agent": USER_AGENT})
        try:
            with parked(), opener.open(request, timeout=self._timeout) as answer:
                yield answer
        except av.FFmpegError:
            raise
        except urllib.error.HTTPError as error:
            error.close()
            raise HTTP_ERRORS.get(error.code, av.HTTPError)(error.code, f"it answered {error.code}") from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            cause = error.reason if isinstance(error, urllib.error.URLError) else error
            if isinstance(cause, ssl.SSLCertVerificationError):
                raise self._tls.refusal(cause) from None
            raise av.FFmpegError(errno.EPROTO, getattr(cause, "strerror", None) or "no answer") from None


def _moved(url: str, answer: http.client.HTTPResponse) -> str | None:
    location = answer.headers["Location"] if 300 <= answer.status < 400 else None
    return _resolve(url, location) if location else None
