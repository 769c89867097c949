"""A real HTTP server on loopback, for a webhook to post to."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer


@contextlib.contextmanager
def receiver(port, answer=lambda: 200, tls=None):
    """A server whose list gets the request and record of each POST that it accepts."""
    accepted = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            record = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if (code := answer()) == 200:
                accepted.append((self, record))
            self.send_response(code)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", port), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield accepted
        server.shutdown()
