"""Opens URLs. FFmpeg's errors quote the whole URL, so none of them leaves this module."""

import errno
import math
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import av
from av.container import InputContainer

from streamer.errors import SourceError
from streamer.media.clock import decoded_at
from streamer.media.container import open_container
from streamer.paths import MEDIA_SUFFIXES
from streamer.sources.live.feed import PROBING, SELF_CONTAINED, Feed, Unavailable, stamped_on_arrival
from streamer.sources.live.fetching import Fetcher, is_playlist
from streamer.sources.live.tls import TlsConfig

# Longer than a feed's own timeout, for FFmpeg answers its first one with the frame that its parser held back.
OPEN_TIMEOUT = 8.0
# A live playlist is silent for the length of a segment.
PLAYLIST_TIMEOUT = 30.0
# These would open other addresses, with no check of their certificates.
UNLISTED = {"format_whitelist": ",".join(sorted(av.formats_available - {"hls", "dash", "concat", "imf"}))}
UNTIMED_PICTURES = frozenset({"mpjpeg", "mjpeg", "jpeg_pipe"})
STREAMED_SUFFIXES = frozenset({".aac", ".flv", ".h264", ".jpg", ".mjpeg", ".mjpg", ".mp3", ".ogg", ".opus", ".ts"})
MICROSECONDS = str(int(OPEN_TIMEOUT * av.time_base))

# No whitelist holds `file`, so neither a playlist nor a redirect can lead to this machine's files.
# RTMP takes `timeout` as an order to listen for connections, so only RTSP is given that option.
RTSP = {"protocol_whitelist": "rtsp,rtsps,rtp,tcp,udp,tls", "timeout": MICROSECONDS}
OPTIONS = {
    "rtsp": RTSP,
    "rtmp": {"protocol_whitelist": "rtmp,rtmps,tcp,tls", "rw_timeout": MICROSECONDS},
    "http": {
        "protocol_whitelist": "http,https,tcp,tls,crypto,httpproxy",
        "rw_timeout": MICROSECONDS,
        "live_start_index": "-1",
        "pattern_type": "none",
    },
    "tcp": {"protocol_whitelist": "tcp"},
    "udp": {"protocol_whitelist": "udp", "overrun_nonfatal": "1"},
}
# FFmpeg cannot keep open a connection that is not its own.
FETCHED = {"http_persistent": "0", "http_multiple": "0"}
# UDP needs room for a key frame of several megapixels, which a camera sends all at once.
TRANSPORTS = {"tcp": {"rtsp_transport": "tcp"}, "udp": {"rtsp_transport": "udp", "buffer_size": str(4 << 20)}}

WRONG_PASSWORD = "the user name or password was refused (in an address, write % as %25)"
REFUSALS: dict[type, str] = {
    av.HTTPUnauthorizedError: WRONG_PASSWORD,
    av.HTTPForbiddenError: "access is forbidden (403); a link may have expired, or this user or machine is not allowed",
}
NO_DASH = "DASH (.mpd) cannot be read; most such servers also offer HLS (.m3u8)"
BROKE_OFF = "the host is unknown, or broke off the connection"
REASONS: dict[type, str] = {
    av.ExitError: "timed out",
    av.TimeoutError: "timed out",
    av.EOFError: "connection lost",
    av.HTTPNotFoundError: "no stream at this path (404)",
    av.InvalidDataError: "what it sent is not video or sound",
}
UNREACHABLE = frozenset({errno.ECONNREFUSED, errno.EHOSTUNREACH, errno.ENETUNREACH, errno.ETIMEDOUT})


