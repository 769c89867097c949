"""Object tracking against its targets: python -m tools.bench.objects [SECTION...]

Needs ffmpeg, mediamtx and the data sets. On two idle cores each section takes up to about three minutes, except
`busy_soak`, which runs only when it is named.
"""

import io
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import load_file

import streamer
from streamer.networks import detr
from streamer.networks.network import DETR
from tools.bench.live import AAC, FPS, annotating, footprint, trial
from tools.cameras import CAMERA_CODECS, MediaMtx, MockCamera
from tools.data import DATA
from tools.idf1 import idf1

PETS, VISITORS = DATA / "tracks/PETS09-S2L1.mp4", DATA / "clips/people-one-by-one.mp4"
ALONE = {"concepts": "none"}
EMPTY = {"empty_ir_gate_hikvision": None, "water_canoe_people": 20, "ir_yard_deer": None}
EMPTY |= {f"short/{number}": None for number in ("056", "076", "113", "133")}


def pets(folder: Path) -> None:
    """IDF1 and time on PETS, beside the usual script."""
    compare(folder, [PETS])


def short(folder: Path) -> None:
    """The same on the five short sequences, where starting up counts for much."""
    compare(folder, sorted(set(PETS.parent.glob("*.mp4")) - {PETS}))


def compare(folder: Path, videos: list[Path]) -> None:
    (floats := folder / "detr.onnx").write_bytes(
        detr.convert(load_file(DETR.weights.fetch(offline=False)), quantised=False)
    )
    list(streamer.annotate(PETS, objects="person", duration=1))  # converts the networks and compiles the kernels
    figures: dict[str, list[list[float]]] = {}
    for video in videos:
        classes = "car,truck,bus" if video.name.startswith("jamcam") else "person"
        ours = ["streamer", "annotate", video, "--objects", classes, "--format", "mot"]
        usual = ["tools.bench.usual_tracking", floats, video, classes]
        for name, words in {
            "usual script": usual,
            "--objects": ours,
            "--concepts none": [*ours, "--concepts=none"],
        }.items():
            text, wall, cpu = timed(words)
            score = idf1(
                np.loadtxt(video.with_suffix(".txt"), delimiter=","), np.loadtxt(io.StringIO(text), delimiter=",")
            )
            figures.setdefault(name, []).append([score, wall, cpu])
    _, usual_wall, usual_cpu = np.sum(figures["usual script"], axis=0)
    print("  " + ", ".join(video.stem for video in videos))
    for name, rows in figures.items():
        scores, (_, wall, cpu) = " ".join(f"{row[0]:.3f}" for row in rows), np.sum(rows, axis=0)
        print(
            f"  {name}: IDF1 {scores}; {wall:.1f} s ({usual_wall / wall:.1f}x), "
            f"CPU {cpu:.1f} s ({usual_cpu / cpu:.1f}x)"
        )


def timed(words: list) -> tuple[str, float, float]:
    """A module's output, and its wall and CPU seconds."""
    began, used = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    text = subprocess.check_output([sys.executable, "-m", *map(str, words)], text=True)
    return text, time.monotonic() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def counts(folder: Path) -> None:
    """Crossings on PETS (32), visitors (6), and clips with no person, car, dog or cat (0)."""
    print("  PETS:", counted(PETS, objects="person", line="middle=0.5,0 0.5,1")["lines"])
    print("  visitors:", counted(VISITORS, objects="person")["entered"])
    for name, duration in EMPTY.items():
        classes = "person" if name.startswith("short") else "person,car,dog,cat"
        print(f"  {name}:", counted(DATA / f"cameras/{name}.mp4", objects=classes, duration=duration)["entered"])


def counted(video: Path, **settings: object) -> dict:
    return list(streamer.annotate(video, **ALONE, **settings))[-1]["counts"]


def parked(folder: Path, seconds: int = 3600, rate: int = 5) -> None:
    """An hour of one frame of a parked car, under simulated dusk, dawn, clouds, a creeping shadow and noise."""
    frame = cv2.resize(cv2.VideoCapture(str(DATA / "cameras/wind_tree_truck.mp4")).read()[1][300:, 200:360], (320, 360))
    noise = np.random.default_rng(0).normal(0, 3, (7, *frame.shape)).astype(np.float32)
    annotator, across = streamer.Annotator(objects="car,truck", **ALONE), np.linspace(0, 1, 320)[:, None]
    began = time.process_time()
    for tick in range(seconds * rate):
        share = tick / rate / seconds
        daylight, cloud = 0.65 + 0.55 * np.cos(2 * np.pi * share), 0.7 if tick // rate % 170 < 40 else 1.0
        light = daylight * cloud * (1 - 0.4 * np.clip((2 * share - across) * 20, 0, 1))
        pixels = (frame * light.astype(np.float32) + noise[tick % 7]).clip(0, 255).astype(np.uint8)
        annotator.push_frame(pixels, tick / rate, order="bgr")
    cost = 1000 * (time.process_time() - began) / seconds
    print(
        f"  entered {annotator.close().records[-1]['counts']['entered']}; {cost:.0f} CPU ms a second, with the drawing"
    )


