import contextlib
import json
import logging
import ssl
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from streamer.outputs.delivery import Delivery

from streamer.errors import UsageError
from streamer.outputs import outbox
from streamer.outputs.tls import client_context
from streamer.outputs.webhook import Webhook
from streamer.web.live.metrics import exposition
from streamer.web.live.source_state import SourceState
from streamer.web.recording import Recording
from tests.outputs.made import RUN, Collector, feed, header, log_of, start, status
from tests.support import eventually, free_port

RECORDS = log_of("a.mp4", [("dog", 1.0, 9.0)])
DELIVERED = [record | {"run": RUN} for record in RECORDS]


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


def url(port):
    return f"http://me:hunter%402@127.0.0.1:{port}/hunter3/café?token=hunter4"


@pytest.fixture(autouse=True)
def no_secret_is_logged(caplog, monkeypatch):
    monkeypatch.setattr(outbox, "FIRST_RETRY", 0.01)
    caplog.set_level(logging.INFO)
    yield
    assert not any("hunter" in record.getMessage() for record in caplog.get_records("call"))


def test_each_record_is_posted_once_in_order():
    with receiver(port := free_port()) as accepted:
        feed(Webhook(url(port), threading.Event()), [status("a.mp4"), *RECORDS])
    assert [record for _, record in accepted] == DELIVERED
    request = accepted[0][0]
    assert request.path == "/hunter3/caf%C3%A9?token=hunter4"
    assert request.headers["Authorization"] == "Basic bWU6aHVudGVyQDI="
    assert request.headers["Content-Type"] == "application/json"


def test_delivery_resumes_after_an_outage_and_errors(caplog):
    with Webhook(url(port := free_port()), threading.Event()) as webhook:
        for record in RECORDS:
            webhook.write(record)
        eventually(lambda: webhook.undelivered == len(RECORDS))
        answers = iter([503, 200, 429, 200, 200, 200])
        with receiver(port, answers.__next__) as accepted:
            eventually(lambda: len(accepted) == len(RECORDS) and not webhook.undelivered)
    assert [record for _, record in accepted] == DELIVERED
    assert "Connection refused; records will wait" in caplog.text
    assert "delivering again" in caplog.text


@pytest.mark.parametrize("code", [302, 404])
def test_a_refused_record_is_counted_and_blocks_no_other(code, caplog):
    with receiver(port := free_port(), iter([200, code, code, 200]).__next__) as accepted:
        feed(Webhook(url(port), threading.Event()), RECORDS)
    assert [record["type"] for _, record in accepted] == ["source", "summary"]
    assert caplog.text.count(f"it answered {code}") == 1
    assert "2 records were not delivered" in caplog.text


def test_a_stalled_receiver_holds_nothing_up_and_the_newest_records_are_kept(monkeypatch):
    monkeypatch.setattr(outbox, "CAPACITY", 5)
    asked, released = threading.Event(), threading.Event()
    with receiver(port := free_port(), lambda: asked.set() or (released.wait() and 200)) as accepted:
        sending = Delivery(webhook=url(port))
        with sending.open(files=[], live=True, stop=threading.Event()) as outputs:
            outputs.send(header("porch", live=True))
            assert asked.wait(30)
            for number in range(1, 101):
                outputs.send(start("porch", number, "dog", number))
            outputs.add(Collector(seen := []))
            outputs.wait()
            outputs.send(status("porch"))
            assert eventually(lambda: seen)[0]["undelivered"] == {"webhook": 95}
            released.set()
    assert [record.get("id") for _, record in accepted] == [None, 96, 97, 98, 99, 100]


def test_the_counter_of_undelivered_records_does_not_fall_when_they_are_delivered():
    def metrics():
        (station := SourceState(Recording("porch"))).write(webhook.amend(status("porch")))
        return [float(line.split()[-1]) for line in exposition([station]).splitlines() if 'output="webhook"' in line]

    with Webhook(url(port := free_port()), threading.Event()) as webhook:
        for record in RECORDS:
            webhook.write(record)
        eventually(lambda: metrics() == [0, 4])
        with receiver(port, iter([200, 404, 200, 200]).__next__):
            eventually(lambda: metrics() == [1, 0])


def test_a_private_authority_passes_where_python_is_strict(private_authority):
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(*private_authority)
    with receiver(port := free_port(), tls=tls) as accepted:
        feed(Webhook(f"https://127.0.0.1:{port}/", threading.Event()), RECORDS)
    assert [record for _, record in accepted] == DELIVERED


def test_public_authorities_are_known_where_python_finds_none(monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setattr(ssl.SSLContext, "load_default_certs", lambda *_: None)
    assert client_context().cert_store_stats()["x509_ca"] > 50


def test_stopping_gives_up_on_a_receiver_that_is_down(caplog, monkeypatch):
    monkeypatch.setattr(outbox, "PATIENCE", 3600)
    stop = threading.Event()
    stop.set()
    feed(Webhook(url(free_port()), stop), RECORDS)
    assert "4 records were not delivered" in caplog.text


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1/hunter", "ftp://127.0.0.1/hunter", "http:///hunter", "http://me:hunter#2@127.0.0.1/"),
        *("http://me:123/hunter@127.0.0.1/", "http://me:[hunter@127.0.0.1/", "http://127.0.0.1:hunter/"),
    ],
)
def test_a_bad_address_is_refused_without_being_quoted(address):
    with pytest.raises(UsageError, match=r"must look like http://HOST") as caught:
        Webhook(address, threading.Event())
    assert "hunter" not in str(caught.value)
    assert caught.value.__cause__ is None
