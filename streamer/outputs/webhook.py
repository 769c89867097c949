"""Posts each record to a URL."""

import base64
import contextlib
import http.client
import string
import threading
from collections.abc import Iterator
from urllib.parse import quote

from streamer.config.urls import parse_url
from streamer.outputs.destinations import Destinations
from streamer.outputs.outbox import Message, Outbox, Refused, Unreachable
from streamer.outputs.sink import Sink
from streamer.outputs.tls import client_context

TIMEOUT = 10.0
TRY_AGAIN = frozenset({408, 425, 429})


def open_sinks(destinations: Destinations, stop: threading.Event) -> Iterator[Sink]:
    yield Webhook(str(destinations.settings.webhook), stop)


class Webhook(Outbox):
    """Redirects are not followed: they lead to a host that the user did not name, and turn a POST into a GET."""

    name = "webhook"

    def __init__(self, url: str, stop: threading.Event) -> None:
        self._url = parse_url(url, ("http", "https"))
        self._tls = client_context() if self._url.secure else None
        parts = self._url.parts
        self._target = quote((parts.path or "/") + (f"?{parts.query}" if parts.query else ""), string.punctuation)
        self._headers = {"Content-Type": "application/json", "User-Agent": "streamer"}
        if login := self._url.login:
            self._headers["Authorization"] = f"Basic {base64.b64encode(':'.join(login).encode()).decode()}"
        super().__init__(f"webhook at {self._url}", stop)

    def deliver(self, message: Message) -> None:
        try:
            with contextlib.closing(self._connection()) as connection:
                connection.request("POST", self._target, f"{message.json}\n".encode(), self._headers)
                status = connection.getresponse().status
        except OSError as error:
            raise Unreachable(error.strerror or "no answer") from None
        except http.client.HTTPException:  # its text could quote the request
            raise Unreachable("its answer is not HTTP") from None
        if status >= 500 or status in TRY_AGAIN:
            raise Unreachable(f"it answered {status}")
        if status >= 300:
            raise Refused(f"it answered {status}" + (", a redirect: give the final address" if status < 400 else ""))

    def _connection(self) -> http.client.HTTPConnection:
        host, port = self._url.endpoint
        if self._tls:
            return http.client.HTTPSConnection(host, port, timeout=TIMEOUT, context=self._tls)
        return http.client.HTTPConnection(host, port, timeout=TIMEOUT)
