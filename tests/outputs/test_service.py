"""The manual's systemd unit, its passwords and its watchdog."""

import contextlib
import os
import re
import shlex
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from streamer.analyzers import ANALYZERS
from streamer.analyzers.base import Analysis, Analyzer
from streamer.config.credentials import load_credentials
from streamer.config.outputs import OutputSettings
from streamer.config.settings import Settings
from streamer.errors import UsageError
from streamer.events.records import Error, Progress
from streamer.outputs import watchdog
from streamer.runner import Runner
from tests.outputs.made import header, status, summary
from tests.support import STREAMER, eventually, ffmpeg, of_type, parse_log, program
from tools.cameras import CAMERA_CODECS, MockCamera

MANUAL = (Path(__file__).parents[2] / "docs/service.md").read_text("utf-8")
UNIT, CAMERAS = (re.search(f"```{kind}\n(.*?)```", MANUAL, re.DOTALL)[1] for kind in ("ini", "toml"))
FED = "WATCHDOG=1"


@pytest.fixture
def told(monkeypatch):
    """A function that gives what a notify socket has been sent since its last call."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(f"\0{(name := f'streamer-test-{os.urandom(8).hex()}')}")
        listener.setblocking(False)
        monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}")

        def drain():
            messages = []
            with contextlib.suppress(BlockingIOError):
                while True:
                    messages.append(listener.recv(4096).decode())
            return messages

        yield drain


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    options = f"-f lavfi -i testsrc2=s=160x120:r=15:d=8 -f lavfi -i sine=d=8 -g 15 {CAMERA_CODECS}"
    return ffmpeg(options, tmp_path_factory.mktemp("camera") / "camera.mkv")


def test_systemd_has_no_complaint_about_the_unit(tmp_path):
    def complaints(unit):
        (path := tmp_path / "streamer.service").write_text(unit.replace("/opt/streamer/bin/streamer", sys.executable))
        result = subprocess.run([program("systemd-analyze"), "verify", path], capture_output=True, text=True)
        return result.returncode, [line for line in result.stderr.splitlines() if "streamer" in line]

    assert complaints(UNIT) == (0, [])
    assert complaints(UNIT.replace("WatchdogSec", "WatchdogSeconds"))[1]
    assert {"Type=notify", "Restart=always", "WatchdogSec=60"} <= set(UNIT.splitlines())


def test_the_unit_s_command_takes_its_passwords_from_files_and_feeds_the_watchdog(footage, broker, told, tmp_path):
    secrets = {"PORCH_PASSWORD": "p@ss/w#rd $x", "STREAMER_MQTT": broker.url}
    (folder := tmp_path / "credentials").mkdir()
    for name in re.findall(r"^LoadCredential=(\w+):", UNIT, re.MULTILINE):
        (folder / name).write_text(secrets[name] + "\n")
    words = shlex.split(re.search("ExecStart=(.*)", UNIT)[1].replace("/etc/streamer/", ""))
    command, environment = [*STREAMER, *words[1:], "--port", "0"], os.environ | {"CREDENTIALS_DIRECTORY": str(folder)}
    with MockCamera(footage, login=f"admin:{secrets['PORCH_PASSWORD']}") as camera:
        cameras = CAMERAS.replace("192.168.1.20/stream2", camera.url.removeprefix("rtsp://"))
        (tmp_path / "cameras.toml").write_text(cameras.replace('"person", ', ""))
        with subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True) as service:
            heard = []
            try:
                eventually(lambda: heard.extend(told()) or heard.count(FED) >= 2 or service.poll() is not None, 120)
                eventually(lambda: "online" in broker.payloads("streamer/porch/availability") or service.poll())
            finally:
                service.terminate()
            messages = service.communicate()[1]
    assert service.returncode == 0, messages
    assert heard[0] == "READY=1" and "STATUS=analysing: porch" in heard
    log = (tmp_path / "events.jsonl").read_text()
    assert of_type(parse_log(log), "summary")[0]["analysed"] >= 2
    assert not re.search("w#rd|w%23rd|hunter", log + messages + str(heard))


def test_a_hung_analysis_starves_the_watchdog_while_another_camera_goes_on(footage, told, tmp_path, monkeypatch):
    free, stop, seconds = threading.Event(), threading.Event(), {"porch": 0, "yard": 0}

    class Hanging(Analyzer, Analysis):
        def start(self, source, wanted):
            (analysis := Hanging()).name = source.name
            return analysis

        def push(self, second):
            seconds[self.name] += 1
            assert self.name != "yard" or free.wait(120)
            return ()

    def wait_for_porch(more):
        goal = seconds["porch"] + more
        eventually(lambda: seconds["porch"] >= goal)

    monkeypatch.setattr("streamer.pipeline.pipeline.ANALYZERS", [*ANALYZERS, Hanging])
    free.set()
    with MockCamera(footage) as camera:
        (tmp_path / "cameras.toml").write_text("".join(f'[camera.{name}]\nurl = "{camera.url}"\n' for name in seconds))
        runner = Runner([tmp_path / "cameras.toml"], Settings(concepts="motion"), OutputSettings())
        (thread := threading.Thread(target=runner.run, args=[stop])).start()
        try:
            eventually(lambda: FED in told(), 120)
            free.clear()
            wait_for_porch(3)
            told()
            wait_for_porch(3)
            assert FED not in told()
            free.set()
            eventually(lambda: FED in told())
        finally:
            free.set()
            stop.set()
            thread.join()


def test_what_counts_as_progress(told, monkeypatch):
    def after(*records):
        for record in records:
            sink.write(record)
            heard.extend(told())
        return [heard.pop() for _ in range(len(heard))]

    def second(name):
        return Progress(source=name, start=0, end=1, sound_level=None)

    monkeypatch.setattr(watchdog, "LEAST_INTERVAL", 0)
    heard, (sink,) = [], watchdog.watchdogs(["porch", "yard", "locked"])
    with sink:
        assert not {"READY=1", FED} & set(after(header("porch", live=True), header("yard", live=True), second("porch")))
        assert after(Error(source="locked", message="wrong password")).count("READY=1") == 1
        assert FED not in after(status("yard"), second("porch"))
        assert after(status("yard", connected=False)) == [FED, "STATUS=analysing: porch; down: yard; failed: locked"]
        assert after(second("yard"), second("porch")).count(FED) == 1
        assert FED not in after(Error(source="yard", message="internal error"), summary("yard", 9), second("porch"))


def test_a_socket_that_is_gone_or_full_holds_nothing_up(told, monkeypatch, tmp_path):
    monkeypatch.setattr(watchdog, "LEAST_INTERVAL", 0)
    for sink in (*watchdog.watchdogs(["porch"]), watchdog.Watchdog(str(tmp_path / "gone"), ["porch"])):
        with sink:
            for _ in range(2000):
                sink.write(Progress(source="porch", start=0, end=1, sound_level=None))
    assert 0 < len(told()) < 2000


@pytest.fixture
def credential(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"CREDENTIALS_DIRECTORY": str(tmp_path)})
    (tmp_path / "other.key").write_bytes(b"\xff\0")
    return tmp_path / "PASSWORD"


@pytest.mark.parametrize("text", ["{}", "{}\n", "\ufeff{}\r\n", "\n {} \n\n"])
def test_a_password_is_read_as_editors_save_it(text, credential):
    credential.write_bytes(text.format("pä 'ss\\#=").encode())
    load_credentials()
    assert os.environ["PASSWORD"] == "pä 'ss\\#="


@pytest.mark.parametrize(
    "content", [b"", b"hunter\nhunter\n", "hunter".encode("utf-16"), b"hunter" * 5000], ids=range(4)
)
def test_a_file_that_is_no_password_is_named_and_not_quoted(content, credential):
    credential.write_bytes(content)
    with pytest.raises(UsageError, match="PASSWORD: ") as raised:
        load_credentials()
    assert "hunter" not in str(raised.value)
