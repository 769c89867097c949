"""Webcams, with FFmpeg's lavfi input in place of a camera, and microphones, with real PyAudio over an ALSA file."""

import errno
import os
import struct
import sys
from pathlib import Path

import av
import numpy as np
import pytest

from streamer.errors import SourceError
from streamer.sources.live import webcam
from streamer.sources.live.choice import Choice
from tests.sources.rig import RED, assert_like_the_clip, has, watch
from tests.support import cli, concepts_in, of_type, program
from tools.cameras import running

GRAPH = f"color=blue:s=160x120:r=30,drawbox=c=red:t=fill:enable='lt(t,{RED[1]})',format=yuyv422,realtime"
RAW_NUT = ["-c:v", "rawvideo", "-f", "nut"]
BEEP = (2, 6)
MAC = webcam.PLATFORMS["darwin"]


@pytest.fixture
def cameras(monkeypatch):
    """The list of plugged-in cameras, each named by its lavfi graph."""
    plugged = [av.DeviceInfo(GRAPH, "Test card", True, ["video"])]
    monkeypatch.setattr(av, "enumerate_input_devices", lambda _: plugged)
    monkeypatch.setitem(webcam.PLATFORMS, sys.platform, webcam.Platform("lavfi", "{}", ({},), "ask"))
    return plugged


@pytest.fixture
def microphone(tmp_path, monkeypatch):
    pytest.importorskip("pyaudio", reason="needs the mic extra")
    if sys.platform != "linux":
        pytest.skip("needs ALSA")
    times = np.arange(30 * 16_000) / 16_000
    sound = 100 + 16_000 * np.sin(2 * np.pi * 800 * times) * (times >= BEEP[0]) * (times < BEEP[1])
    sound.astype("<i2").tofile(tmp_path / "sound.raw")
    (tmp_path / "alsa.conf").write_text(
        f'pcm.default {{ type file; slave.pcm {{ type null }}; file "/dev/null"; infile "{tmp_path}/sound.raw" }}'
    )
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "alsa.conf"))


def test_a_webcam_and_a_microphone_share_one_clock(cameras, microphone, capfd):
    records = watch("webcam+mic", duration=8)
    assert_like_the_clip(records, {"red": RED, "tone": BEEP})
    assert records[0]["source"] == "webcam+mic" and not capfd.readouterr().err


def test_a_microphone_alone(microphone):
    assert_like_the_clip(watch("mic:0", duration=8), {"tone": BEEP})


def test_an_unplugged_webcam_is_waited_for(cameras):
    cameras[0].name = GRAPH + ",trim=end=1.5"
    camera = cameras[0]

    def replug(records):
        reason = records[-1].get("reason", "")
        if records[-1]["type"] == "status":
            cameras[:] = [camera] * reason.startswith("no webcam")
        return has("gap")(records)

    records = watch("webcam", until=replug)
    assert any("no webcam" in status.get("reason", "") for status in of_type(records, "status"))
    assert records[-1]["complete"]


def test_a_mac_camera_is_asked_for_a_rate_that_it_has_and_its_reads_are_retried(cameras, monkeypatch):
    asked, really_open = [], webcam.open_container

    class Impatient:
        def __init__(self):
            self._container = really_open(GRAPH, format="lavfi", options={})

        def __getattr__(self, name):
            return getattr(self._container, name)

        def demux(self):
            yield next(self._container.demux())
            av.error.err_check(-errno.EAGAIN)

    def open_as_a_mac(target, *, format, options):
        asked.append((format, target, options["framerate"]))
        if options["framerate"] != "25":
            av.error.err_check(-errno.EIO)
        return Impatient()

    cameras[:] = [av.DeviceInfo("0", "FaceTime HD Camera", False, ["video"])]
    monkeypatch.setitem(webcam.PLATFORMS, sys.platform, MAC)
    monkeypatch.setattr(webcam, "open_container", open_as_a_mac)
    records = watch("webcam", duration=6)
    assert asked == [("avfoundation", "0:none", "30"), ("avfoundation", "0:none", "25")]
    assert_like_the_clip(records, {"red": RED})


