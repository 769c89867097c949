import dataclasses
import os
import shutil
import threading
from types import SimpleNamespace

import av
import psutil
import pytest

from streamer.config.outputs import OutputSettings
from streamer.errors import UsageError
from streamer.events.records import OpenEvent
from streamer.media.replay import replaying
from streamer.media.ring_buffer import PacketRingBuffer
from streamer.media.writing.files import cut_clips
from streamer.outputs import clips as clips_module
from tests.outputs.made import (
    BEEP,
    H264,
    RUN,
    SLOWING,
    beep_time,
    connection,
    dispatching,
    duration,
    end,
    header,
    log_of,
    probe,
    ramp,
    ramp_times,
    start,
    status,
)
from tests.support import ffmpeg, rotated

KINDS = {
    "h264.mp4": f"{H264} -c:a aac",
    "no-decoding-times.mkv": f"{H264} -c:a libopus",
    "late.ts": f"{H264} -c:a aac -output_ts_offset 3600",
    "camera.mov": f"{H264} -bf 0 -c:a pcm_alaw -ar 8000",
    "hevc.mp4": "-c:v libx265 -preset ultrafast -x265-params keyint=75:log-level=none -c:a ac3 -ac 6",
    "vp9.webm": "-c:v libvpx-vp9 -deadline realtime -c:a libvorbis",
    "vp8.webm": "-c:v libvpx -deadline realtime -c:a libopus",
    "mjpeg.avi": "-c:v mjpeg -q:v 2 -pix_fmt yuvj422p -c:a adpcm_ima_wav -ar 11025",
    "webcam.nut": "-c:v rawvideo -pix_fmt yuyv422 -c:a pcm_s16le",
}


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return ramp(tmp_path_factory.mktemp("ramp") / "ramp.mp4")


def cut(source, events, folder, stop=None):
    with dispatching([source], stop=stop, clips=folder) as (outputs, _):
        for record in log_of(source, events):
            outputs.send(record)
    return outputs.failed, sorted(folder.iterdir())


def stream(source, folder, script, *, cap=None, connections=1, video_from=0, first=None):
    """Play a file as a camera would, and send each record of `script` at its time."""
    script = list(script)
    with dispatching(cameras=["porch"], clips=folder, clips_cap=cap) as (outputs, buffers):
        outputs.send(first or header("porch", live=True))
        outputs.has_written("porch")
        buffer = buffers["porch"]
        buffer.keep = 7.0  # shorter than the clips, so that they are written as packets leave memory
        for number in range(connections):
            with (
                replaying(source, until=12) as (streams, packets),
                connection([streams.video, streams.audio], outputs.send) as give,
            ):
                for packet in packets:
                    shift = round(number * 15 / packet.time_base)
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    if packet.stream is streams.audio or packet.pts * packet.time_base >= video_from:
                        give(packet)
                    while script and script[0][0] <= packet.dts * packet.time_base:
                        outputs.has_written("porch")
                        settle(buffer)
                        step = script.pop(0)[1]
                        step() if callable(step) else outputs.send(step)
                        outputs.has_written("porch")
        for _, record in script:
            outputs.send(record)
    return sorted(folder.iterdir(), key=lambda path: path.stem)


def settle(buffer):
    done = threading.Event()
    buffer._jobs.put(done.set)
    assert done.wait(60)


def assert_shows(clip, begins, ends):
    times = ramp_times(clip)
    assert (times[0], times[-1]) == pytest.approx((begins, ends), abs=0.25)
    assert duration(clip) == pytest.approx(ends - begins, abs=0.25)
    if begins < BEEP < ends:
        assert beep_time(clip) == pytest.approx(BEEP - begins, abs=0.1)


def full_disk(_path):
    return SimpleNamespace(total=100 << 30, free=900 << 20)


@pytest.mark.parametrize("name", KINDS)
def test_a_clip_holds_exactly_its_event_from_a_file_or_a_camera(name, tmp_path):
    source = ramp(tmp_path / name, KINDS[name])
    failed, clips = cut(source, [("car", 0.0, 2.0), ("dog", 5.0, 10.0)], tmp_path / "file")
    assert not failed
    assert_shows(clips[0], 0, 2)
    assert_shows(clips[1], 5, 10)
    script = [(5.5, start("porch", 1, "dog", 4.0)), (13, end("porch", 1, "dog", 4.0, 10.0))]
    (clip,) = stream(source, tmp_path / "live", script)
    assert_shows(clip, 4, 10)
    assert [one["codec_name"] for one in probe(clip, "-show_streams")["streams"]][1] == "aac"


@pytest.mark.parametrize(("name", "options"), [("raw.h264", f"-an {H264}"), ("silent.mp4", f"-an {H264} -bf 8")])
def test_silent_video(name, options, tmp_path):
    _, (clip,) = cut(ramp(tmp_path / name, options), [("dog", 7.0, 12.0)], tmp_path / "clips")
    assert_shows(clip, 7, 12)


