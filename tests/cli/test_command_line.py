import csv
import os
import pty
import select
import shutil
import signal
import socket
import subprocess
import sys

import pytest

from streamer.config.outputs import FORMAT_NAMES
from streamer.config.settings import Settings
from streamer.model.file import save_model
from streamer.model.motion import motion_model
from streamer.outputs.formats import FORMATS
from tests.support import STREAMER, cli, concepts_in, ffmpeg, of_type, parse_log, photo

EARLIER = '{"type":"source","source":"earlier.mp4"}\n'


@pytest.fixture(scope="module")
def motion(tmp_path_factory):
    """Options for a model that needs no download."""
    save_model(motion_model(), path := tmp_path_factory.mktemp("model") / "motion.model")
    return "--model", path


@pytest.fixture(scope="module")
def long_clip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    short = ffmpeg("-f lavfi -i testsrc2=s=160x120:r=10:d=10 -preset ultrafast", folder / "short.mp4")
    return ffmpeg(f"-stream_loop 700 -i {short} -c copy", folder / "long.mp4")


def test_bad_inputs_get_one_line_each_and_the_others_are_done(base_clip, general, tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.txt").write_text("Things to film\n" * 500)
    (tmp_path / "page.mp4").write_text("<html>Not found</html>")
    (tmp_path / "page.jpg").write_text("<html>Not found</html>")
    (tmp_path / "folder").mkdir()
    causes = {
        "gone.mp4": "no such file",
        "empty.mp4": "is empty",
        "notes.txt": "no video",
        "page.mp4": "not a video",
        "page.jpg": "could be decoded",
        "folder": "holds no video",
    }
    result = cli("annotate", *causes, base_clip, "--scores", "scores.csv", cwd=tmp_path)
    assert result.returncode == 1
    for line, (name, cause) in zip(result.stderr.splitlines()[-len(causes) :], causes.items(), strict=True):
        assert line.startswith(f"streamer: {name}: ") and cause in line
    records = parse_log(result.stdout)
    assert [record["source"] for record in of_type(records, "error")] == list(causes)
    assert {"chinese_building", "flower"} <= concepts_in(records) and not of_type(records, "scores")
    rows = list(csv.DictReader((tmp_path / "scores.csv").open()))
    assert list(rows[0])[:3] == ["source", "start", "end"] and len(rows) == 10
    assert float(rows[-1]["flower"]) > 0.5 > float(rows[0]["flower"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--concepts", "flowr"], "did you mean 'flower'"),
        (["--threshold", "dgo=0.5"], "did you mean 'dog'"),
        (["--threshold", "60"], "at most 1"),
        (["--pad", "nan"], "pad must be"),
        (["--fast", "--concepts", "motion"], "--fast leaves out"),
        (["--hwaccel", "cuda"], "--hwaccel"),
        (["--provider", "cuda"], "no provider"),
        (["-o", "holiday.mp4"], "name of a media file"),
        (["-o", "x.csv", "--scores", "x.csv"], "two outputs"),
    ],
)
def test_wrong_usage_exits_with_2(options, message, base_clip, tmp_path):
    result = cli("annotate", base_clip, *options, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "") and message in result.stderr


@pytest.mark.parametrize(("word", "advice"), [("anotate", "did you mean 'annotate'"), (".", "streamer annotate .")])
def test_a_wrong_command_gets_advice(word, advice):
    result = cli(word)
    assert result.returncode == 2 and advice in result.stderr


def test_thresholds_take_lists_and_decimal_commas():
    settings = Settings(threshold=["0,6", "dog = 0,75, car=0.2;cat=1"])
    assert settings.threshold == {
        "": 0.6,
        "dog": 0.75,
        "car": 0.2,
        "cat": 1,
    }


def test_every_format_is_offered():
    assert tuple(FORMATS) == FORMAT_NAMES


def test_a_terminal_gets_readable_lines_and_a_progress_bar(long_clip, motion):
    master, terminal = pty.openpty()
    subprocess.run(["stty", "cols", "100", "rows", "30"], stdin=terminal, check=True)
    command = [*STREAMER, "annotate", long_clip, "--duration", "1500", *motion]
    with subprocess.Popen(command, stdout=terminal, stderr=terminal) as process:
        shown = b""
        while process.poll() is None or select.select([master], [], [], 0)[0]:
            shown += os.read(master, 9999) if select.select([master], [], [], 0.1)[0] else b""
    os.close(master), os.close(terminal)
    assert b"x real time" in shown and b"- 25:00.0  motion" in shown and b"{" not in shown


def test_no_output_overwrites_an_input(base_clip, motion, tmp_path):
    video = shutil.copy(base_clip, tmp_path / "recording")
    os.link(video, tmp_path / "other-name")
    os.link(motion[1], tmp_path / "model.csv")
    for output in (["-o", tmp_path / "other-name"], ["--scores", tmp_path / "model.csv"]):
        result = cli("annotate", video, *motion, *output)
        assert result.returncode == 2 and "is an input" in result.stderr
    assert video.read_bytes() == base_clip.read_bytes()


def test_an_earlier_log_is_replaced_only_by_a_finished_run(base_clip, motion, tmp_path):
    (log := tmp_path / "log.jsonl").write_text(EARLIER)
    assert cli("annotate", "gone.mp4", *motion, "-o", log).returncode == 1
    assert log.read_text() == EARLIER
    assert cli("annotate", base_clip, *motion, "-o", log).returncode == 0
    assert parse_log(log.read_text())[-1]["complete"] and os.listdir(tmp_path) == ["log.jsonl"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_ends_cleanly(base_clip, motion, tmp_path):
    import resource

    result = cli("annotate", base_clip, *motion, "-o", "/dev/full")
    assert result.returncode == 1 and "No space left" in result.stderr
    (log := tmp_path / "log.jsonl").write_text(EARLIER)
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))}
    assert cli("annotate", base_clip, *motion, "-o", log, **limit).returncode == 1
    assert log.read_text() == EARLIER and os.listdir(tmp_path) == ["log.jsonl"]


