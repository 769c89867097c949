"""Live sources against their targets: python -m tools.bench.live [SECTION...]

Needs ffmpeg, mediamtx and the data sets. The cameras run on the same cores as streamer.
"""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from unittest import mock

import numpy as np
import psutil

import streamer
from streamer.media.second import Second
from streamer.model.scoring import Scoring, Window
from tools.cameras import CAMERA_CODECS, MediaMtx, MockCamera, Play
from tools.data import DATA

FPS = 15
AAC = "-c:a aac -ar 16000"


def montage(path: Path, size: str, *, lead_in: int = 0, sound: str = "") -> Path:
    """24 s of a flower, people and traffic, with barks from 10 s, after `lead_in` seconds of black."""
    parts = [("flower.mp4", 0, 5), ("people-one-by-one.mp4", 4, 11), ("traffic-720p.mp4", 0, 8)]
    inputs = [word for name, at, length in parts for word in ("-ss", at, "-t", length, "-i", DATA / "clips" / name)]
    inputs += ["-i", DATA / "esc10/dog_bark/1-30226-A.opus", "-f", "lavfi", "-i", "anoisesrc=a=0.003:c=pink:seed=1"]
    graph = "".join(f"[{index}:v]scale={size},fps={FPS},setsar=1[v{index}];" for index in range(len(parts)))
    graph += f"[v0][v1][v2]concat=3,tpad=start_duration={lead_in};"
    graph += f"[3:a]adelay={1000 * (10 + lead_in)}:all=1[barks];[4:a][barks]amix=normalize=0"
    options = f"-t {24 + lead_in} -g {FPS} {CAMERA_CODECS} {sound}".split()
    subprocess.run(
        ["ffmpeg", "-v", "error", "-y", *map(str, inputs), "-filter_complex", graph, *options, path], check=True
    )
    return path


@contextlib.contextmanager
def annotating(*arguments: object, stdin: object = None) -> Iterator[tuple[psutil.Process, Iterator[dict]]]:
    command = [sys.executable, "-m", "streamer", "annotate", *map(str, arguments)]
    with subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield psutil.Process(process.pid), map(json.loads, process.stdout)
        finally:
            process.kill()


def same(folder: Path) -> None:
    """A clip published through MediaMTX, against the file."""
    lead_in = 6  # for streamer to start and join
    clip = montage(folder / "same.mp4", "640x360", lead_in=lead_in, sound=AAC)
    from_file = [record for record in streamer.annotate(clip) if record["type"] == "end"]
    live = []
    with MediaMtx(folder) as server:
        server.publish(clip, "cam", loop=False)
        published = time.time()
        for record in streamer.annotate(server.url("rtsp", "cam")):
            live += [record] * (record["type"] == "end")
            if record["type"] == "status" and not record["connected"] and record["end"] > 2 * lead_in:
                break
    spans: dict[str, list[list[list[float]]]] = {}
    for side, events in enumerate([from_file, live]):
        for event in events:
            shift = datetime.fromisoformat(event["start_utc"]).timestamp() - event["start"] - published if side else 0
            spans.setdefault(event["concept"], [[], []])[side].append([round(t + shift, 1) for t in event["detected"]])
    for concept, (filed, streamed) in spans.items():
        differs = f"{np.abs(np.subtract(filed, streamed)).max():.1f} s" if len(filed) == len(streamed) else "in count"
        print(f"  {concept}: file {filed}, RTSP {streamed}, differing {differs}")


def latency(folder: Path, seconds: int = 105) -> None:
    """From the sending of a window's last frame to its records, for one 720p camera."""
    delays: dict[str, list[float]] = {"scores": [], "start": []}
    with MockCamera(montage(folder / "720p.mkv", "1280x720")) as camera:
        for record in streamer.annotate(camera.url, pad=0, gap=0, scores=True, duration=seconds):
            # A start record comes with the window around its second, and a scores record with the next window.
            closes = record.get("end", record.get("start", 0)) + 2
            if record["type"] in delays and 3 < closes < seconds:
                delays[record["type"]].append(time.monotonic() - camera.played[0][1] - (closes - 1 / FPS))
    for kind, label in {"scores": "all windows", "start": "start records"}.items():
        median, high = np.percentile(delays[kind], [50, 99]) * 1000
        print(f"  {label} ({len(delays[kind])}): median {median:.0f} ms, 99th percentile {high:.0f} ms")


def capacity(folder: Path) -> None:
    """640x360 cameras with sound from MediaMTX, which all need the detector at the same moments."""
    with MediaMtx(folder) as server:
        server.publish(montage(folder / "360p.mp4", "640x360", sound=AAC), "cam")
        for count in (6, 8, 12, 20, 30):
            trial([server.url("rtsp", "cam")] * count, folder)


def mostly_calm(folder: Path) -> None:
    """The same with 5 such cameras, and 45 that show an empty gate at night and hear a faint hiss."""
    inputs = [
        "-i",
        DATA / "cameras/empty_ir_gate_hikvision.mp4",
        "-f",
        "lavfi",
        "-i",
        "anoisesrc=a=0.003:c=pink:seed=1",
    ]
    options = f"-map 0:v -map 1:a -vf scale=640:360,fps={FPS} -t 48 -g {FPS} {CAMERA_CODECS} {AAC}".split()
    subprocess.run(["ffmpeg", "-v", "error", *inputs, *options, folder / "calm.mp4"], check=True)
    with MediaMtx(folder) as server:
        server.publish(montage(folder / "360p.mp4", "640x360", sound=AAC), "cam")
        server.publish(folder / "calm.mp4", "calm")
        trial([server.url("rtsp", "cam")] * 5 + [server.url("rtsp", "calm")] * 45, folder)


