"""Posts each record to a URL."""

import base64
import contextlib
import http.client
import string
import threading
from collections.abc import Iterator
from urllib.parse import quote

from streamer.config.urls import parse_url
from streamer.events.records import LOGGED, AlertPicture
from streamer.outputs.destinations import Destinations
from streamer.outputs.outbox import Message, Outbox, Refused, Unreachable
from streamer.outputs.sink import Sink
from streamer.outputs.tls import client_context

TIMEOUT = 10.0
TOO_LARGE = 413
TRY_AGAIN = frozenset({408, 425, 429})


def open_sinks(destinations: Destinations, stop: threading.Event) -> Iterator[Sink]:
    yield Webhook(str(destinations.settings.webhook), stop, snapshots=destinations.settings.webhook_snapshots)


class Webhook(Outbox):
    """Redirects are not followed: they lead to a host that the user did not name, and turn a POST into a GET."""

    name = "webhook"

    def __init__(self, url: str, stop: threading.Event, *, snapshots: bool = False) -> None:
        self.takes = LOGGED + (AlertPicture,) * snapshots
        self._url = parse_url(url, ("http", "https"))
        self._tls = client_context() if self._url.secure else None
        parts = self._url.parts
        self._target = quote((parts.path or "/") + (f"?{parts.query}" if parts.query else ""), string.punctuation)
        self._headers = {"Content-Type": "application/json", "User-Agent": "streamer"}
        if login := self._url.login:
            self._headers["Authorization"] = f"Basic {base64.b64encode(':'.join(login).encode()).decode()}"
        super().__init__(f"webhook at {self._url}", stop)

    def deliver(self, message: Message) -> None:
        body = message.json
        if message.jpeg:
            body = f'{body[:-1]},"snapshot_base64":"{base64.b64encode(message.jpeg).decode()}"}}'
        try:
            with contextlib.closing(self._connection()) as connection:
                connection.request("POST", self._target, f"{body}\n".encode(), self._headers)
                status = connection.getresponse().status
        except OSError as error:
            raise Unreachable(error.strerror or "no answer") from None
        except http.client.HTTPException:  # its text could quote the request
            raise Unreachable("its answer is not HTTP") from None
        if status == TOO_LARGE and message.jpeg:  # the alert matters more than its picture
            self._warn_once(f"it answered {status}, so records are sent without their pictures")
            message.jpeg = b""
            self.deliver(message)
        elif status >= 500 or status in TRY_AGAIN:
            raise Unreachable(f"it answered {status}")
        elif status >= 300:
            raise Refused(f"it answered {status}" + (", a redirect: give the final address" if status < 400 else ""))

    def _connection(self) -> http.client.HTTPConnection:
        host, port = self._url.endpoint
        if self._tls:
            return http.client.HTTPSConnection(host, port, timeout=TIMEOUT, context=self._tls)
        return http.client.HTTPConnection(host, port, timeout=TIMEOUT)
