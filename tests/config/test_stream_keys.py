"""A key in a URL's path or query appears nowhere, and the source keeps a name of its own."""

import re
import stat

import pytest

from streamer.config.source_names import public_name
from tests.sources.rig import has, watch
from tests.support import cli
from tools.cameras import MockCamera, Play, free_port

PLACES = [
    "rtmp://host/live/{}",
    "rtmps://host:443/app/{}?x=1",
    "rtsps://host:7441/{}?enableSrtp",
    "rtsp://host/live/{}",
    "rtsp://host/admin/{}/stream1",
    "rtsp://host/cam;{}",
    "http://host/hls/{}.m3u8",
    "http://host/live/{}.flv",
    "http://host/live/{}.mp4",
    "http://host/{}/index.m3u8",
    "https://host/s/{}/holiday.mp4",
    "http://host/video.cgi?k={}",
    "http://host/video.cgi?stream={}&channel=1",
    "http://host/video.cgi?{}",
    "http://host/video.cgi?{}==",
    "http://host/video.cgi#{}",
]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("key", ["SECRET123", "swordfish", "x7-k2", "two words", "739184"])
def test_a_key_is_hidden_wherever_it_sits(place, key):
    name = public_name(place.format(key))
    assert key not in name and "://host" in name
    assert name == public_name(place.format(key)) != public_name(place.format("another"))


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("rtmp://host/live/stream1", "rtmp://host/live/***"),
        ("rtsp://host/live/garden", "rtsp://host/live/***"),
        ("https://host/9f8a7b6c5d4e.mp4", "https://host/***"),
        ("https://host/s/abc/holiday.mp4?dl=abc&v=2", "https://host/***/***/holiday.mp4?dl=***&v=2"),
    ],
)
def test_what_stays_of_an_address(address, shown):
    assert re.fullmatch(re.escape(shown) + r" \([0-9a-f]{8}\)", public_name(address))


@pytest.mark.parametrize(
    "address",
    [
        "rtsp://host/stream2",
        "rtsp://host:554/Streaming/Channels/101",
        "rtsp://host/cam/realmonitor?channel=1&subtype=0",
        "rtsp://host/h264Preview_01_sub",
        "rtsp://host/axis-media/media.amp?resolution=640x360",
        "rtsp://host/live/ch0",
        "rtsp://host/videoMain",
        "rtsp://host:8554/front_door",
        "rtmp://host/bcs/channel0_main.bcs?channel=0&stream=0",
        "rtmp://host/live/${KEY}",
        "http://host:8080/?action=stream",
        "http://host/cam/index.m3u8",
        "https://host/videos/Holiday%20in%20Rome_20240517.mp4",
        "udp://239.0.0.1:1234?localaddr=127.0.0.1",
        "webcam:1+mic",
        "-",
    ],
)
def test_an_ordinary_address_is_its_own_name(address):
    assert public_name(address) == address


def test_a_name_cannot_be_worked_out_elsewhere_and_survives_a_new_password(tmp_path, monkeypatch):
    here = public_name("rtmp://me:old@host/live/1234")
    assert here == public_name("rtmp://me:new@host/live/1234")
    monkeypatch.setattr("platformdirs.user_config_dir", lambda _: tmp_path)
    assert here != public_name("rtmp://host/live/1234")
    assert [stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()] == [0o600]


def test_a_name_is_stable_where_nothing_can_be_written(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr("platformdirs.user_config_dir", lambda _: tmp_path / "file/streamer")
    assert public_name("rtmp://host/live/1234") == "rtmp://host/live/***"


def test_no_record_holds_the_key(clip):
    with MockCamera(clip, Play(speed=6)) as camera:
        records = watch(f"{camera.url}/SECRET123", until=has("start"))
    assert "SECRET123" not in str(records)


def test_nor_does_an_internal_error(monkeypatch, caplog):
    def fail(camera, *_):
        raise RuntimeError(f"cannot open {camera.location.address!r}")

    monkeypatch.setenv("KEY", "SECRET123")
    monkeypatch.setattr("streamer.pipeline.cameras.open_source", fail)
    with caplog.at_level("DEBUG", "streamer"):
        (record,) = watch("rtmp://127.0.0.1/live/${KEY}")
    assert "cannot open" in record["message"] and "SECRET123" not in record["message"] + caplog.text


def test_nor_does_the_command_line(tmp_path):
    url = f"rtmp://127.0.0.1:{free_port()}/live/SECRET123"
    results = [
        cli("annotate", url, "--concepts", "motion", "--duration", 1, "-o", tmp_path / "log.jsonl"),
        cli(url),
        cli("devices", url),
        cli("train", url, "-o", tmp_path / "a.model"),
    ]
    written = [*(one.stdout + one.stderr for one in results), (tmp_path / "log.jsonl").read_text()]
    assert all("/live/***" in text and "SECRET123" not in text for text in written), written