class UrlOpener:
    """Opens one URL, again and again. RTSP is tried over TCP and then over UDP, unless `transport` names one."""

    def __init__(
        self, url: str, *, transport: str | None = None, certificate: Path | None = None, hwaccel: str | None = None
    ) -> None:
        self._url, self._tls, self._hwaccel = url, TlsConfig(certificate), hwaccel
        self._scheme = url.partition(":")[0].removesuffix("s")
        transports = [transport] if transport else list(TRANSPORTS)
        self._variants = [TRANSPORTS[one] for one in transports] if self._scheme == "rtsp" else [{}]
        self._is_playlist = is_playlist(url)
        self._played: dict[int, float] = {}

    def open(self) -> Feed:
        is_http = self._scheme == "http"
        if is_http and _suffix(self._url) == ".mpd":
            raise SourceError(NO_DASH)
        failures: list[SourceError] = []
        for variant in self._variants:
            try:
                container = self._container(PROBING | OPTIONS[self._scheme] | variant)
            except av.FFmpegError as error:
                if type(error) in REFUSALS:
                    failures = [SourceError(REFUSALS[type(error)])]
                    break
                kind = SourceError if is_http and _is_mistaken(self._url, error) else Unavailable
                failures.append(kind(reason_for(error, opening=True)))
                if isinstance(error, av.ExitError | av.HTTPNotFoundError) or error.errno in UNREACHABLE:
                    break  # another transport would fare no better
            else:
                return self._http_feed(container) if is_http else Feed(container)
        if str(failures[0]) == BROKE_OFF:
            self._tls.check(self._url)
        raise failures[0]  # out here, so that FFmpeg's error is not chained to it

    def open_through_a_copy(self) -> InputContainer:
        """Download to a temporary file, in which FFmpeg can seek though the server cannot."""
        copy = tempfile.TemporaryFile()  # noqa: SIM115 (the container keeps it open)
        try:
            copy.writelines(self._fetcher().download(self._url, {}))
            copy.seek(0)
            return open_container(copy, options=SELF_CONTAINED, hwaccel=self._hwaccel)
        except av.FFmpegError as error:
            reason = reason_for(error)
        copy.close()
        raise SourceError(reason)

    def _fetcher(self) -> Fetcher:
        return Fetcher(self._url, self._tls, OPTIONS["http"], OPEN_TIMEOUT)

    def _container(self, options: dict[str, str]) -> InputContainer:
        if self._scheme != "http":
            url, options = self._tls.prepare(self._url, options | UNLISTED)
            return open_container(url, options=options, hwaccel=self._hwaccel, timeout=OPEN_TIMEOUT)
        # Over HTTP, `rw_timeout` notices silence sooner.
        more: dict[str, Any] = {"hwaccel": self._hwaccel, "timeout": PLAYLIST_TIMEOUT}
        fetcher = self._fetcher()
        if not self._is_playlist:
            try:
                return fetcher.open(self._url, options | UNLISTED, **more)
            except av.FFmpegError as error:
                if error.errno != errno.EINVAL:  # its format is not on the whitelist
                    raise
        try:
            container = open_container(self._url, format="hls", options=options | FETCHED, io_open=fetcher, **more)
        except av.FFmpegError as error:
            failure = fetcher.failure or error
        else:
            self._is_playlist = True
            return container
        raise failure

    def _http_feed(self, container: InputContainer) -> Feed:
        name = container.format.name
        if name == "hls":
            return _Playlist(container, self._played)
        has_end = name != "mpjpeg" and (container.size or 0) > 0
        if name in UNTIMED_PICTURES and not has_end:
            return _Pictures(container, clocked_here=True)
        return Feed(container, recording=has_end, named_like_a_file=_suffix(self._url) in MEDIA_SUFFIXES)


def reason_for(error: Exception, *, opening: bool = False) -> str:
    """Why a connection failed, in words that hold no part of its URL."""
    number, text = getattr(error, "errno", None), getattr(error, "strerror", None)
    if number == errno.EIO:
        return BROKE_OFF if opening else "connection lost"
    return REASONS.get(type(error)) or (text or "connection lost").lower()


def named_like_a_file(url: str) -> bool:
    """Whether a URL looks like a download, for which a failure is final. Cameras use some suffixes too."""
    return url.startswith("http") and _suffix(url) in MEDIA_SUFFIXES - STREAMED_SUFFIXES


def _is_mistaken(url: str, error: av.FFmpegError) -> bool:
    """Whether a web server has answered for good. A live playlist is missing until its stream begins."""
    return isinstance(error, av.InvalidDataError | av.HTTPNotFoundError) and _suffix(url) != ".m3u8"


def _suffix(url: str) -> str:
    return PurePosixPath(re.sub(r"^\w+://[^/?#]*|[?#].*", "", url)).suffix.lower()


class _Playlist(Feed):
    """Begins at its newest segment. If the playlist has frozen, that one was `played` before, and is passed over."""

    def __init__(self, container: InputContainer, played: dict[int, float]) -> None:
        super().__init__(container, timeout=PLAYLIST_TIMEOUT, in_bursts=True, recording=bool(container.duration))
        self._played = played

    def packets(self) -> Iterator[av.Packet]:
        earlier = dict(self._played)
        for packet in super().packets():
            time = decoded_at(packet)
            if not 0 <= earlier.get(packet.stream_index, -math.inf) - time < PLAYLIST_TIMEOUT:
                earlier.pop(packet.stream_index, None)
                self._played[packet.stream_index] = time
                yield packet


class _Pictures(Feed):
    """Motion JPEG carries no times, and FFmpeg would take it for 25 frames a second."""

    def packets(self) -> Iterator[av.Packet]:
        return stamped_on_arrival(super().packets())
