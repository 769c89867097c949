"""Whom to trust over TLS. Left alone, FFmpeg 8 checks no certificate, and FFmpeg 9 knows only Red Hat's CA file."""

import functools
import os
import re
import socket
import ssl
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import certifi

from streamer.errors import SourceError
from streamer.media.threads import parked
from streamer.sources.live.tunnel import Tunnel

PORTS = {"https": 443, "rtmps": 443, "rtsps": 322}
HANDSHAKE_TIMEOUT = 4.0
# There FFmpeg asks the system's store, and ignores `ca_file`.
IGNORES_CA_FILE = sys.platform == "win32"
HINT = 'to trust a camera\'s own certificate, give it as certificate = "FILE.pem" in a cameras file'


class TlsConfig:
    """The system's CAs, or else only what the file `certificate` holds or has signed, whatever host that names."""

    def __init__(self, certificate: Path | None = None) -> None:
        self._pinned = certificate is not None
        self._file = certificate or os.environ.get("SSL_CERT_FILE") or _system_authorities()

    def prepare(self, url: str, options: dict[str, str]) -> tuple[str, dict[str, str]]:
        """The address and options with which FFmpeg reaches only a server that is trusted."""
        parts = urlsplit(url)
        if IGNORES_CA_FILE and self._file and parts.scheme in PORTS:
            self.check(url)
            login, at, place = parts.netloc.rpartition("@")
            port = _tunnel(self._file, self._pinned, parts.hostname, parts.port or PORTS[parts.scheme]).server_address[
                1
            ]
            local = parts._replace(scheme=parts.scheme.removesuffix("s"), netloc=f"{login}{at}127.0.0.1:{port}")
            headers = options.get("headers", "") + f"Host: {place}\r\n"
            return local.geturl(), options | {"headers": headers, "http_proxy": "", "rtsp_transport": "tcp"}
        options = options | {"tls_verify": "1"} | ({"ca_file": str(self._file)} if self._file else {})
        # FFmpeg insists on a host name, and a camera's certificate seldom holds its address.
        if self._pinned and (shown := self.check(url)):
            options["verifyhost"] = _host_named_in(shown)
        return url, options

    def check(self, url: str) -> Any:
        """The certificate of a server, if it shows one. Raises SourceError with a reason, which FFmpeg lacks."""
        try:
            parts = urlsplit(url)
            if parts.scheme not in PORTS:
                return None
            with parked(), _connect(self.context, parts.hostname, parts.port or PORTS[parts.scheme]) as connection:
                return connection.getpeercert()
        except ssl.SSLCertVerificationError as error:
            raise self.refusal(error) from None
        except (OSError, ValueError):
            return None

    def refusal(self, error: ssl.SSLCertVerificationError) -> SourceError:
        reason = error.verify_message.rstrip(".")
        if self._pinned:
            return SourceError(f"its certificate does not pass against {self._file} ({reason})")
        return SourceError(f"its certificate is not trusted ({reason}); {HINT}")

    @functools.cached_property
    def context(self) -> ssl.SSLContext:
        return _context(self._file, self._pinned)


def _system_authorities() -> str | None:
    """A Python that was built elsewhere, such as uv's, may look for the system's file in the wrong place."""
    if IGNORES_CA_FILE:
        return None
    paths = ssl.get_default_verify_paths()
    in_folder = paths.capath and os.path.join(paths.capath, "ca-certificates.crt")
    return paths.cafile or (in_folder if in_folder and os.path.isfile(in_folder) else certifi.where())


def _context(file: Path | str | None, pinned: bool) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=file)
    except OSError:
        raise SourceError(f"{file} cannot be read as certificates in PEM form") from None
    context.check_hostname = not pinned
    context.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN  # not strict, as FFmpeg is not
    return context


def _connect(context: ssl.SSLContext, host: str | None, port: int) -> ssl.SSLSocket:
    with socket.create_connection((host, port), HANDSHAKE_TIMEOUT) as raw:
        return context.wrap_socket(raw, server_hostname=host)


@functools.cache
def _tunnel(file: Path | str, pinned: bool, host: str | None, port: int) -> Tunnel:
    return Tunnel(functools.partial(_connect, _context(file, pinned), host, port))


def _host_named_in(certificate: Any) -> str:
    names = [name for kind, name in certificate.get("subjectAltName", ()) if kind in ("DNS", "IP Address")]
    common = [name for part in certificate["subject"] for kind, name in part if kind == "commonName"]
    names += [name for name in common if not re.fullmatch(r"[\d.]+", name)]  # FFmpeg matches no address there
    if not names:
        raise SourceError("FFmpeg cannot check a certificate without a host name; have the camera make one with a name")
    return names[0]