def visits(path: Path, size: str, rate: int, empty: float, stay: float) -> Path:
    """An empty room, in which a visitor then stands all at once."""
    graph = f"[0]fps={rate},trim=end_frame=1,tpad=stop_mode=clone:stop={round(empty * rate) - 1}[a];[1]fps={rate}[b];"
    graph += f"[a][b]concat,scale={size}"
    inputs = ["-t", "1", "-i", VISITORS, "-ss", "9", "-t", str(stay), "-i", VISITORS]
    options = f"-r {rate} -g {20 * rate} {CAMERA_CODECS}".split()
    subprocess.run(["ffmpeg", "-v", "error", *inputs, "-filter_complex", graph, *options, path], check=True)
    return path


def latency(folder: Path, empty: float = 6.4, stay: float = 2.0, arrivals: int = 10) -> None:
    """From the sending of a visitor's first frame to the `enter` record, over RTSP, with the concepts running."""
    with MockCamera(visits(folder / "visits.mkv", "1280x720", FPS, empty, stay)) as camera:
        records = streamer.annotate(camera.url, objects="person", duration=arrivals * camera.length)
        given = [time.monotonic() - camera.played[0][1] for record in records if record["type"] == "enter"]
    delays = (np.array(given) - empty) % camera.length
    print(f"  {len(delays)} of {arrivals} arrivals: median {np.median(delays):.2f} s, longest {delays.max():.2f} s")


def busy(path: Path, size: str) -> Path:
    """PETS at twice its frame rate, with noise for sound: five to eight people walk all the time."""
    options = f"-f lavfi -i anoisesrc=a=0.003:c=pink:seed=1 -t 110 -s {size} -r {FPS} -g {FPS} {CAMERA_CODECS} {AAC}"
    subprocess.run(["ffmpeg", "-v", "error", "-i", PETS, *options.split(), path], check=True)
    return path


def cameras(folder: Path) -> None:
    """Six busy 640x360 cameras from MediaMTX, with the concepts and then without."""
    with MediaMtx(folder) as server:
        server.publish(busy(folder / "busy.mp4", "640x360"), "cam")
        for more in [], ["--concepts", "none"]:
            trial([server.url("rtsp", "cam")] * 6, folder, 45, ["--objects", "person", *more])


def soak(folder: Path) -> None:
    """Memory over six hours of piped media, with a visitor every ten minutes."""
    piped(visits(folder / "quiet.mp4", "320x180", 2, 596, 4), 6)


def busy_soak(folder: Path) -> None:
    """Memory over six hours of piped PETS. It takes most of an hour."""
    piped(busy(folder / "busy.mp4", "640x360"), 6)


def piped(clip: Path, hours: float) -> None:
    feed = ["ffmpeg", "-v", "fatal", "-nostdin", "-stream_loop", "-1", "-i", clip, "-c", "copy", "-f", "mpegts", "-"]
    options = ["--objects", "person", "--concepts", "none", "--line", "a=0.5,0 0.5,1", "--zone", "b=0,0 1,0 1,1"]
    with subprocess.Popen(feed, stdout=subprocess.PIPE) as feeder:
        with annotating("-", *options, stdin=feeder.stdout) as (process, records):
            for mark in hours / 12, hours / 2, hours:
                last = next(record for record in records if record.get("time", 0) >= 3600 * mark - 10)
                print(f"  after {mark:g} h and {last['track']} tracks: {footprint(process)}", flush=True)
        feeder.kill()


SECTIONS = {one.__name__: one for one in (pets, short, counts, parked, latency, cameras, soak, busy_soak)}


def main() -> None:
    for name in sys.argv[1:] or list(SECTIONS)[:-1]:
        print(f"{name}: {SECTIONS[name].__doc__}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            SECTIONS[name](Path(folder))


if __name__ == "__main__":
    main()
