"""Speaks TLS on behalf of an FFmpeg that cannot be told whom to trust."""

import contextlib
import select
import socket
import socketserver
import ssl
import threading
from collections.abc import Callable

CHUNK = 1 << 16  # larger than a TLS record, so that nothing waits unseen by `select`


class Tunnel(socketserver.ThreadingTCPServer):
    """Joins each plain connection on loopback to a new one from `connect`. It adds no password of its own."""

    daemon_threads = True

    def __init__(self, connect: Callable[[], ssl.SSLSocket]) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self._connect = connect
        threading.Thread(target=self.serve_forever, name="streamer-tunnel", daemon=True).start()

    def finish_request(self, request: socket.socket, client_address: object) -> None:  # type: ignore[override]
        with contextlib.suppress(OSError), self._connect() as server:
            while True:
                for sender in select.select([request, server], [], [])[0]:
                    server.setblocking(False)  # what came may be a session ticket, and no data
                    try:
                        data = sender.recv(CHUNK)
                    except ssl.SSLWantReadError:
                        continue
                    if not data:
                        return
                    server.setblocking(True)
                    (server if sender is request else request).sendall(data)