def test_a_closed_pipe_ends_quietly(long_clip, motion):
    command = [*STREAMER, "annotate", long_clip, "--duration", "20", *motion]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stdout.close()
        assert "Error" not in process.stderr.read()
    assert process.returncode == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_closes_events_and_says_that_the_file_was_not_finished(number, long_clip, motion):
    with subprocess.Popen([*STREAMER, "annotate", long_clip, *motion], stdout=subprocess.PIPE, text=True) as process:
        assert [parse_log(process.stdout.readline())[0]["type"] for _ in "12"] == ["source", "start"]
        process.send_signal(number)
        *_, end, summary = parse_log(process.stdout.read())
    assert (process.returncode, end["reason"], summary["complete"]) == (1, "stopped", False)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\nhttp://127.0.0.1:{}/x.ts\n#EXT-X-ENDLIST\n"),
        ("list.mp4", "ffconcat version 1.0\nfile http://127.0.0.1:{}/x.ts\n"),
    ],
)
def test_a_file_cannot_make_the_program_contact_a_host(name, text, motion, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (tmp_path / name).write_text(text.format(listener.getsockname()[1]))
        assert cli("annotate", tmp_path / name, *motion, timeout=120).returncode == 1
        assert not select.select([listener], [], [], 0)[0]


def test_a_picture_past_the_limit_is_refused(general, tmp_path):
    data = bytearray(photo("flower").read_bytes())
    size = data.rindex((427).to_bytes(2) + (640).to_bytes(2) + b"\3")
    data[size : size + 4] = (16_100).to_bytes(2) * 2
    (tmp_path / "huge.jpg").write_bytes(data)
    result = cli("annotate", tmp_path / "huge.jpg")
    assert result.returncode == 1 and "250,000,000 pixels" in result.stderr


def test_annotate_imports_nothing_heavy_that_it_does_not_need(base_clip, general):
    result = cli("annotate", base_clip, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "av" in imported and not imported & {"sklearn", "cv2", "onnx", "huggingface_hub", "aiohttp", "vosk"}


def test_blas_gets_one_thread_and_help_imports_no_numpy():
    script = """if True:
        import sys, streamer.cli
        streamer.cli.main(["annotate", "--help"], standalone_mode=False)
        assert "numpy" not in sys.modules
        import numpy, threadpoolctl
        assert all(library["num_threads"] == 1 for library in threadpoolctl.threadpool_info())
    """
    unset = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    subprocess.run([sys.executable, "-c", script], env=unset, stdout=subprocess.DEVNULL, check=True)
