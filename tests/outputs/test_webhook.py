import base64
import logging
import ssl
import threading

import pytest

from streamer.errors import UsageError
from streamer.outputs import outbox
from streamer.outputs.tls import client_context
from streamer.outputs.webhook import Webhook
from streamer.web.live.metrics import exposition
from streamer.web.live.source_state import SourceState
from streamer.web.recording import Recording
from tests.outputs.made import RUN, Collector, as_json, dispatching, feed, header, log_of, start, status
from tests.outputs.receiver import receiver
from tests.support import eventually, free_port

RECORDS = log_of("a.mp4", [("dog", 1.0, 9.0)])
DELIVERED = as_json(RECORDS, run=RUN)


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
    with (
        receiver(port := free_port(), lambda: asked.set() or (released.wait() and 200)) as accepted,
        dispatching(cameras=["porch"], webhook=url(port)) as (outputs, _),
    ):
        outputs.send(header("porch", live=True))
        assert asked.wait(30)
        for number in range(1, 101):
            outputs.send(start("porch", number, "dog", number))
        outputs.add(Collector(seen := []))
        outputs.has_written("porch")
        outputs.send(status("porch"))
        assert eventually(lambda: seen)[0].undelivered == {"webhook": 95}
        released.set()
    assert [record.get("id") for _, record in accepted] == [None, 96, 97, 98, 99, 100]


def test_the_counter_of_undelivered_records_does_not_fall_when_they_are_delivered():
    def metrics():
        webhook.amend(record := status("porch"))
        (state := SourceState(Recording("porch"))).add(record)
        lines = exposition([state]).decode().splitlines()
        return [float(line.split()[-1]) for line in lines if 'output="webhook"' in line]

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
    monkeypatch.setattr(outbox, "DRAIN_TIMEOUT", 3600)
    stop = threading.Event()
    stop.set()
    feed(Webhook(url(free_port()), stop), RECORDS)
    assert "4 records were not delivered" in caplog.text


@pytest.mark.parametrize("password", ["hunter#2", "[hunter", "hunter/2", "hunter@2"])
def test_a_raw_password_is_sent_whole_and_to_the_host_after_it(password):
    with receiver(port := free_port()) as accepted:
        feed(Webhook(f"http://me:{password}@127.0.0.1:{port}/", threading.Event()), RECORDS[:1])
    assert base64.b64decode(accepted[0][0].headers["Authorization"].split()[1]).decode() == f"me:{password}"


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("127.0.0.1/hunter", "begins with one of http, https"),
        ("ftp://127.0.0.1/hunter", "protocol"),
        ("http:///hunter", "no valid HOST"),
        ("http://127.0.0.1:hunter/", "no valid HOST"),
        ("http://me:123/hunter@127.0.0.1/", "where the password in this address ends"),
    ],
)
def test_a_bad_address_is_refused_without_being_quoted(address, cause):
    with pytest.raises(UsageError, match=cause) as caught:
        Webhook(address, threading.Event())
    assert "hunter" not in str(caught.value)
    assert caught.value.__cause__ is None
