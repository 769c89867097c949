"""Makes docs/images/report.jpg: the shipped model on a film made of the demo's two photos (CC BY 2.0)."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from streamer.cli.demo import demo_photos

PICTURE = Path(__file__).parent.parent / "docs/images/report.jpg"
# Photo, seconds, and the pixels a second by which the view pans across it.
SHOTS = [(0, 14, 0), (1, 9, 12), (0, 8, 10), (1, 16, 0), (0, 11, 0), (1, 7, 14), (0, 9, 8), (1, 12, 0)]


def film(path: Path) -> None:
    inputs = [word for photo, seconds, _ in SHOTS for word in ("-loop", 1, "-t", seconds, "-i", demo_photos()[photo])]
    graph = "".join(f"[{n}]crop=520:292:{pan}*t:50,setsar=1[v{n}];" for n, (_, _, pan) in enumerate(SHOTS))
    graph += "".join(f"[v{n}]" for n in range(len(SHOTS))) + f"concat={len(SHOTS)},format=yuv420p"
    subprocess.run(
        ["ffmpeg", "-v", "error", *map(str, inputs), "-filter_complex", graph, "-crf", "18", path], check=True
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        report = Path(folder, "report.html")
        film(Path(folder, "holiday.mp4"))
        command = [sys.executable, "-m", "streamer", "report", "holiday.mp4", "--pad", "1", "-o", report]
        subprocess.run(command, cwd=folder, check=True)
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 900}, device_scale_factor=1.5, color_scheme="dark")
        page.goto(report.as_uri())
        page.locator(".moment", has_text="flower").first.get_by_label("Right").click()
        page.locator(".moment", has_text="chinese").nth(1).locator(".open").click()
        page.wait_for_function("() => document.querySelector('video').readyState === 4")
        page.mouse.move(0, 0)
        page.wait_for_timeout(1500)  # for the player's spinner to fade
        page.locator("body").screenshot(path=PICTURE, quality=88)


if __name__ == "__main__":
    main()
