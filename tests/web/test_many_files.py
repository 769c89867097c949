"""Enough files for worker processes, whose pages must show all that those of one file do."""

import base64
import json
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from streamer import workers
from streamer.config.outputs import OutputSettings
from streamer.config.settings import Settings
from streamer.pipeline.job import FILES_WORTH_WORKERS
from streamer.runner import Runner
from streamer.web.live.guard import Guard
from streamer.web.live.server import serve
from streamer.web.report.command import make_report
from tests.support import eventually, ffmpeg, free_port, of_type, parse_log
from tests.web.support import get_json, pixels, request, streamer_serve

SETTINGS = {"concepts": "motion", "jobs": 2}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    video = ffmpeg("-f lavfi -i testsrc2=s=160x120:r=10:d=4 -preset ultrafast", tmp_path_factory.mktemp("m") / "m.mp4")
    return [str(shutil.copy(video, video.with_stem(f"{number:02}"))) for number in range(FILES_WORTH_WORKERS)]


@pytest.fixture
def submitted(monkeypatch):
    """The names of the files that went to workers."""
    names, submit = [], workers.IsolatedExecutor.submit

    def noting(pool, function, file, *task):
        names.append(file.name)
        return submit(pool, function, file, *task)

    monkeypatch.setattr(workers.IsolatedExecutor, "submit", noting)
    return names


def assert_whole(shown):
    assert [event["concept"] for event in shown["events"]] == ["motion"] and "open" not in shown["events"][0]
    assert (shown["duration"], shown["problem"]) == (4, None) and shown["media"]
    assert len(base64.b64decode(shown["curves"]["motion"])) == 4
    assert sorted(shown["stills"]) == list("0123")


def test_report(files, submitted, tmp_path):
    assert make_report(files, tmp_path / "report.html", SETTINGS)
    sources = json.loads(re.search(r'id="data">(.*)</script>', (tmp_path / "report.html").read_text("utf-8"))[1])
    assert submitted == files and len(sources) == len(files)
    for shown in sources:
        assert_whole(shown)


def test_serve(files, submitted, tmp_path):
    runner, stop, port = Runner(files, Settings(**SETTINGS), OutputSettings()), threading.Event(), free_port()
    address = f"http://127.0.0.1:{port}/"
    with ThreadPoolExecutor(1) as thread:
        done = thread.submit(serve, runner, tmp_path / "labels.csv", Guard("127.0.0.1", None), "127.0.0.1", port, stop)
        try:
            eventually(lambda: submitted, 120)
            eventually(lambda: all(one["still"] == 3 for one in get_json(address, "/sources")["sources"]), 120)
            cards = get_json(address, "/sources")["sources"]
            assert [(card["name"], card["state"]) for card in cards] == [(file, "done") for file in files]
            for card in cards:
                assert_whole(shown := get_json(address, f"/{card['address']}"))
                assert pixels(request(address, f"/{shown['stills']['0']}").content).shape == (120, 160, 3)
        finally:
            stop.set()
    assert done.result() and submitted == files


def test_the_log_of_serve_is_one_file_and_never_an_archive(files, tmp_path):
    with streamer_serve(*files[:2], "--concepts", "motion", "-o", "events", cwd=tmp_path) as address:
        eventually(lambda: all(one["state"] == "done" for one in get_json(address, "/sources")["sources"]), 120)
    assert len(of_type(parse_log((tmp_path / "events").read_text()), "summary")) == 2
