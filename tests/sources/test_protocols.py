"""Each kind of URL, and standard input."""

import contextlib
import io
import itertools
import os
import subprocess
import threading
import time

import pytest

from tests.sources.rig import (
    RED,
    assert_like_the_clip,
    assert_nothing_lost,
    begin,
    has,
    signals,
    watch,
    web_server,
)
from tests.support import concepts_in, ffmpeg, of_type, photo, program, spans_in
from tools.cameras import MediaMtx, free_port, running


def test_rtsp_rtmp_and_hls_from_a_real_server(mp4, tmp_path):
    program("mediamtx")
    with MediaMtx(tmp_path, password="p@ss!") as server:
        server.publish(mp4, "cam")
        urls = [server.url("rtsp", "cam", "admin:p@ss!"), server.url("hls", "cam", "admin:p%40ss!")]
        urls.append(server.url("rtmp", "cam?user=admin&pass=p@ss!".replace("@", "%40")))
        wrong = server.url("rtsp", "cam", "admin:wrong")

        def tones(records):
            """Each source's first tone that it did not join in the middle of."""
            joined = {one["source"]: one["end"] for one in reversed(of_type(records, "status")) if one["connected"]}
            ended = [event for event in of_type(records, "end") if event["concept"] == "tone"]
            return {event["source"]: event for event in reversed(ended) if event["start"] > joined[event["source"]] + 1}

        records = watch(*urls, wrong, until=lambda records: len(tones(records)) == 3)
    for source, tone in tones(records).items():
        own = [record for record in records if record["source"] == source]
        assert own[0]["live"] and own[-1]["complete"]
        assert tone["end"] - tone["start"] == pytest.approx(4, abs=1)
    assert [error["message"][:37] for error in of_type(records, "error")] == ["the user name or password was refused"]
    assert "ss!" not in str(records)


@pytest.mark.parametrize("scheme", ["tcp", "udp"])
def test_mpeg_ts_over_a_bare_socket(mp4, scheme):
    url = f"{scheme}://127.0.0.1:{free_port()}"
    sending = ["-v", "fatal", "-re", "-stream_loop", "-1", "-i", mp4, "-c", "copy", "-f", "mpegts"]
    with running(program("ffmpeg"), *sending, url + {"tcp": "?listen=1", "udp": "?localaddr=127.0.0.1"}[scheme]):
        records = watch(url + {"tcp": "", "udp": "?localaddr=127.0.0.1"}[scheme], until=has("start"))
    assert concepts_in(records) & {"red", "tone"} and records[-1]["complete"]


@pytest.mark.parametrize("rate", [5, 30])
def test_motion_jpeg_is_timed_by_its_arrival(tmp_path, rate):
    red, blue = (
        ffmpeg(f"-f lavfi -i color={c}:s=320x240,noise=alls=20 -frames:v 1", tmp_path / f"{c}.jpg")
        for c in ("red", "blue")
    )

    def answer(handler):
        begin(handler, Content_Type="multipart/x-mixed-replace; boundary=frame")
        began = time.monotonic()
        for index in itertools.count():
            time.sleep(max(began + index / rate - time.monotonic(), 0))
            jpeg = (red if index / rate < RED[1] else blue).read_bytes()
            head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
            handler.wfile.write(head + jpeg + b"\r\n")

    with web_server(answer=answer) as url:
        assert_like_the_clip(watch(f"{url}/video.cgi", duration=7), {"red": RED})


@pytest.mark.parametrize("name", ["clip.mkv", "clip.ts", "clip.m3u8", "no-suffix"])
def test_downloads_and_finished_playlists_end_and_never_drop(mp4, tmp_path, name):
    ffmpeg(
        f"-i {mp4} -c copy " + {"clip.m3u8": "-hls_list_size 0", "no-suffix": "-f flv"}.get(name, ""), tmp_path / name
    )
    seen = []

    def dawdle(second):
        seen.append(second)
        time.sleep(2.0 * (len(seen) == 1))

    with web_server(tmp_path) as url:
        records = watch(f"{url}/{name}", on_second=dawdle)
    assert_like_the_clip(records)
    assert_nothing_lost(records)
    assert not records[0]["live"] and len(seen) >= 12
    assert all(second.picture and not second.hurried for second in seen[:12])


def test_an_mp4_with_its_index_last_is_downloaded_from_a_server_that_cannot_seek(base_clip, tmp_path):
    ffmpeg(f"-i {base_clip} -c copy", tmp_path / "late.mp4")
    with web_server(tmp_path) as url:
        records = watch(f"{url}/late.mp4")
    assert_nothing_lost(records)
    assert records[-1]["analysed"] == 12 and records[-1]["damaged_packets"] == 0


def test_a_download_of_unstated_length_is_read_once(ts):
    def answer(handler):
        begin(handler)
        handler.wfile.write(ts.read_bytes())

    with web_server(answer=answer) as url:
        records = watch(f"{url}/clip.ts")
    assert_like_the_clip(records)
    assert_nothing_lost(records)