def test_raw_frames_outlive_a_device_that_lends_its_memory(cameras, monkeypatch, tmp_path):
    os.mkfifo(device := tmp_path / "video0")
    cameras[0].name = str(device)
    monkeypatch.setitem(webcam.PLATFORMS, sys.platform, webcam.Platform("nut", "{}", ({},), "", lends_memory=True))
    with running(program("ffmpeg"), "-v", "fatal", "-y", "-f", "lavfi", "-i", GRAPH, *RAW_NUT, device):
        records = watch("webcam", until=has("start"))
    assert concepts_in(records) == {"red"}


@pytest.mark.parametrize(
    ("platform", "listed", "numbered"),
    [
        ("linux", [("/dev/video10", "C", []), ("/dev/video2", "B", []), ("/dev/video0", "A", [])], "ABC"),
        ("darwin", [("0", "A", ["video"]), ("1", "Capture screen 0", ["video"]), ("0", "M", ["audio"])], "A"),
        ("win32", [("@device_pnp_z", "A", ["video"]), ("@cm", "M", ["audio"]), ("@sw", "B", ["video"])], "AB"),
    ],
)
def test_only_cameras_are_numbered(monkeypatch, platform, listed, numbered):
    devices = [av.DeviceInfo(name, description, False, kinds) for name, description, kinds in listed]
    monkeypatch.setattr(av, "enumerate_input_devices", lambda _: devices)
    monkeypatch.setitem(webcam.PLATFORMS, sys.platform, webcam.PLATFORMS[platform])
    assert "".join(camera.description for camera in webcam.list_webcams()) == numbered


def test_the_metadata_node_of_a_usb_camera_is_not_numbered(monkeypatch, tmp_path):
    fcntl = pytest.importorskip("fcntl")
    whole, capture, metadata = 0x84A00001, 0x04200001, 0x04A00000  # as uvcvideo answers
    nodes = {str(tmp_path / f"video{number}"): own for number, own in enumerate([capture, metadata] * 2)}

    def query(device, request, _):
        assert request == 0x80685600
        return struct.pack("16s32s32sIII12x", b"uvcvideo", b"Camera", b"usb-1", 0, whole, nodes[device.name])

    for node in nodes:
        Path(node).touch()
    monkeypatch.setattr(fcntl, "ioctl", query)
    monkeypatch.setattr(av, "enumerate_input_devices", lambda _: [av.DeviceInfo(n, "Camera", False, []) for n in nodes])
    monkeypatch.setitem(webcam.PLATFORMS, sys.platform, webcam.PLATFORMS["linux"])
    assert [Path(camera.name).name for camera in webcam.list_webcams()] == ["video0", "video2"]


def test_an_unplugged_device_is_not_replaced_by_the_one_that_takes_its_number():
    choice = Choice("webcam", 0)
    assert choice.among(["door", "desk"]) == 0
    with pytest.raises(SourceError, match="'door' is unplugged"):
        choice.among(["desk"])
    assert choice.among(["desk", "door"]) == 1


def test_missing_devices_say_what_to_do(cameras, microphone):
    assert "`streamer devices` lists" in watch("webcam:3")[1]["message"]
    assert "`streamer devices` lists" in watch("mic:99")[1]["message"]
    cameras.clear()
    assert "plug one in" in watch("webcam")[1]["message"]


def test_the_missing_extra_gives_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyaudio", None)
    assert "--extra mic" in watch("mic")[1]["message"]


def test_the_devices_command(microphone):
    result = cli("devices", env=os.environ)
    assert result.returncode == 0 and not result.stderr
    assert "webcam" in result.stdout and "mic:0      default (default)" in result.stdout
