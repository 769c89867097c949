"""Makes docs/images/history.jpg: a made-up day of three cameras that look at the demo's two photos (CC BY 2.0)."""

import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from playwright.sync_api import sync_playwright

from streamer.cli.demo import demo_photos
from streamer.events.records import Event, GapRecord, Header, Record, Summary, to_dict
from streamer.outputs.log import to_json

PICTURE = Path(__file__).parent.parent / "docs/images/history.jpg"
STREAMER = [sys.executable, "-m", "streamer"]
MIDNIGHT = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=1)
HOUR, LONGEST = 3600, 40
# Each camera's photo, its part of it, and how many events of each concept it has.
CAMERAS = {
    "Flower bed": (1, "560:315:40:50", {"motion": 24, "flower": 26}),
    "Lake": (0, "320:180:320:150", {"motion": 22, "music": 8}),
    "Tower": (0, "400:225:0:40", {"motion": 28, "chinese_building": 7, "music": 6}),
}


def day_of(camera: str, clip: Path, concepts: dict[str, int], rng: random.Random) -> Iterator[Record]:
    def utc(second: float) -> str:
        return (MIDNIGHT + timedelta(seconds=second)).isoformat()

    settings = {"thresholds": dict.fromkeys(concepts, 0.5)}
    yield Header(source=camera, live=True, run="A", picture=True, settings=settings, start_utc=utc(0))
    if camera == "Lake":
        yield GapRecord(source=camera, start=1.2 * HOUR, end=3.4 * HOUR, reason="connection lost")
    busiest = {"motion": 15, "flower": 14, "music": 19, "chinese_building": 12}
    starts = [
        (round(rng.triangular(4, 23, busiest[name]) * HOUR), name) for name, n in concepts.items() for _ in range(n)
    ]
    for number, (start, concept) in enumerate(sorted(starts), 1):
        end, own = start + rng.randint(8, LONGEST), clip.with_stem(f"{clip.stem}-{number}")
        own.hardlink_to(clip)
        yield Event(
            source=camera,
            id=number,
            run="A",
            concept=concept,
            score=rng.uniform(0.6, 0.99),
            start=start,
            end=end,
            detected=[start + 3, end - 3],
            peak=start + 4,
            start_utc=utc(start),
            clip=str(own),
            clip_start=start,
        )
    yield Summary(source=camera, seconds=24 * HOUR - 1, complete=True)


def make_library(folder: Path) -> None:
    rng = random.Random(1)
    with (folder / "day.jsonl").open("w") as log:
        for camera, (photo, crop, concepts) in CAMERAS.items():
            inputs = ["-loop", "1", "-r", "2", "-t", str(LONGEST), "-i", demo_photos()[photo]]
            clip = folder / f"{camera}.mp4"
            subprocess.run(
                ["ffmpeg", "-v", "error", *inputs, "-vf", f"crop={crop},scale=640:360,format=yuv420p", clip], check=True
            )
            log.writelines(to_json(to_dict(record)) + "\n" for record in day_of(camera, clip, concepts, rng))
    subprocess.run([*STREAMER, "index", "day.jsonl", "--library", "lib"], cwd=folder, check=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        make_library(Path(folder))
        command = [*STREAMER, "serve", "--library", "lib", "--port", "0"]
        with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
            try:
                browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(
                    viewport={"width": 1280, "height": 840}, device_scale_factor=1.5, timezone_id="UTC"
                )
                page.goto(next(line for line in server.stderr or () if "serving on" in line).split()[-1])
                page.wait_for_function("() => document.querySelectorAll('.moments .loaded').length >= 15")
                page.screenshot(path=PICTURE, quality=85)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
