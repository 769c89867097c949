"""The server's answers to programs, and its guards. Records are fed to it by the tests."""

import contextlib
import http.server
import json
import socket
import threading
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families

from streamer.errors import StreamerError, UsageError
from streamer.events.records import Error, EventStart, Progress, Status, Utterance, to_dict
from streamer.media.ring_buffer import PacketRingBuffer
from streamer.training.labels import read_labels
from streamer.web.live import event_stream, source_state
from streamer.web.live.guard import Guard
from streamer.web.live.labelling import Labeller
from streamer.web.live.monitor import Monitor
from streamer.web.live.server import serving
from tests.web.support import MARKUP, connect, event, get_json, header, request, said_by, scores, summary

TOKEN = "a+secret/of=some-length"
CAMERA = f"porch\\\n{MARKUP}"
DOG = {"source": "a.mp4", "run": None, "concept": "Big Dog", "start": 1, "end": 2.5, "present": True}
LABEL = {"add": DOG}


@pytest.fixture
def start(tmp_path, base_clip):
    """Starts a server with one camera and one finished file."""
    with contextlib.ExitStack() as stack:

        def start_(token=None, port=0):
            buffer = stack.enter_context(contextlib.closing(PacketRingBuffer(CAMERA)))
            monitor, labels = Monitor({"a.mp4": base_clip}, {CAMERA: buffer}), tmp_path / "taught/labels.csv"
            labeller, guard = Labeller(labels, monitor.states), Guard("127.0.0.1", token)
            address = stack.enter_context(serving(monitor, labeller, guard, "127.0.0.1", port))
            for record in header(CAMERA, live=True), header("a.mp4"), summary("a.mp4", 12):
                monitor.write(record)
            listed = request(address, "/sources", headers={"Authorization": f"Bearer {token}"})
            camera, file = (f"/{source['address']}" for source in json.loads(listed.content)["sources"])
            return SimpleNamespace(address=address, monitor=monitor, labels=labels, camera=camera, file=file)

        yield start_


@pytest.fixture
def server(start):
    return start()


def hear_a_second(server):
    server.monitor.write(Progress(source=CAMERA, start=3, end=4, sound_level=-30.0))


def status(**fields):
    return Status(source=CAMERA, end=5, **fields)


def listen(server, headers=()):
    connection = connect(server.address)
    connection.request("GET", "/events", headers=dict(headers))
    return connection.getresponse()


def next_message(stream):
    return dict(line.decode().strip().split(": ", 1) for line in iter(stream.readline, b"\n"))


def test_records_are_sent_as_events_and_resume_where_a_client_left_off(server):
    first, second = event(CAMERA, "dog", 1, 2), event(CAMERA, "cat", 3, 4)
    with listen(server) as stream:
        server.monitor.write(scores(CAMERA, 0, dog=0.5))
        server.monitor.write(first)
        message = next_message(stream)
        assert (stream.headers["Content-Type"], json.loads(message["data"])) == ("text/event-stream", to_dict(first))
    server.monitor.write(second)
    with listen(server, {"Last-Event-ID": message["id"]}) as stream:
        assert json.loads(next_message(stream)["data"]) == to_dict(second)
    with listen(server, {"Last-Event-ID": "0"}) as stream:
        assert json.loads(next_message(stream)["data"])["type"] == "source"


def test_a_client_that_stops_reading_holds_nobody_up_and_is_told_what_it_missed(start, monkeypatch):
    monkeypatch.setattr(event_stream, "BACKLOG", 10)
    server, total = start(), 300
    with listen(server) as stalled, listen(server) as prompt:
        for number in range(total):  # 30 MB, far more than sockets hold
            server.monitor.write(Utterance(source=CAMERA, start=number, end=total, text="x" * 100_000))
            assert json.loads(next_message(prompt)["data"])["start"] == number
        received = missed = 0
        while received + missed < total:
            message = next_message(stalled)
            missed += int(message["data"]) if message.get("event") == "dropped" else 0
            received += "id" in message
        assert missed and received + missed == total


