"""The exports as users run them, with the shipped model."""

import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from tests.outputs.made import duration, played
from tests.support import STREAMER, cli, eventually, ffmpeg, of_type, parse_log
from tools.cameras import CAMERA_CODECS, MockCamera


def test_the_manual_s_first_example(general, base_clip, tmp_path):
    shutil.copy(base_clip, tmp_path / "yard.mp4")
    manual = (Path(__file__).parents[2] / "docs/exports.md").read_text(encoding="utf-8")
    for command in re.search(r"```sh\n(.*?)```", manual, re.DOTALL)[1].splitlines():
        result = cli(*shlex.split(command, comments=True)[1:], cwd=tmp_path)
        assert result.returncode == 0, result.stderr
    events = sorted(of_type(parse_log(result.stdout), "end"), key=lambda event: (event["start"], event["concept"]))
    assert {"chinese_building", "flower"} <= {event["concept"] for event in events}
    assert (tmp_path / "yard.vtt").read_text().count("-->") == len(events)
    assert duration(tmp_path / "labelled.mp4") == pytest.approx(12, abs=0.1)
    clips = sorted((tmp_path / "clips").glob("*.mp4"))
    assert list(map(duration, clips)) == pytest.approx([event["end"] - event["start"] for event in events], abs=0.25)


def test_a_camera_s_events_reach_clips_and_the_broker_up_to_a_stop(general, base_clip, broker, tmp_path):
    footage = ffmpeg(f"-ss 6 -i {base_clip} {CAMERA_CODECS} -g 50", tmp_path / "flower.mkv")
    with MockCamera(footage) as camera:
        (tmp_path / "cameras.toml").write_text(f'[camera.porch]\nurl = "{camera.url}"\n')
        options = ["--concepts", "flower", "--clips", tmp_path / "clips", "--mqtt", broker.url]
        command = [*STREAMER, "annotate", tmp_path / "cameras.toml", *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
            try:
                eventually(lambda: "ON" in broker.payloads("streamer/porch/flower/state") or run.poll(), 120)
            finally:
                run.send_signal(signal.SIGTERM)
            output, messages = run.communicate()
    assert run.returncode == 0, messages
    assert "hunter" not in output + messages
    (event,) = of_type(parse_log(output), "end")
    (clip,) = (tmp_path / "clips").glob("*.mp4")
    assert clip.name.endswith(f"_flower_{event['run']}-{event['id']}.mp4")
    assert duration(clip) == pytest.approx(event["end"] - event["start"], abs=0.3)
    assert played(clip, "-vn -f s16le")
    broker.wait_for("streamer/porch/availability", "offline")
    assert event in broker.records("streamer/porch/events")
    assert of_type(parse_log(output), "summary")[0]["undelivered"] == {"mqtt": 0}
