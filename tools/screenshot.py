"""Makes docs/images/report.jpg: the shipped model on one of Intel's sample videos (CC BY 4.0)."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tools.data import DATA

VIDEO = DATA / "clips/people-one-by-one.mp4"
PICTURE = Path(__file__).parent.parent / "docs/images/report.jpg"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        report = Path(folder, "report.html")
        command = [sys.executable, "-m", "streamer", "report", VIDEO.name, "--pad", "1", "--gap", "1", "-o", report]
        subprocess.run(command, cwd=VIDEO.parent, check=True)
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 900}, device_scale_factor=1.5, color_scheme="dark")
        page.goto(report.as_uri())
        person = page.locator(".moment", has_text="person")
        person.first.get_by_label("Right").click()
        for wrong in page.locator(".moment", has_text="kids").get_by_label("Wrong").all():  # all are adults
            wrong.click()
        person.nth(1).locator(".open").click()
        page.wait_for_function("() => document.querySelector('video').readyState === 4")
        page.mouse.move(0, 0)
        page.wait_for_timeout(1500)  # for the player's spinner to fade
        page.locator("body").screenshot(path=PICTURE, quality=88)


if __name__ == "__main__":
    main()
