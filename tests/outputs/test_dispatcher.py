"""No sink holds up another, or the exit."""

import contextlib
import os
import subprocess
import threading
import time

import pytest

from streamer.outputs import dispatcher
from streamer.outputs.dispatcher import Dispatcher
from streamer.outputs.documents import TextPipe
from streamer.outputs.log import JsonLines
from tests.outputs.made import Collector, as_json, header, start
from tests.support import STREAMER, eventually, ffmpeg, parse_log
from tools.cameras import CAMERA_CODECS, MockCamera

EVENTS = [start("a", number, "dog", number) for number in range(3000)]


@pytest.fixture
def fifo(tmp_path, monkeypatch):
    monkeypatch.setattr(dispatcher, "CAPACITY", 100)
    monkeypatch.setattr(dispatcher, "DRAIN_TIMEOUT", 0.05)
    os.mkfifo(tmp_path / "pipe")
    return tmp_path / "pipe"


def test_a_file_loses_nothing_to_a_slow_reader(fifo):
    def read_late():
        time.sleep(0.7)
        read.extend(parse_log(fifo.read_text()))

    read = []
    (reader := threading.Thread(target=read_late)).start()
    with Dispatcher(threading.Event()) as outputs:
        outputs.add(TextPipe(fifo, JsonLines))
        for record in [header("a"), *EVENTS]:
            outputs.send(record)
    reader.join()
    assert read == as_json([header("a"), *EVENTS]) and not outputs.failed


def test_a_camera_goes_on_without_a_reader_and_says_what_was_lost(fifo, caplog):
    with Dispatcher(threading.Event()) as outputs:
        outputs.add(TextPipe(fifo, JsonLines))
        outputs.add(Collector(seen := []))
        for record in [header("a", live=True), *EVENTS[:300]]:
            outputs.send(record)
            outputs.has_written("a")
    assert len(seen) == 301 and outputs.failed and "301 records were not written" in caplog.text


def test_a_full_stdout_stalls_neither_mqtt_nor_sigterm(broker, tmp_path):
    footage = ffmpeg(f"-f lavfi -i testsrc2=s=160x120:r=15:d=6 {CAMERA_CODECS}", tmp_path / "moving.mkv")
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(writing, b"\n")
    os.set_blocking(writing, True)
    with MockCamera(footage) as camera, open(reading), open(writing, "w") as full:
        (tmp_path / "cameras.toml").write_text(f'[camera.porch]\nurl = "{camera.url}"\n')
        command = [*STREAMER, "annotate", tmp_path / "cameras.toml", "--concepts", "motion", "--mqtt", broker.url]
        with subprocess.Popen([*command, "--format", "text"], stdout=full, stderr=subprocess.PIPE, text=True) as run:
            try:
                eventually(lambda: "ON" in broker.payloads("streamer/porch/motion/state"), 60)
                run.terminate()
                assert run.wait(20) == 1 and "records were not written" in run.stderr.read()
            finally:
                run.kill()
    broker.wait_for("streamer/porch/motion/state", "OFF")
    broker.wait_for("streamer/porch/availability", "offline")