def test_slow_frames_at_the_end_are_kept(video, tmp_path):
    source = ffmpeg(f"-i {video} -an {SLOWING} -g 20", tmp_path / "variable.mp4")
    _, (clip,) = cut(source, [("dog", 4.0, 9.0)], tmp_path / "clips")
    assert ramp_times(clip)[:5] == pytest.approx([4, 5, 6, 7, 8], abs=0.2)


def test_sound_alone(tmp_path):
    _, (clip,) = cut(ramp(tmp_path / "a.mp3", "-vn"), [("dog", 4.0, 9.0)], tmp_path / "clips")
    assert (beep_time(clip), duration(clip)) == pytest.approx((BEEP - 4, 5), abs=0.15)


def test_a_phone_clip_stays_upright(video, tmp_path):
    turned = rotated(video, 90, tmp_path / "phone.mp4")
    _, (clip,) = cut(turned, [("dog", 4.0, 9.0)], tmp_path / "clips")
    assert probe(clip, "-show_streams")["streams"][0]["side_data_list"][0]["rotation"] == 90


def test_names_stay_in_the_folder_and_apart(video, tmp_path):
    for folder in ("a", "b"):
        (tmp_path / folder).mkdir()
        source = shutil.copy(video, tmp_path / folder / f"..%d: {'犬' * 70}.mp4")
        _, clips = cut(source, [("../up", 1.0, 2.0), ("up", 1.0, 2.0), ("犬" * 200, 1.0, 2.0)], tmp_path / "clips")
    assert len(clips) == 6
    assert not any(clip.name.startswith((".", "-")) for clip in clips)


def test_stopping_leaves_no_half_clip(video, tmp_path):
    stop = threading.Event()
    stop.set()
    assert cut(video, [("dog", 0.0, 9.0)], tmp_path, stop) == (True, [])