def test_a_download_that_breaks_off_is_not_complete(ts):
    def answer(handler):
        begin(handler, Content_Length=ts.stat().st_size)
        handler.wfile.write(ts.read_bytes()[: ts.stat().st_size * 3 // 4])

    with web_server(answer=answer) as url:
        records = watch(f"{url}/clip.ts")
    assert "red" in concepts_in(records) and not records[-1]["complete"]


def test_a_playlist_with_missing_segments_is_not_complete(mp4, tmp_path):
    ffmpeg(f"-i {mp4} -c copy -hls_list_size 0 -hls_time 2", tmp_path / "clip.m3u8")
    (tmp_path / "clip2.ts").unlink()
    with web_server(tmp_path) as url:
        assert not watch(f"{url}/clip.m3u8")[-1]["complete"]


def test_a_live_playlist_that_is_finished_ends_the_run_without_playing_again(mp4, tmp_path):
    playlist = ffmpeg(f"-i {mp4} -c copy -hls_list_size 0 -hls_time 3", tmp_path / "clip.m3u8")
    whole = playlist.read_text()
    playlist.write_text(whole[: whole.index("clip0.ts\n") + len("clip0.ts\n")])
    with web_server(tmp_path) as url:
        records = watch(f"{url}/clip.m3u8", until=lambda seen: len(seen) == 2 and not playlist.write_text(whole))
    assert records[0]["live"] and records[-1]["complete"]
    assert_like_the_clip(records)


def test_a_frozen_playlist_is_a_gap_and_its_last_segment_is_not_played_again(mp4, tmp_path, monkeypatch):
    monkeypatch.setattr("streamer.sources.live.urls.PLAYLIST_TIMEOUT", 4.0)
    ffmpeg(f"-i {mp4} -t 3 -c copy -hls_time 9 -hls_flags omit_endlist", tmp_path / "clip.m3u8")
    with web_server(tmp_path) as url:
        records = watch(f"{url}/clip.m3u8", duration=13)
    assert len(of_type(records, "end")) == 1
    assert [(round(gap["start"]), gap["end"]) for gap in of_type(records, "gap")] == [(3, 13)]


def test_a_missing_download_is_an_error_and_is_not_retried(tmp_path):
    with web_server(tmp_path) as url:
        (record,) = watch(f"{url}/gone.mp4")
    assert record["type"] == "error" and "404" in record["message"]


def test_a_web_page_is_an_error_and_is_not_retried(tmp_path):
    (tmp_path / "watch").write_text("<!doctype html><title>A player</title>")
    with web_server(tmp_path) as url:
        assert "not video or sound" in watch(f"{url}/watch")[-1]["message"]


def test_a_picture_on_the_web_is_one_still():
    with web_server(photo("flower").parent) as url:
        records = watch(f"{url}/flower.jpg")
    assert records[0]["still"] and records[-1]["complete"]


def playlists_of(path):
    hls = f"#EXTM3U\n#EXT-X-TARGETDURATION:12\n#EXTINF:12,\nfile:{path}\n#EXT-X-ENDLIST\n"
    return [hls, f"ffconcat version 1.0\nfile {path.name}\n"]


def test_a_server_cannot_have_a_local_file_read(ts, tmp_path):
    (tmp_path / "list.m3u8").write_text(playlists_of(ts)[0])
    with web_server(tmp_path) as files, web_server(answer=lambda h: begin(h, 302, Location=f"file:{ts}")) as moved:
        records = watch(f"{files}/list.m3u8", f"{moved}/clip.mp4", duration=1)
    assert not of_type(records, "start") and not any(record.get("analysed") for record in records)


@contextlib.contextmanager
def stdin_from(descriptor):
    kept = os.dup(0)
    os.dup2(descriptor, 0)
    try:
        yield
    finally:
        os.dup2(kept, 0)
        os.close(kept)


@contextlib.contextmanager
def piped(*command):
    with subprocess.Popen(command, stdout=subprocess.PIPE, stdin=subprocess.DEVNULL) as feeder:
        with stdin_from(feeder.stdout.fileno()):
            yield
        feeder.kill()


FRAGMENTED = "-movflags frag_keyframe+empty_moov"


@pytest.mark.parametrize(("name", "options"), [("a.mp4", ""), ("a.mp4", FRAGMENTED), ("a.ts", ""), ("a.mkv", "")])
def test_a_piped_file_ends_and_never_drops(mp4, tmp_path, name, options):
    slept = threading.Event()

    def dawdle(_):
        if not slept.is_set():
            time.sleep(2)
            slept.set()

    with piped("cat", ffmpeg(f"-i {mp4} -c copy {options}", tmp_path / name)):
        records = watch("-", on_second=dawdle)
    assert_like_the_clip(records)
    assert_nothing_lost(records)
    assert records[-1]["analysed"] == pytest.approx(12, abs=0.3)


def test_a_pipe_that_says_it_is_seekable_as_on_windows(mp4, monkeypatch):
    monkeypatch.setattr(io, "FileIO", type("WindowsPipe", (io.FileIO,), {"seekable": lambda _: True}))
    with piped("cat", mp4):
        assert_like_the_clip(watch("-"))


def test_a_redirected_file_is_a_recording(mp4):
    with mp4.open("rb") as file, stdin_from(file.fileno()):
        records = watch("-")
    assert_like_the_clip(records)
    assert not records[0]["live"]


def test_a_live_pipe_gives_events_while_it_runs(mp4):
    with piped(
        program("ffmpeg"), "-v", "fatal", "-re", "-stream_loop", "-1", "-i", mp4, "-c", "copy", "-f", "nut", "-"
    ):
        records = watch("-", until=has("start"))
    assert records[0]["live"] and spans_in(records)["red"] and records[-1]["seconds"] < 12


@pytest.mark.parametrize("which", range(3))
def test_a_pipe_of_text_is_an_error_and_reads_no_local_file(ts, tmp_path, monkeypatch, which):
    monkeypatch.chdir(ts.parent)
    (tmp_path / "input").write_text([*playlists_of(ts), ""][which])
    with piped("cat", tmp_path / "input"):
        (record,) = watch("-", model=signals())
    assert record["type"] == "error" and "standard input" in record["message"]
