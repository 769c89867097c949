"""Times the report at 1,000 and 10,000 events or visits, and what serving the live page adds to annotating a camera."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from playwright.sync_api import Browser, sync_playwright

from streamer.outputs.log import to_json
from tools.cameras import CAMERA_CODECS, MockCamera, free_port, running
from tools.data import DATA

VIDEO = DATA / "clips/people-one-by-one.mp4"
STREAMER = [sys.executable, "-m", "streamer"]
CONCEPTS = [f"concept_{number}" for number in range(10)]
SECONDS_PER_EVENT = 2
VISITED_SECONDS, STAY = 3600, 10
WATCHED_SECONDS = 12
# Resolves once the browser has drawn what `action` changed.
DRAWN = """async () => {
    const began = performance.now();
    %s;
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    return performance.now() - began;
}"""


def ffmpeg(options: str, output: Path) -> Path:
    subprocess.run(["ffmpeg", "-v", "error", "-y", *options.split(), output], check=True)
    return output


def make_log(clip: Path, events: int) -> Path:
    """A log and scores beside a video that is long enough for each event to have its own thumbnail."""
    seconds = events * SECONDS_PER_EVENT
    video = ffmpeg(f"-stream_loop -1 -i {clip} -t {seconds} -c copy", clip.with_name(f"{events}.mp4"))
    settings = {"thresholds": dict.fromkeys(CONCEPTS, 0.5)}
    records = [{"type": "source", "schema": 1, "run": "A", "live": False, "picture": True, "settings": settings}]
    rows = [",".join(["source", "start", "end", *CONCEPTS])]
    for number in range(events):
        start, concept = number * SECONDS_PER_EVENT, CONCEPTS[number % len(CONCEPTS)]
        end = start + SECONDS_PER_EVENT
        times = {"start": start, "end": end, "detected": [start, end], "peak": start + 0.5}
        records.append({"type": "end", "concept": concept, "score": 0.9, "views": {"picture": 0.9}, **times})
        scores = ",".join("0.9" if name == concept else "0.1" for name in CONCEPTS)
        rows += [f"{video.name},{second},{second + 1},{scores}" for second in range(start, end)]
    records.append({"type": "summary", "seconds": seconds, "complete": True})
    video.with_suffix(".scores.csv").write_text("\n".join(rows))
    return write_log(video, records)


def make_visits_log(clip: Path, visits: int) -> Path:
    """An hour of people who each cross the picture and a line, on paths of 21 rows."""
    video = ffmpeg(f"-stream_loop -1 -i {clip} -t {VISITED_SECONDS} -c copy", clip.with_name(f"{visits}-visits.mp4"))
    settings = {"objects": ["person"], "line": {"gate": [[0.5, 0], [0.5, 1]]}}
    records = [{"type": "source", "schema": 1, "run": "A", "live": False, "picture": True, "settings": settings}]
    for number in range(visits):
        start, top = number * (VISITED_SECONDS - STAY) / visits, number % 7 / 10
        rows = [(start + step / 20 * STAY, step / 23, top, step / 23 + 0.1, top + 0.3) for step in range(21)]
        path, who = [[round(value, 3) for value in row] for row in rows], {"track": number + 1, "concept": "person"}
        records += [
            {"type": "enter", "time": path[0][0], **who},
            {"type": "cross", "time": path[10][0], "line": "gate", "direction": "out", **who},
            {"type": "leave", "time": path[-1][0], "stayed": STAY, "path": path, **who},
        ]
    return write_log(video, [*records, {"type": "summary", "seconds": VISITED_SECONDS, "complete": True}])


def write_log(video: Path, records: list[dict]) -> Path:
    lines = (to_json(record | {"source": video.name}) + "\n" for record in records)
    video.with_suffix(".jsonl").write_text("".join(lines))
    return video.with_suffix(".jsonl")


def time_report(browser: Browser, log: Path) -> str:
    report, spent = log.with_suffix(".html"), -sum(psutil.Process().cpu_times()[2:4])
    subprocess.run([*STREAMER, "report", log, "--link", "-o", report], check=True, capture_output=True)
    spent += sum(psutil.Process().cpu_times()[2:4])
    page, began = browser.new_page(), time.perf_counter()
    page.goto(report.as_uri())
    page.evaluate(DRAWN % "")
    opened = time.perf_counter() - began
    step, zoom = (
        sorted(page.evaluate(DRAWN % f"document.body.dispatchEvent({press})") for _ in range(9))[4]
        for press in (f"new KeyboardEvent('keydown', {{key: '{key}', bubbles: true}})" for key in "j-")
    )
    page.close()
    size = report.stat().st_size / 1e6
    return (
        f"made in {spent:.1f} CPU s, {size:.0f} MB, opens in {opened:.2f} s, next {step:.0f} ms, redraw {zoom:.0f} ms"
    )


def share_of_a_core(process: subprocess.Popen) -> str:
    watched = psutil.Process(process.pid)
    return f"{watched.cpu_percent(WATCHED_SECONDS):.1f}% of a core, {watched.memory_info().rss / 1e6:.0f} MB"


def time_serving(browser: Browser, clip: Path) -> None:
    port = free_port()
    with MockCamera(clip) as camera, running(*STREAMER, "annotate", camera.url) as process:
        time.sleep(6)
        print("annotate:", share_of_a_core(process))
    with MockCamera(clip) as camera, running(*STREAMER, "serve", camera.url, "--port", port) as process:
        time.sleep(6)
        browser.new_page().goto(f"http://127.0.0.1:{port}/")
        print("serve, with its page open:", share_of_a_core(process))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        clip = ffmpeg(f"-i {VIDEO} -t 100 -s 640x360 -r 5 -g 10 -preset veryfast", Path(folder, "clip.mp4"))
        for events in (1000, 10_000):
            print(f"{events:,} events:", time_report(browser, make_log(clip, events)))
        for visits in (1000, 10_000):
            print(f"{visits:,} visits:", time_report(browser, make_visits_log(clip, visits)))
        options = f"-i {VIDEO} -f lavfi -i anoisesrc=a=0.02 -t 30 -s 640x360 -r 15 -g 30 {CAMERA_CODECS}"
        time_serving(browser, ffmpeg(options, Path(folder, "camera.mkv")))


if __name__ == "__main__":
    main()
