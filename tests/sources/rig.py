"""A model whose answers are plain from the clip, and the means to watch with it."""

import contextlib
import functools
import http.server
import ssl
import threading
import time
from dataclasses import dataclass

import numpy as np

from streamer.analyzers.base import Analysis, Analyzer
from streamer.config.cameras import find_cameras
from streamer.config.settings import Settings
from streamer.events.records import LOGGED, to_dict
from streamer.media.ring_buffer import Packets
from streamer.model.concept import CalibratedClassifier, Concept
from streamer.model.model import Model
from streamer.model.scorers import Linear
from streamer.pipeline.cameras import CameraManager
from streamer.pipeline.pipeline import Pipeline
from streamer.views.base import View
from tests.support import of_type, spans_in

RED, TONE = (0, 4), (5, 9)
"""When the 12 s test clip shows red, and when it beeps."""
PATIENCE = 60


@dataclass(frozen=True, kw_only=True)
class Redness(View, kind="test_redness"):
    medium = "picture"
    cost: float = 0.0

    def describe(self, second):
        time.sleep(self.cost)
        red, _, blue = second.picture.rgb(8, 8).mean(axis=(0, 1))
        return np.array([[red - blue > 150]], np.float32)


@dataclass(frozen=True, kw_only=True)
class Loudness(View, kind="test_loudness"):
    medium = "sound"

    def describe(self, second):
        return np.array([[second.sound.std() > 0.1]], np.float32)


def signals(picture_cost=0.0):
    """Finds `red` and `tone` where most of a window holds them."""
    most = Linear(np.array([20.0], np.float32), -11.0)
    concepts = {
        "red": Concept({"red": CalibratedClassifier(("red",), "picture", most)}),
        "tone": Concept({"tone": CalibratedClassifier(("tone",), "sound", most)}),
    }
    return Model("signals", {"red": Redness(cost=picture_cost), "tone": Loudness()}, concepts)


class Spy(Analyzer, Analysis):
    """Calls `see` with every second, on the thread that analyses it."""

    def __init__(self, see):
        self.see = see

    def start(self, source, wanted):
        return self

    def push(self, second):
        self.see(second)
        return ()


def watch(*locations, until=None, on_second=None, on_packets=None, **settings):
    """All logged records of a run, as dicts. It is stopped once `until(records)` holds."""
    settings = Settings(**{"model": signals(), "pad": 0, "gap": 0} | settings)
    records, stop = [], threading.Event()
    timer = threading.Timer(PATIENCE, stop.set)
    timer.start()
    try:
        manager = CameraManager(find_cameras(map(str, locations), settings), Pipeline(settings))
        for pipeline in manager.pipelines.values() if on_second else ():
            pipeline.analyzers = [*pipeline.analyzers, Spy(on_second)]
        for record in manager.records(LOGGED + (Packets,) * bool(on_packets), stop):
            if isinstance(record, Packets):
                on_packets(record)
                continue
            records.append(to_dict(record))
            if until and until(records):
                stop.set()
        assert timer.is_alive(), records
    finally:
        timer.cancel()
    return records


def has(kind, count=1):
    return lambda records: len(of_type(records, kind)) >= count


def assert_like_the_clip(records, expected=None):
    expected = expected or {"red": RED, "tone": TONE}
    found = spans_in(records)
    assert found.keys() == expected.keys(), records
    for concept, span in expected.items():
        np.testing.assert_allclose(found[concept], [span], atol=1, err_msg=concept)


def assert_nothing_lost(records):
    assert records[-1]["complete"] and not any(records[-1].get("dropped", {}).values()), records[-1]
    assert not of_type(records, "gap")


class Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(OSError):
            super().handle()


@contextlib.contextmanager
def web_server(folder=None, answer=None, certificate=None):
    """Serve a folder, or answer every request with `answer(handler)`. Gives the server's URL."""
    handler = type("Answering", (Quiet,), {"do_GET": answer}) if answer else functools.partial(Quiet, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http{'s' * bool(certificate)}://127.0.0.1:{server.server_port}"
        server.shutdown()


def begin(handler, status=200, **headers):
    handler.send_response(status)
    for name, value in headers.items():
        handler.send_header(name.replace("_", "-"), value)
    handler.end_headers()
