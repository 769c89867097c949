"""Every output through `streamer.annotate`, with a real broker, receiver and camera."""

import csv
import os
import shutil
import subprocess
import sys

import pytest

import streamer
from tests.outputs.made import duration
from tests.outputs.receiver import receiver
from tests.support import eventually, ffmpeg, free_port, of_type, parse_log
from tools.cameras import CAMERA_CODECS, MockCamera, Play


@pytest.fixture(scope="module")
def moving(tmp_path_factory):
    return ffmpeg(f"-f lavfi -i testsrc2=s=160x120:r=15:d=6 {CAMERA_CODECS}", tmp_path_factory.mktemp("m") / "m.mkv")


@pytest.fixture(autouse=True)
def in_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def annotate(source, **outputs):
    return list(streamer.annotate(source, concepts="motion", **outputs))


def column(path, name):
    with open(path, newline="") as lines:
        return [row[name] for row in csv.DictReader(lines)]


def test_a_file_reaches_every_output(moving, broker, tmp_path):
    files = {"output": "log.jsonl", "scores": tmp_path / "scores.csv", "clips": "clips", "overlay": "drawn.mp4"}
    with receiver(port := free_port()) as posted:
        records = annotate(moving, mqtt=broker.url, webhook=f"http://127.0.0.1:{port}/", **files)
    assert [record["type"] for record in records] == ["source", "start", "end", "summary"]
    assert parse_log((tmp_path / "log.jsonl").read_text()) == records
    assert list(map(float, column("scores.csv", "end"))) == pytest.approx([2, 3, 4, 6], abs=0.01)
    (clip,) = (tmp_path / "clips").glob("*.mp4")
    assert [duration(clip), duration("drawn.mp4")] == pytest.approx([6, 6], abs=0.25)
    delivered = [record | {"run": records[0]["run"]} for record in records]
    assert [record for _, record in posted] == delivered
    eventually(lambda: broker.records("streamer/files/events") == delivered)


def test_an_archive_resumes_after_its_generator_was_closed(moving):
    os.mkdir("videos")
    names = [shutil.copy(moving, os.path.join("videos", f"{name}.mkv")) for name in "abc"]
    options = {"output": "logs/", "scores": "scores.csv", "jobs": 1}
    records = streamer.annotate("videos", concepts="motion", **options)
    first = next(records)["source"]
    next(record for record in records if record["source"] != first)
    records.close()
    assert {record["source"] for record in annotate("videos", **options)} == set(names) - {first}
    assert annotate("videos", **options) == []
    assert column("scores.csv", "source") == [name for name in names for _ in range(4)]


@pytest.mark.parametrize("ending", ["records.close(); os._exit(0)", "pass"], ids=["closed", "left open"])
def test_a_camera_s_log_and_clips_are_finished_when_the_program_stops_reading(ending, moving, tmp_path):
    script = f"""if True:
        import os, sys, streamer
        records = streamer.annotate(sys.argv[1], concepts="motion", scores=True, output="log.jsonl", clips="clips")
        next(record for record in records if record["type"] == "start")
        next(record for record in records if record["type"] == "scores" and record["end"] >= 4)
        {ending}
    """
    with MockCamera(moving, Play(speed=3)) as camera:
        result = subprocess.run([sys.executable, "-c", script, camera.url], capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, "")
    log = parse_log((tmp_path / "log.jsonl").read_text())
    (event,) = of_type(log, "end")
    assert (event["reason"], log[-1]["type"], log[-1]["complete"]) == ("stopped", "summary", True)
    (clip,) = (tmp_path / "clips").glob("*.mp4")
    assert duration(clip) == pytest.approx(event["end"] - event["start"], abs=0.3)


def test_an_output_that_fails_raises_and_the_others_are_written(tmp_path, caplog):
    sound = ffmpeg("-f lavfi -i sine=d=2", tmp_path / "a.wav")
    with pytest.raises(streamer.StreamerError, match="not every output could be written"):
        annotate(sound, overlay="drawn.mp4", output="log.jsonl")
    assert "has no picture" in caplog.text
    assert parse_log((tmp_path / "log.jsonl").read_text())[-1]["type"] == "summary"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_raises(moving):
    with pytest.raises(OSError, match="No space left"):
        annotate(moving, output="/dev/full")


def test_a_file_of_the_user_s_is_refused_before_anything_is_read(moving, tmp_path):
    (tmp_path / "notes.txt").write_text("precious")
    with pytest.raises(streamer.UsageError, match="force"):
        streamer.annotate(moving, concepts="motion", output="notes.txt")
    assert (tmp_path / "notes.txt").read_text() == "precious"
