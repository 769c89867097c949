"""Whom to trust over TLS. Left alone, FFmpeg 8 checks no certificate, and FFmpeg 9 knows only Red Hat's CA file."""

import os
import re
import socket
import ssl
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from streamer.errors import SourceError
from streamer.media.threads import parked

PORTS = {"https": 443, "rtmps": 443, "rtsps": 322}
HANDSHAKE_TIMEOUT = 4.0
HINT = 'to trust a camera\'s own certificate, give it as certificate = "FILE.pem" in a cameras file'


class Trust:
    """The system's CAs, or else only what the file `certificate` holds or has signed, whatever host that names."""

    def __init__(self, certificate: Path | None = None) -> None:
        self._pinned = certificate is not None
        self._file = certificate or os.environ.get("SSL_CERT_FILE") or ssl.get_default_verify_paths().cafile

    def options(self, url: str) -> dict[str, str]:
        """For FFmpeg. It insists on a host name, and a camera's certificate seldom holds its address."""
        options = {"tls_verify": "1"} | ({"ca_file": str(self._file)} if self._file else {})
        if self._pinned and (shown := self.check(url)):
            options["verifyhost"] = _host_named_in(shown)
        return options

    def check(self, url: str) -> Any:
        """The certificate of a server, if it shows one. Raises SourceError with a reason, which FFmpeg lacks."""
        try:
            parts = urlsplit(url)
            if parts.scheme not in PORTS:
                return None
            with (
                parked(),
                socket.create_connection((parts.hostname, parts.port or PORTS[parts.scheme]), HANDSHAKE_TIMEOUT) as raw,
                self.context.wrap_socket(raw, server_hostname=parts.hostname) as connection,
            ):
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

    @cached_property
    def context(self) -> ssl.SSLContext:
        try:
            context = ssl.create_default_context(cafile=self._file)
        except OSError:
            raise SourceError(f"{self._file} cannot be read as certificates in PEM form") from None
        context.check_hostname = not self._pinned
        context.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN  # not strict, as FFmpeg is not
        return context


def _host_named_in(certificate: Any) -> str:
    names = [name for kind, name in certificate.get("subjectAltName", ()) if kind in ("DNS", "IP Address")]
    common = [name for part in certificate["subject"] for kind, name in part if kind == "commonName"]
    names += [name for name in common if not re.fullmatch(r"[\d.]+", name)]  # FFmpeg matches no address there
    if not names:
        raise SourceError("FFmpeg cannot check a certificate without a host name; have the camera make one with a name")
    return names[0]
