"""A stream whose codec changes, or that stops decoding, within one connection."""

import contextlib
import socket
import threading
import time

import av
import pytest

from streamer.sources.live import health
from streamer.sources.live.connection import UNDECODABLE
from tests.sources.rig import has, watch
from tests.support import ffmpeg, of_type

H264, HEVC = "libx264 -bf 0", "libx265 -x265-params log-level=none"
SECONDS = 4


def segment(path, colour, loudness, video, sound):
    return ffmpeg(
        f"-f lavfi -i color={colour}:s=160x120:r=10 -f lavfi -i aevalsrc={loudness}*sin(5000*t):s=48000 "
        f"-t {SECONDS} -g 10 -c:v {video} -c:a {sound}",
        path,
    ).read_bytes()


@contextlib.contextmanager
def one_connection(*segments):
    """Sends each in half of real time, and then keeps the connection open. It never takes a second one."""

    def send():
        with server.accept()[0] as connection, contextlib.suppress(OSError):
            for data in segments:
                step = len(data) // 20 + 1
                for offset in range(0, len(data), step):
                    connection.sendall(data[offset : offset + step])
                    time.sleep(SECONDS / 40)
            connection.recv(1)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=send, daemon=True).start()
        yield f"tcp://127.0.0.1:{server.getsockname()[1]}"


@pytest.mark.parametrize(
    ("before", "after"),
    [((HEVC, "aac"), (H264, "aac")), ((H264, "aac"), (H264, "mp2")), ((H264, "mp2"), (HEVC, "aac"))],
    ids=["picture", "sound", "both"],
)
def test_another_codec_is_a_gap_and_then_events_again(tmp_path, before, after):
    first, second = segment(tmp_path / "a.ts", "blue", 0.01, *before), segment(tmp_path / "b.ts", "red", 0.5, *after)
    with one_connection(first, second, second) as url:
        records = watch(url, until=has("start", 2))
    gaps = of_type(records, "gap")
    assert {gap["reason"] for gap in gaps} == {"the codec changed"} and records[-1]["complete"]
    assert gaps[0]["start"] == pytest.approx(SECONDS, abs=0.8)  # B-frames and sound make a segment longer
    assert {start["concept"] for start in of_type(records, "start")} == {"red", "tone"}


def spoiled(path, kind):
    """The same stream, with nothing in one kind of packets that a decoder can use."""
    with av.open(path) as source, av.open(copy := path.with_name("spoiled.ts"), "w") as output:
        streams = [output.add_stream_from_template(stream) for stream in source.streams]
        for packet in source.demux():
            if packet.size:
                if packet.stream.type == kind:
                    head = b"\0\0\0\1\x09\xf0\0\0\1\x41" if kind == "video" else bytes(packet)[:7]
                    packet.update((head + b"\x01" * packet.size)[: packet.size])
                packet.stream = streams[packet.stream_index]
                output.mux(packet)
    return copy.read_bytes()


def test_status_says_so_while_the_picture_cannot_be_decoded(tmp_path, monkeypatch):
    monkeypatch.setattr(health, "STATUS_SECONDS", 0.2)
    good = segment(tmp_path / "a.ts", "red", 0.5, H264, "aac")
    with one_connection(good, spoiled(tmp_path / "a.ts", "video"), good) as url:
        records = watch(url, until=lambda records: "problem" in str(records) and records[-1].get("fps"))
    troubled = [status for status in of_type(records, "status") if "problem" in status]
    assert {(status["problem"], status["fps"]) for status in troubled} == {(UNDECODABLE["video"], 0)}
    assert records[-1]["complete"]


@pytest.mark.parametrize("kind", ["video", "audio"])
def test_what_stops_decoding_does_not_look_healthy(tmp_path, kind):
    good = segment(tmp_path / "a.ts", "red", 0.5, H264, "aac")
    bad = spoiled(tmp_path / "a.ts", kind)
    with one_connection(good, bad, bad) as url:
        records = watch(url, until=lambda records: records[-1].get("connected") is False)
    assert UNDECODABLE[kind] in [status.get("reason") for status in of_type(records, "status")]
    assert not records[-1]["complete"] and records[-1]["problem"] == UNDECODABLE[kind]