def trial(urls: Sequence[str], folder: Path, seconds: int = 24, options: Sequence[str] = ()) -> tuple[bool, float]:
    """Whether these cameras ran with nothing dropped, and how many cores streamer used."""
    (folder / "cameras.toml").write_text("".join(f'[camera.c{n}]\nurl = "{url}"\n' for n, url in enumerate(urls)))
    count = len(urls)
    delay, usage, summaries = 0.0, [], []
    with annotating(folder / "cameras.toml", "--duration", seconds, *options) as (process, records):
        for record in records:
            summaries += [record] * (record["type"] == "summary")
            if record["type"] == "status" and record["end"] > 3 and not summaries:
                delay = max(delay, record["delay"])
                usage.append((time.monotonic(), sum(process.cpu_times()[:2]), process.memory_info().rss))
    cores = (usage[-1][1] - usage[0][1]) / (usage[-1][0] - usage[0][0])
    lost = {kind: sum(summary["dropped"][kind] for summary in summaries) for kind in summaries[0]["dropped"]}
    lost["gaps"] = sum(summary["gaps"] for summary in summaries)
    holds = len(summaries) == count and not any(lost.values())
    print(
        f"  {count} cameras: {cores:.2f} cores, {usage[-1][2] / 1e6:.0f} MB, delay up to {delay:.2f} s, "
        + ("nothing dropped" if holds else f"dropped {lost}")
    )
    return holds, cores


def slowed(folder: Path, seconds: int = 24) -> None:
    """Scoring a whole second is made to take 2 s: 1.4 s for its picture, and 0.3 s each for motion and sound."""
    push, finished = Scoring.push, []

    def push_slowly(scoring: Scoring, second: Second) -> Window | None:
        if camera.played:
            time.sleep(1.4 * bool(second.picture) + 0.3 * bool(second.frames) + 0.3 * (second.sound is not None))
        window = push(scoring, second)
        if camera.played:
            finished.append(time.monotonic() - camera.played[0][1] - second.end)
        return window

    with MockCamera(montage(folder / "360p.mkv", "640x360")) as camera, mock.patch.object(Scoring, "push", push_slowly):
        records = list(streamer.annotate(camera.url, duration=seconds))
    delay = max(record["delay"] for record in records if record["type"] == "status")
    print(f"  delay up to {delay:.2f} s, and up to {max(finished):.2f} s with the second's own analysis")
    print(f"  of {seconds} seconds, dropped {records[-1]['dropped']}")


def stopping(folder: Path) -> None:
    """From SIGTERM to the exit, while the camera has stalled and an event is open."""
    with MockCamera(montage(folder / "180p.mkv", "320x180"), Play(4, speed=4, stall=True)) as camera:
        with annotating(camera.url) as (process, records):
            next(record for record in records if record["type"] == "start")
            time.sleep(1)
            sent = time.monotonic()
            process.terminate()
            last = list(records)[-1]
        print(f"  {time.monotonic() - sent:.2f} s, ending with a {last['type']} record")


def reconnects(folder: Path, count: int = 200) -> None:
    """A camera that hangs up after every 3 s of video."""
    with (
        MockCamera(montage(folder / "180p.mkv", "320x180"), Play(3, speed=20)) as camera,
        annotating(camera.url) as run,
    ):
        process, records = run
        gaps = (record for record in records if record["type"] == "gap")
        for number, _ in zip(range(1, count + 1), gaps, strict=False):
            if number in (count // 10, count // 2, count):
                print(f"  after {number} reconnects: {footprint(process)}")


def soak(folder: Path, hours: int = 6) -> None:
    """Media piped in as fast as it is taken."""
    clip = montage(folder / "180p.mp4", "320x180", sound=AAC)
    feed = ["ffmpeg", "-v", "fatal", "-nostdin", "-stream_loop", "-1", "-i", clip]
    marks = [hours / 12, hours / 2, hours]
    with subprocess.Popen([*feed, "-c", "copy", "-f", "mpegts", "-"], stdout=subprocess.PIPE) as feeder:
        with annotating("-", stdin=feeder.stdout) as (process, records):
            for mark in marks:
                next(record for record in records if record.get("end", 0) >= 3600 * mark)
                print(f"  after {mark} h: {footprint(process)}")
        feeder.kill()


def footprint(process: psutil.Process) -> str:
    return f"{process.memory_info().rss / 1e6:.1f} MB, {process.num_threads()} threads, {process.num_fds()} descriptors"


SECTIONS = {one.__name__: one for one in (same, latency, capacity, mostly_calm, slowed, stopping, reconnects, soak)}


def main() -> None:
    for name in sys.argv[1:] or SECTIONS:
        print(f"{name}: {SECTIONS[name].__doc__}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            SECTIONS[name](Path(folder))


if __name__ == "__main__":
    main()
