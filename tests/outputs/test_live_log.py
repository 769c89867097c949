"""A live run's log through signals, kills, restarts and rotation."""

import contextlib
import os
import signal
import subprocess
import time

import pytest

import streamer
from streamer.config.outputs import OutputSettings
from streamer.errors import UsageError
from streamer.events.records import EventStart, GapRecord, Header
from streamer.files import unused
from streamer.outputs.log import read_log
from streamer.outputs.rotation import LiveLog
from tests.support import STREAMER, cli, ffmpeg, free_port, of_type, parse_log, program
from tools.cameras import CAMERA_CODECS, MockCamera, Play

HEADER = Header(source="yard", live=True, run="A")


def event(number):
    return EventStart(source="yard", id=number, concept="dog", start=0.0)


@pytest.fixture(scope="module")
def moving(tmp_path_factory):
    box = "color=white:s=40x40:r=15[a];color=gray:s=160x120:r=15,noise=alls=20[b];[b][a]overlay=mod(t*60\\,120):40"
    return ffmpeg(["-filter_complex", box, "-t", 6, *CAMERA_CODECS.split()], tmp_path_factory.mktemp("m") / "m.mkv")


@contextlib.contextmanager
def annotating(source, log, until, **options):
    """The command line, once its log holds `until`."""
    command = [*STREAMER, "annotate", source, "--concepts", "motion", "-o", log]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            while not (log.exists() and until(log.read_text())):
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.05)
            yield process
        finally:
            process.kill()


def test_kill_restart_and_signal_while_a_read_is_blocked(moving, tmp_path):
    log = tmp_path / "events.jsonl"
    with MockCamera(moving, Play(5, speed=5, stall=True)) as camera:
        with annotating(camera.url, log, lambda text: '"type":"start"' in text):
            pass
        killed = log.read_text()
        for run, number in enumerate([signal.SIGINT, signal.SIGTERM], 2):
            with annotating(camera.url, log, lambda text, run=run: text.count('"type":"start"') == run) as process:
                time.sleep(0.7)
                process.send_signal(number)
                assert (process.wait(), process.stderr.read()) == (0, "")
    records = parse_log(log.read_text())
    assert log.read_text().startswith(killed) and killed.endswith("\n")
    assert len({(start["run"], start["id"]) for start in of_type(records, "start")}) == 3
    assert [end["reason"] for end in of_type(records, "end")] == ["stopped", "stopped"]
    assert [summary["complete"] for summary in of_type(records, "summary")] == [True, True]


def test_a_signal_ends_a_run_on_a_pipe_that_has_gone_quiet(moving, tmp_path):
    log, (reading, writing) = tmp_path / "events.jsonl", os.pipe()
    feeder = [program("ffmpeg"), "-v", "fatal", "-nostdin", "-re", "-i", moving, "-c", "copy", "-f", "nut", "-"]
    with (
        subprocess.Popen(feeder, stdout=writing) as feeding,
        open(writing),
        open(reading) as pipe,
        annotating("-", log, lambda text: '"type":"start"' in text, stdin=pipe) as process,
    ):
        feeding.wait()
        process.terminate()
        assert (process.wait(), process.stderr.read()) == (0, "")
    assert [record["type"] for record in parse_log(log.read_text())[-2:]] == ["end", "summary"]


def test_half_a_line_from_a_crash_does_not_spoil_the_next_run(tmp_path):
    (path := tmp_path / "log").write_text('{"type":"gap","source":"yard","start":0,"end":1,"reason":""}\n{"type":"sta')
    with LiveLog(path) as log:
        log.write(HEADER)
    assert list(read_log(path)) == [GapRecord(source="yard", start=0, end=1, reason=""), HEADER]


@pytest.mark.parametrize("text", ["precious", '{"type":"FeatureCollection"}'])
def test_a_file_that_is_no_log_is_replaced_only_by_force(text, tmp_path):
    (path := tmp_path / "notes.txt").write_text(text)
    with pytest.raises(UsageError, match="not an event log"):
        LiveLog(path)
    assert path.read_text() == text and unused(path).name == "notes_002.txt"
    with LiveLog(path, force=True) as log:
        log.write(HEADER)
    assert list(read_log(path)) == [HEADER]


def test_a_second_run_on_one_log_is_refused_and_rotation_keeps_the_mode(tmp_path):
    (path := tmp_path / "events.jsonl").touch(0o600)
    with LiveLog(path, OutputSettings(rotate="1 kB").rotate) as log:
        for number in range(50):
            log.write(event(number))
        second = cli("annotate", "-", "--concepts", "motion", "-o", path, stdin=subprocess.PIPE)
    assert second.returncode == 2 and "another run" in second.stderr
    assert {one.stat().st_mode & 0o777 for one in tmp_path.glob("events*")} == {0o600}


def test_a_live_run_in_another_format_takes_a_numbered_name(moving, tmp_path):
    (tmp_path / "scores.csv").write_text("mine")
    options = ["--concepts", "motion", "--duration", 1, "-o", "events.json", "--scores", "scores.csv"]
    with MockCamera(moving, Play(speed=5)) as camera:
        assert [cli("annotate", camera.url, *options, cwd=tmp_path).returncode for _ in "12"] == [0, 0]
    assert (tmp_path / "scores.csv").read_text() == "mine"
    assert all((tmp_path / name).stat().st_size for name in ("events.json", "events_002.json", "scores_003.csv"))


def test_rotation_by_size_loses_nothing_and_each_file_describes_itself(tmp_path):
    with LiveLog(tmp_path / "events.jsonl", OutputSettings(rotate="1 kB").rotate) as log:
        for record in [HEADER, *map(event, range(300))]:
            log.write(record)
    paths = sorted(tmp_path.glob("events*"))
    files = [list(read_log(path)) for path in paths]
    assert len(files) > 10 and all(records[0] == HEADER for records in files)
    assert [record for records in files for record in records[1:]] == list(map(event, range(300)))
    assert max(path.stat().st_size for path in paths) <= 1000


def test_rotation_by_day_holds_across_a_restart(tmp_path):
    path = tmp_path / "events.jsonl"
    for number in range(3):
        if number == 2:
            os.utime(path, (time.mktime((2024, 5, 17, 23, 59, 0, 0, 0, -1)),) * 2)
        with LiveLog(path, "day") as log:
            log.write(event(number))
    assert list(read_log(tmp_path / "events-2024-05-17.jsonl")) == [event(0), event(1)]
    assert list(read_log(path)) == [event(2)]


@pytest.mark.parametrize("rotate", ["week", "0", "1,5GB"])
def test_a_wrong_rotation_is_refused(rotate):
    with pytest.raises(UsageError, match="day, or a size"):
        OutputSettings(rotate=rotate)


def test_a_name_without_an_ending_is_one_log_for_several_cameras_as_for_one(tmp_path):
    cameras = [f"rtsp://127.0.0.1:{free_port()}/{name}" for name in ("front", "back")]
    list(streamer.annotate(cameras, concepts="motion", duration=1, output=tmp_path / "events"))
    assert len(of_type(parse_log((tmp_path / "events").read_text()), "summary")) == 2
