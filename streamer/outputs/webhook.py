"""Posts each record to a URL."""

import base64
import contextlib
import http.client
import string
import threading
from urllib.parse import quote

from streamer.events.records import Record
from streamer.outputs.address import parse_address
from streamer.outputs.log import to_line
from streamer.outputs.outbox import Outbox, Refused, Unreachable
from streamer.outputs.tls import client_context

TIMEOUT = 10.0
TRY_AGAIN = frozenset({408, 425, 429})


class Webhook(Outbox):
    """Redirects are not followed: they lead to a host that the user did not name, and turn a POST into a GET."""

    name = "webhook"

    def __init__(self, url: str, stop: threading.Event) -> None:
        self._address = address = parse_address(url, "http", (80, 443))
        self._tls = client_context() if address.secure else None
        target = (address.path or "/") + (f"?{address.query}" if address.query else "")
        self._target = quote(target, safe=string.punctuation)
        self._headers = {"Content-Type": "application/json", "User-Agent": "streamer"}
        if address.user is not None:
            credentials = base64.b64encode(f"{address.user}:{address.password or ''}".encode()).decode()
            self._headers["Authorization"] = f"Basic {credentials}"
        super().__init__(f"webhook at {address}", stop)

    def deliver(self, record: Record) -> None:
        try:
            with contextlib.closing(self._connection()) as connection:
                connection.request("POST", self._target, to_line(record).encode(), self._headers)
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
        host, port = self._address.host, self._address.port
        if self._tls:
            return http.client.HTTPSConnection(host, port, timeout=TIMEOUT, context=self._tls)
        return http.client.HTTPConnection(host, port, timeout=TIMEOUT)
