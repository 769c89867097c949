"""Folders of files on local workers and on a real Dask cluster."""

import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import streamer
from streamer.model.concept import CalibratedClassifier, Concept
from streamer.model.model import Model
from streamer.model.scorers import Linear
from tests.support import cli, concepts_in, ffmpeg, free_port, of_type, parse_log, photo


def model_that(act):
    """A model that calls `act` with each second's length. It is defined here so that it travels to workers whole."""

    @dataclass(frozen=True, kw_only=True)
    class Acting(streamer.View, kind="test-acting"):
        medium = "sound"

        def describe(self, second):
            act(second.end - second.start)
            return np.ones((1, 1), np.float32)

    voter = CalibratedClassifier(("acting",), "sound", Linear(np.ones(1, np.float32), 0.0))
    return Model("acting", {"acting": Acting()}, {"tone": Concept({"acting": voter})})


@pytest.fixture
def tones(tmp_path):
    tone = ffmpeg("-f lavfi -i sine=d=1", tmp_path / "00.wav")
    for number in range(1, 14):
        shutil.copy(tone, tmp_path / f"{number:02}.wav")
    return tmp_path


@pytest.fixture
def folder(base_clip, tmp_path):
    (trip := tmp_path / "in/trip").mkdir(parents=True)
    shutil.copy(base_clip, trip / "day.MP4")
    shutil.copy(photo("flower"), trip / "day.jpg")
    shutil.copy(photo("china"), trip.parent / "palace.jpg")
    for clutter in ("notes.txt", "._day.MP4"):
        (trip / clutter).write_text("not media")
    return trip.parent


def logs_in(folder):
    logs = {str(path.relative_to(folder)): parse_log(path.read_text()) for path in folder.rglob("*.jsonl")}
    return {name: (records[0].pop("run", None), records) for name, records in logs.items()}


def test_an_archive_mirrors_the_tree_and_redoes_only_what_changed(folder, general, tmp_path):
    def redone(*options, status=0):
        before = logs_in(out)
        assert cli("annotate", folder, "-o", out, "--scores", tmp_path / "all.csv", *options).returncode == status
        return {name for name, log in logs_in(out).items() if log != before.get(name)}

    out = tmp_path / "out"
    everything = {"palace.jpg.jsonl", "trip/day.jpg.jsonl", "trip/day.MP4.jsonl"}
    assert redone() == everything
    assert concepts_in(logs_in(out)["trip/day.jpg.jsonl"][1]) == {"flower"}
    scores = (tmp_path / "all.csv").read_text()
    assert len(scores.splitlines()) == 1 + 1 + 1 + 10
    assert redone() == set() and (tmp_path / "all.csv").read_text() == scores

    shutil.copy(photo("flower"), folder / "palace.jpg")
    (out / "trip/day.jpg.jsonl").unlink()
    (folder / "broken.mp4").write_text("not media")
    assert redone(status=1) == {"palace.jpg.jsonl", "palace.jpg.2.jsonl", "trip/day.jpg.jsonl", "broken.mp4.jsonl"}
    assert "chinese_building" in concepts_in(logs_in(out)["palace.jpg.2.jsonl"][1])
    assert redone("--pad", 1, status=1) == everything


def test_a_file_that_crashes_its_worker_costs_only_itself(tones):
    ffmpeg("-f lavfi -i sine=d=0.5", tones / "03.wav")
    model = model_that(lambda length: length < 1 and os.kill(os.getpid(), signal.SIGKILL))
    records = list(streamer.annotate(tones, model=model))
    (error,) = of_type(records, "error")
    assert error["source"].endswith("03.wav") and "crashed" in error["message"]
    assert [Path(end["source"]).stem for end in of_type(records, "end")] == [f"{n:02}" for n in range(14) if n != 3]


@pytest.fixture
def cluster(tmp_path_factory):
    pytest.importorskip("distributed", reason="needs the cluster extra")
    address, dask = f"tcp://127.0.0.1:{free_port()}", [sys.executable, "-m", "dask"]
    local = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [*dask, "worker", address, "--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", *local]
    commands = [[*dask, "scheduler", "--host", address, *local], worker, worker]
    elsewhere = tmp_path_factory.mktemp("cluster")
    processes = [subprocess.Popen(command, cwd=elsewhere, stderr=subprocess.DEVNULL) for command in commands]
    try:
        import distributed

        with distributed.Client(address, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_results(cluster, folder, general, tmp_path):
    assert cli("annotate", "in", "-o", "here", cwd=tmp_path).returncode == 0
    assert cli("annotate", "in", "-o", "there", "--cluster", cluster[0], cwd=tmp_path).returncode == 0
    here, there = ({name: log[1] for name, log in logs_in(tmp_path / where).items()} for where in ("here", "there"))
    assert here == there and len(here) == 3


def test_killing_a_worker_loses_nothing(cluster, tones):
    address, workers = cluster
    victim, killed = workers[0].pid, str(tones / "killed")

    def kill_the_first_worker_while_it_works(_):
        if os.getppid() == victim:
            Path(killed).touch()
            os.kill(victim, signal.SIGKILL)
        time.sleep(0.1)

    records = list(streamer.annotate(tones, model=model_that(kill_the_first_worker_while_it_works), cluster=address))
    assert Path(killed).exists() and not of_type(records, "error") and len(of_type(records, "end")) == 14


def test_an_absent_scheduler_is_a_clear_error(tones, monkeypatch):
    pytest.importorskip("distributed", reason="needs the cluster extra")
    monkeypatch.setattr("streamer.workers.CONNECT_SECONDS", 0.5)
    with pytest.raises(streamer.StreamerError, match="no Dask scheduler answers"):
        list(streamer.annotate(tones, cluster=f"127.0.0.1:{free_port()}"))