def test_health_tells_a_quiet_camera_from_one_that_sends_nothing(server, monkeypatch):
    def health():
        response = request(server.address, "/health")
        return response.status, *json.loads(response.content)["sources"][CAMERA].values()

    assert health() == (503, "connecting", None)
    hear_a_second(server)
    assert health() == (200, "live", None)
    server.monitor.write(status(connected=False, reason="connection lost"))
    assert health() == (503, "down", "connection lost")
    server.monitor.write(status())
    monkeypatch.setattr(source_state, "STALLED_AFTER", 0)
    assert health() == (503, "stalled", None)
    server.monitor.write(Error(source=CAMERA, message="wrong password"))
    assert health() == (503, "failed", "wrong password")


def test_prometheus_reads_the_metrics(server):
    hear_a_second(server)
    began = EventStart(source=CAMERA, concept="dog", start=0, score=0.8)
    for record in scores(CAMERA, 1, dog=0.8), began, status(fps=15, delay=0.2, dropped={"frames": 7}):
        server.monitor.write(record)
    families = text_string_to_metric_families(request(server.address, "/metrics").content.decode())
    samples = {
        (sample.name, sample.labels.pop("source"), *sample.labels.values()): sample.value
        for one in families
        for sample in one.samples
    }
    wanted = {
        ("streamer_up", CAMERA): 1,
        ("streamer_frames_per_second", CAMERA): 15,
        ("streamer_sound_level_decibels", CAMERA): -30,
        ("streamer_score", CAMERA, "dog"): 0.8,
        ("streamer_event_open", CAMERA, "dog"): 1,
        ("streamer_events_total", CAMERA, "dog"): 1,
        ("streamer_events_total", CAMERA, "cat"): 0,
        ("streamer_dropped_total", CAMERA, "frames"): 7,
    }
    assert wanted.items() <= samples.items()


def test_labels_are_written_once_shown_after_a_restart_and_taken_back(start):
    server = start()
    for _ in range(2):
        assert request(server.address, "/labels", method="POST", body=LABEL).status == 200
    assert said_by(read_labels(server.labels)) == [("big_dog", "", 1, 2.5)]
    again = start()
    (shown,) = get_json(again.address, "/labels")["labels"]
    assert (DOG | {"concept": "big_dog"}).items() <= shown.items()
    removals = [request(again.address, "/labels", method="POST", body={"remove": [shown["id"]]}) for _ in range(2)]
    assert [removal.status for removal in removals] == [200, 409]
    assert len(server.labels.read_text().splitlines()) == 1


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"add": DOG | {"concept": "../"}}, "cannot name a concept"),
        ({"add": DOG | {"end": 1}}, "ends after it starts"),
        ({"add": DOG | {"end": float("nan")}}, "ends after it starts"),
        ({"add": DOG | {"end": 99}}, "past what has been annotated"),
        ({"add": DOG | {"event": "=1+1"}}, "begins with a letter"),
        ([LABEL], "Expected `object`"),
        (b"{", "Expecting"),
        ({"add": DOG | {"source": CAMERA, "run": "A"}}, "no longer held"),
        ({"add": DOG | {"source": "b.mp4"}}, "no longer held"),
    ],
)
def test_a_wrong_label_is_refused_with_the_cause(server, body, cause):
    response = request(server.address, "/labels", method="POST", body=body)
    assert response.status == 400 and cause in response.content.decode()
    assert not server.labels.exists()


def test_a_label_that_cannot_be_saved_is_not_shown_as_saved(server):
    server.labels.parent.write_text("a file where the folder should be")
    assert request(server.address, "/labels", method="POST", body=LABEL).status == 500
    assert get_json(server.address, "/labels")["labels"] == []


