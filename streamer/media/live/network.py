"""Opens URLs. FFmpeg's errors quote the whole URL, so none of them leaves this module."""

import errno
from collections.abc import Iterator
from pathlib import PurePosixPath
from urllib.parse import urlsplit

import av
from av.container import InputContainer

from streamer.errors import SourceError
from streamer.media.container import open_container
from streamer.media.live.feed import PROBING, Feed, Unavailable, stamped_on_arrival
from streamer.media.paths import MEDIA_SUFFIXES

# Longer than a feed's own timeout, for FFmpeg answers its first one with the frame that its parser held back.
OPEN_TIMEOUT = 8.0
# A live playlist is silent for the length of a segment.
PLAYLIST_TIMEOUT = 30.0
PLAYLISTS = frozenset({"hls", "dash"})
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
# Room for a key frame of several megapixels, which a camera sends all at once.
UDP_BUFFER = {"buffer_size": str(4 << 20)}

REFUSED = (av.HTTPUnauthorizedError, av.HTTPForbiddenError)
WRONG_PASSWORD = "the user name or password was refused (in an address, write % as %25)"
REASONS: dict[type, str] = {
    av.ExitError: "timed out",
    av.TimeoutError: "timed out",
    av.EOFError: "connection lost",
    av.HTTPNotFoundError: "no stream at this path (404)",
    av.InvalidDataError: "what it sent is not video or sound",
}
UNREACHABLE = frozenset({errno.ECONNREFUSED, errno.EHOSTUNREACH, errno.ENETUNREACH, errno.ETIMEDOUT})


def open_url(url: str, *, transport: str | None = None, hwaccel: str | None = None) -> Feed:
    """RTSP is tried over TCP and then over UDP, unless `transport` names one."""
    scheme = url.partition(":")[0].removesuffix("s")
    variants: list[dict[str, str]] = [{}]
    if scheme == "rtsp":
        transports = [transport] if transport else ["tcp", "udp"]
        variants = [{"rtsp_transport": one, **(UDP_BUFFER if one == "udp" else {})} for one in transports]
    timeout = PLAYLIST_TIMEOUT if scheme == "http" else OPEN_TIMEOUT  # there `rw_timeout` notices silence sooner
    failures: list[SourceError] = []
    for variant in variants:
        try:
            container = open_container(
                url, options=PROBING | OPTIONS[scheme] | variant, hwaccel=hwaccel, timeout=timeout
            )
        except REFUSED:
            failures = [SourceError(WRONG_PASSWORD)]
            break
        except av.FFmpegError as error:
            failures.append(Unavailable(reason_for(error, opening=True)))
            if isinstance(error, av.ExitError | av.HTTPNotFoundError) or error.errno in UNREACHABLE:
                break  # another transport would fare no better
        else:
            return _http_feed(container, url) if scheme == "http" else Feed(container)
    raise failures[0]  # out here, so that FFmpeg's error is not chained to it


def reason_for(error: Exception, *, opening: bool = False) -> str:
    """Why a connection failed, in words that hold no part of its URL."""
    number, text = getattr(error, "errno", None), getattr(error, "strerror", None)
    if number == errno.EIO:
        return "the host is unknown, or broke off the connection" if opening else "connection lost"
    return REASONS.get(type(error)) or (text or "connection lost").lower()


def named_like_a_file(url: str) -> bool:
    """Whether a URL looks like a download, for which a failure is final. Cameras use some suffixes too."""
    return url.startswith("http") and _suffix(url) in MEDIA_SUFFIXES - STREAMED_SUFFIXES


def _suffix(url: str) -> str:
    return PurePosixPath(urlsplit(url).path).suffix.lower()


def _http_feed(container: InputContainer, url: str) -> Feed:
    name = container.format.name
    if name in PLAYLISTS:
        return Feed(container, timeout=PLAYLIST_TIMEOUT, in_bursts=True, recording=bool(container.duration))
    has_end = name != "mpjpeg" and (container.size or 0) > 0
    if name in UNTIMED_PICTURES and not has_end:
        return _Pictures(container, clocked_here=True)
    return Feed(container, recording=has_end, named_like_a_file=_suffix(url) in MEDIA_SUFFIXES)


class _Pictures(Feed):
    """Motion JPEG carries no times, and FFmpeg would take it for 25 frames a second."""

    def packets(self) -> Iterator[av.Packet]:
        return stamped_on_arrival(super().packets())
