"""How many workers start, what they are given, and what happens when a cluster goes away."""

import io
import logging
import os
import shutil
import subprocess
import sys

import pytest

import streamer
from streamer.workers import LOST, cores, executor
from tests.pipeline.test_archives import model_that
from tests.support import STREAMER, cli, eventually, ffmpeg, free_port, of_type, parse_log


@pytest.fixture
def tones(tmp_path):
    (folder := tmp_path / "in").mkdir()
    tone = ffmpeg("-f lavfi -i sine=d=20", folder / "00.wav")
    for number in range(1, 14):
        shutil.copy(tone, folder / f"{number:02}.wav")
    return folder


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's control groups")
def test_a_containers_quota_limits_the_cores(monkeypatch):
    quota, exists, opening = "/sys/fs/cgroup/cpu.max", os.path.exists, open
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)))
    monkeypatch.setattr(os.path, "exists", lambda path: path == quota or exists(path))
    monkeypatch.setattr(
        "builtins.open", lambda path, *a, **k: io.StringIO("300000 100000") if path == quota else opening(path, *a, **k)
    )
    assert cores() == 3


@pytest.mark.parametrize("jobs", [1, 3])
def test_jobs_sets_the_number_of_workers(jobs, tones, tmp_path):
    (seen := tmp_path / "seen").mkdir()
    list(streamer.annotate(tones, model=model_that(lambda _: (seen / str(os.getpid())).touch()), jobs=jobs))
    assert len(list(seen.iterdir())) == jobs


def test_workers_open_a_model_file_with_the_users_own_view(tones, tmp_path):
    streamer.save_model(model_that(lambda _: None), tmp_path / "own.model")
    assert len(of_type(streamer.annotate(tones, model=tmp_path / "own.model"), "end")) == 14


@pytest.fixture(params=["local", "dask with a nanny"])
def pool(request):
    if request.param == "local":
        with executor(workers=1) as pool:
            yield pool
        return
    distributed = pytest.importorskip("distributed", reason="needs the cluster extra")
    on_loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, **on_loopback) as cluster,
        executor(cluster.scheduler_address) as pool,
    ):
        yield pool


def test_a_tasks_warnings_reach_the_callers_logger_once_even_if_it_fails(pool, caplog):
    def share(divisor):
        logging.getLogger("streamer.task").warning("dividing by %d", divisor)
        return 6 / divisor

    assert pool.submit(share, 2).result() == 3
    with pytest.raises(ZeroDivisionError):
        pool.submit(share, 0).result()
    logged = [record.getMessage() for record in caplog.records if record.name == "streamer.task"]
    assert logged == ["dividing by 2", "dividing by 0"]


def test_losing_the_scheduler_is_one_error_and_the_run_resumes(tones, general, tmp_path):
    pytest.importorskip("distributed", reason="needs the cluster extra")
    address, dask = f"tcp://127.0.0.1:{free_port()}", [sys.executable, "-m", "dask"]
    local = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [
        [*dask, "scheduler", "--host", address, *local],
        [*dask, "worker", address, "--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", *local],
    ]
    for number in range(14, 60):
        shutil.copy(tones / "00.wav", tones / f"{number}.wav")
    arguments = ["annotate", tones, "-o", f"{tmp_path}/logs/", "--concepts", "music"]
    processes = [subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) for command in commands]
    try:
        processes.append(run := subprocess.Popen([*STREAMER, *arguments, "--cluster", address], stderr=subprocess.PIPE))
        eventually(lambda: list(tmp_path.glob("logs/[0-9]*.jsonl")), 120)
        processes[0].kill()
        messages = [line for line in run.communicate(timeout=8)[1].decode().splitlines() if "waiting" not in line]
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert run.returncode == 1 and messages == [f"streamer: {LOST}"]
    logs = [parse_log(path.read_text()) for path in tmp_path.glob("logs/[0-9]*.jsonl")]
    assert len(logs) < 60 and all(log[-1]["complete"] for log in logs)
    assert f"{len(logs)} of 60 files are done already" in cli(*arguments).stderr
