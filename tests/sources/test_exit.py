"""No thread is inside FFmpeg when the interpreter finalises."""

import contextlib
import os
import socket
import subprocess
import sys
import threading

import av
import pytest

from streamer.media.threads import MediaThread
from tests.sources.rig import PATIENCE, begin, web_server
from tools.bench.exits import camera_url, end_a_run

# The handler is registered first, and so runs last.
PROGRAM = """
import atexit, sys, threading, time
def running():
    return [t.name for t in threading.enumerate() if t.name.startswith("streamer") and not getattr(t, "left_behind", 0)]
atexit.register(lambda: print("running:", running()))
import streamer
from tests.sources.rig import signals
records = streamer.annotate(sys.argv[1], model=signals())
next(records)
time.sleep(1.5)
if sys.argv[2] == "closed":
    records.close()
print("buffered")
sys.exit(7)
"""


def assert_exits_by_itself(source, generator="open", **more):
    command = [sys.executable, "-c", PROGRAM, str(source), generator]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **more)
    assert (result.returncode, result.stdout, result.stderr) == (7, "buffered\nrunning: []\n", "")


@pytest.mark.parametrize(
    ("camera", "ending"),
    [("healthy", "--duration"), ("healthy", "Ctrl-C"), ("stalled", "SIGTERM"), ("never answers", "SIGTERM")],
)
def test_the_command_ends_with_its_summary_and_status(clip, camera, ending):
    ended = end_a_run(camera, ending, clip, "--concepts=motion")
    assert (ended.status, ended.last_record) == (0, "summary"), ended.stderr


@pytest.mark.parametrize(
    ("camera", "generator"), [("healthy", "open"), ("stalled", "closed"), ("never answers", "open")]
)
def test_a_program_keeps_its_status_handlers_and_output(clip, camera, generator):
    with camera_url(camera, clip) as url:
        assert_exits_by_itself(url, generator)


def test_a_program_exits_in_the_middle_of_a_file(mp4):
    assert_exits_by_itself(mp4)


def test_a_program_exits_while_its_standard_input_is_silent(ts):
    reading, writing = os.pipe()
    with open(reading, "rb") as pipe, open(writing, "wb", buffering=0) as feeder:
        threading.Thread(target=feeder.write, args=[ts.read_bytes()], daemon=True).start()
        assert_exits_by_itself("-", stdin=pipe)


def test_a_program_exits_while_a_download_stalls(ts):
    def answer(handler):
        begin(handler, Content_Length=2 * ts.stat().st_size)
        handler.wfile.write(ts.read_bytes())
        handler.rfile.read()

    with web_server(answer=answer) as url:
        assert_exits_by_itself(f"{url}/clip.ts")


def test_the_command_does_not_wait_for_what_cannot_be_interrupted():
    stuck = "import time, streamer.cli, streamer.media.threads as t; t.MediaThread('lookup', lambda: time.sleep(999))"
    code = f"import atexit; atexit.register(print, 'finalising'); {stuck}; print('buffered'); streamer.cli.main(['x'])"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=PATIENCE)
    assert (result.returncode, result.stdout) == (2, "buffered\n")


def test_cancelling_interrupts_that_thread_alone():
    def read():
        with contextlib.suppress(av.FFmpegError):
            av.open(f"tcp://127.0.0.1:{server.getsockname()[1]}", timeout=10 * PATIENCE)

    with socket.create_server(("127.0.0.1", 0)) as server:
        cancelled, other = MediaThread("test", read), MediaThread("test", read)
        with server.accept()[0], server.accept()[0]:
            cancelled.cancel()
            cancelled.join(PATIENCE)
            other.join(0.3)
            assert not cancelled.is_alive() and other.is_alive()