def test_a_port_in_use_is_named(start, server):
    with pytest.raises(StreamerError, match="already in use"):
        start(port=urlsplit(server.address).port)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example"])
def test_any_address_but_loopback_needs_a_long_token(host):
    with pytest.raises(UsageError, match="STREAMER_TOKEN"):
        Guard(host, None)
    with pytest.raises(UsageError, match="at least 16"):
        Guard(host, "short")
    assert Guard(host, TOKEN)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1", "Origin": "http://[::1]:1", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "127.0.0.1.example:1", "Origin": "http://127.0.0.1.example:1"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
def test_only_its_own_host_and_origin_may_read_or_write(server, headers, status):
    for path in "/", "/sources", "/metrics", f"{server.file}/media":
        assert request(server.address, path, headers=headers).status == status
    assert request(server.address, "/labels", method="POST", body=LABEL, headers=headers).status == status
    assert server.labels.exists() == (status == 200)


def test_a_form_cannot_post_a_label(server):
    form = {"Content-Type": "text/plain"}
    assert request(server.address, "/labels", method="POST", body=LABEL, headers=form).status == 415


def test_a_token_guards_every_address(start):
    server = start(TOKEN)
    paths = [
        "/",
        "/?token=wrong",
        "/events",
        "/health",
        "/metrics",
        "/sources",
        "/labels",
        server.file,
        f"{server.file}/media",
    ]
    for headers in {}, {"Authorization": "Bearer wrong-é"}, {"Cookie": "streamer=é"}:
        assert {request(server.address, path, headers=headers).status for path in paths} == {401}
    assert request(server.address, "/labels", method="POST", body=LABEL).status == 401
    proxied = {"Authorization": f"Bearer {TOKEN}", "Host": "cameras.example"}
    assert request(server.address, "/metrics", headers=proxied).status == 200


def test_a_malformed_request_is_not_logged(server, caplog):
    with socket.create_connection(("127.0.0.1", urlsplit(server.address).port)) as client:
        client.sendall(f"GET /?token={TOKEN} and more HTTP/1.1\r\n\r\n".encode())
        assert b" 400 " in client.recv(100)
    assert not caplog.records


def test_a_browser_gives_its_token_once_and_sees_names_as_text(start, open_page):
    server = start(TOKEN)
    page = open_page(f"{server.address}?token={TOKEN}")
    expect(page.locator("a.card strong").first).to_have_text(CAMERA)
    assert page.url == server.address and page.evaluate("() => document.cookie") == ""


class OtherSite(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<body>")


def test_another_website_in_a_signed_in_browser_gets_nothing(start, open_page):
    server = start(TOKEN)
    server.monitor.loop.call_soon_threadsafe(
        server.monitor.states[0].take_still, 0, b"GIF89a\1\0\1\0\0\0\0,\0\0\0\0\1\0\1\0\0\2\0;"
    )
    attempts = """async ([base, camera, file, label]) => {
        const loads = (tag, src, event) => new Promise((resolve) => {
            const node = Object.assign(document.createElement(tag), {src, onerror: () => resolve(false)});
            node.addEventListener(event, () => resolve(true));
        });
        const asks = (path, options) =>
            fetch(base + path, {credentials: "include", ...options}).then((answer) => answer.ok, () => false);
        const body = JSON.stringify(label);
        return Promise.all([
            asks("/sources"),
            loads("img", `${base}${camera}/stills/0`, "load"),
            loads("video", `${base}${file}/media`, "loadedmetadata"),
            asks("/labels", {method: "POST", body, headers: {"Content-Type": "application/json"}}),
        ]);
    }"""
    arguments = [server.address.rstrip("/"), server.camera, server.file, LABEL]
    page = open_page(f"{server.address}?token={TOKEN}")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), OtherSite) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
    assert page.evaluate(attempts, arguments) == [False] * 4 and not server.labels.exists()
    page.goto(server.address)
    assert page.evaluate(attempts, arguments) == [True] * 4