def test_a_file_s_clips_stop_short_of_a_full_disk(video, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(shutil, "disk_usage", full_disk)
    assert cut(video, [("dog", 0.0, 9.0)], tmp_path) == (True, [])
    assert "under 1,074 MB free" in caplog.text


def test_an_event_may_end_after_its_camera_has_reconnected(video, tmp_path):
    script = [(10, start("porch", 1, "car", 8.0)), (16, end("porch", 1, "car", 8.0, 12.0))]
    script += [(19, start("porch", 2, "dog", 16.0)), (25, end("porch", 2, "dog", 16.0, 22.0))]
    car, dog = sorted(stream(video, tmp_path, script, connections=2), key=lambda clip: "dog" in clip.name)
    assert_shows(car, 8, 12)
    assert_shows(dog, 1, 7)


def test_sound_is_kept_from_before_the_first_key_frame(video, tmp_path):
    script = [(8, start("porch", 1, "dog", 4.0)), (13, end("porch", 1, "dog", 4.0, 11.0))]
    (clip,) = stream(video, tmp_path, script, video_from=7)
    assert (beep_time(clip), ramp_times(clip)[0]) == pytest.approx((BEEP - 4, 9), abs=0.2)


def test_a_source_that_gives_no_packets_says_so(tmp_path, caplog):
    with dispatching(cameras=["-"], clips=tmp_path) as (outputs, _):
        for record in log_of("-", [("dog", 1.0, 5.0)]):
            outputs.send(record)
    assert outputs.failed
    assert "save it as a file" in caplog.text


def still_open(until):
    return status("porch", open=[OpenEvent(1, "dog", 1.0, [2.0, until])])


def long_event():
    begun = start("porch", 1, "dog", 1.0, start_utc="2027-01-02T08:44:21.000Z")
    return [(2, begun), (5, still_open(3.0)), (10, still_open(8.0)), (13, end("porch", 1, "dog", 1.0, 11.0))]


def test_a_long_event_is_saved_in_parts(video, tmp_path, monkeypatch):
    monkeypatch.setattr(clips_module, "PART_SECONDS", 5)
    first, second = stream(video, tmp_path, long_event())
    assert second.name == f"porch_20270102T084421Z_dog_{RUN}-1-part2.mp4"
    assert_shows(first, 1, 8)
    assert_shows(second, 8, 11)


def test_a_live_run_stops_saving_before_the_disk_fills_and_resumes(video, tmp_path, monkeypatch, caplog):
    script = long_event()[:2]
    script += [(6, lambda: monkeypatch.setattr(shutil, "disk_usage", full_disk)), (7, still_open(5.0))]
    script += [(8, start("porch", 2, "car", 5.0)), (9, end("porch", 2, "car", 5.0, 7.0)), (9, monkeypatch.undo)]
    script += [(10, start("porch", 3, "zebra", 8.0)), (13, end("porch", 3, "zebra", 8.0, 11.0))]
    dog, zebra = sorted(stream(video, tmp_path, script), key=lambda clip: "zebra" in clip.name)
    assert_shows(dog, 1, 5)
    assert_shows(zebra, 8, 11)
    assert caplog.text.count("no longer saving clips") == 1
    assert "2 clips were not saved" in caplog.text


def test_a_cap_deletes_only_the_oldest_clips_that_it_knows_for_its_own(video, tmp_path):
    def record(number, cap=None):
        script = [(5, start("porch", number, "dog", 4.0)), (13, end("porch", number, "dog", 4.0, 10.0))]
        return next(path for path in stream(video, tmp_path, script, cap=cap) if path.stem.endswith(f"-{number}"))

    kept, oldest, newer = map(record, (1, 2, 3))
    kept = kept.rename(kept.with_name(f"KEEP burglar {kept.name}"))
    (lookalike := tmp_path / f"yard_20260101T000000Z_dog_{RUN}-9.mp4").write_bytes(bytes(499_000))
    for age, file in enumerate([kept, lookalike, oldest, newer]):
        os.utime(file, (age, age))
    newest = record(4, cap=f"{2.5 * newer.stat().st_size / 1000:.0f}kB")
    assert set(tmp_path.iterdir()) == {kept, lookalike, newer, newest}


def test_a_file_s_clip_replaces_only_a_clip_of_the_same_recording(video, tmp_path):
    source, events, folder = shutil.copy(video, tmp_path / "a.mp4"), [("dog", 1.0, 3.0)], tmp_path / "clips"
    _, (clip,) = cut(source, events, folder)
    assert cut(source, events, folder) == (False, [clip])
    ramp(source, f"{H264} -crf 30 -c:a aac")
    assert len(cut(source, events, folder)[1]) == 2
    clip.write_text("edited")
    assert len(cut(source, events, folder)[1]) == 2 and clip.read_text() == "edited"


@pytest.mark.parametrize("cap", ["20", "lots", "0GB", "1,500GB", "-1GB"])
def test_a_cap_needs_a_plain_size(cap, tmp_path):
    with pytest.raises(UsageError, match="such as 500MB"):
        OutputSettings(clips=tmp_path, clips_cap=cap)


def test_sizes_outlast_a_copy_of_the_settings(tmp_path):
    copied = dataclasses.replace(OutputSettings(clips=tmp_path, clips_cap="2GB", rotate="1MB"), force=True)
    assert (copied.clips_cap, copied.rotate) == (2e9, 1e6)


def test_an_excerpt_outlives_its_camera_and_memory_stays_short(video, tmp_path):
    buffer = PacketRingBuffer("porch")
    buffer.keep = 8.0
    with (
        replaying(video, until=12) as (streams, packets),
        connection([streams.video, streams.audio], buffer.add) as give,
    ):
        for packet in packets:
            give(packet)
    buffer.close()
    assert buffer.held == pytest.approx((4, 12), abs=0.3)
    assert buffer.cut(0, 3) is None
    assert buffer.cut(13, 20) is None
    excerpt = buffer.cut(0, 10)
    assert (excerpt.start, excerpt.end) == (6, 10)  # from the first key frame that is still held
    excerpt.save(tmp_path / "kept.mp4")
    assert_shows(tmp_path / "kept.mp4", 6, 10)


def test_past_connections_leave_no_threads(tmp_path):
    source = ffmpeg("-f lavfi -i testsrc=s=320x240:d=0.2 -c:v mjpeg", tmp_path / "webcam.avi")
    buffer, counts = PacketRingBuffer("webcam"), []
    for _ in range(20):
        with replaying(source, until=1) as (streams, packets), connection([streams.video], buffer.add) as give:
            for packet in packets:
                give(packet)
        settle(buffer)
        counts.append(psutil.Process().num_threads())
    buffer.close()
    assert counts[-1] < counts[0] + 10


def test_a_device_that_gives_frames_and_not_packets(tmp_path):
    buffer = PacketRingBuffer("webcam")
    with av.open("testsrc=s=97x65:d=3", format="lavfi") as device, connection(device.streams, buffer.add) as give:
        for packet in device.demux():
            if packet.size:
                give(packet)
    buffer.close()
    buffer.cut(1, 2.5).save(tmp_path / "kept.mp4")
    assert duration(tmp_path / "kept.mp4") == pytest.approx(1.5, abs=0.1)


def test_cutting_a_files_clips_does_not_hold_up_a_live_run(video, tmp_path, monkeypatch):
    sent = threading.Event()
    monkeypatch.setattr(clips_module, "cut_clips", lambda *given, **more: sent.wait(10) and cut_clips(*given, **more))
    with dispatching([video], ["porch"], clips=tmp_path) as (outputs, _):
        for record in log_of(video, [("dog", 4.0, 9.0)]):
            outputs.send(record)
        sent.set()
    (clip,) = tmp_path.iterdir()
    assert_shows(clip, 4, 9)


def test_a_named_pipe_is_not_waited_for_a_second_time(tmp_path, caplog):
    os.mkfifo(tmp_path / "pipe")
    _, clips = cut(tmp_path / "pipe", [("dog", 4.0, 9.0)], tmp_path / "clips")
    assert not clips and "save it as a file" in caplog.text
