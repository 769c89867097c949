"""Reports from the logs that `annotate` writes, in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.support import cli, ffmpeg

MOVING = "-f lavfi -i testsrc2=s=320x240:r=10:d=6,scroll=h=0.02 -pix_fmt yuv420p -preset ultrafast"


@pytest.fixture(scope="module")
def moving(tmp_path_factory):
    return ffmpeg(MOVING, tmp_path_factory.mktemp("moving") / "yard.mp4")


def test_the_json_log_of_a_named_recording_has_a_player(moving, tmp_path, open_page):
    (tmp_path / "logs").mkdir()
    shutil.copy(moving, tmp_path)
    (tmp_path / "cameras.toml").write_text('[[camera]]\nname = "Back yard"\nurl = "yard.mp4"\n')
    (tmp_path / "logs/other.json").write_text("[\n1\n]\n")
    assert not cli("annotate", "cameras.toml", "--concepts", "motion", "-o", "logs/a.json", cwd=tmp_path).returncode
    for log in "logs/a.json", "logs":
        result = cli("report", log, "-o", "report.html", cwd=tmp_path)
        assert result.returncode == 0, result.stderr
        page = open_page(tmp_path / "report.html")
        expect(page.locator("h1")).to_have_text("Back yard")
        expect(page.locator("video")).to_have_js_property("videoWidth", 320)
        expect(page.locator(".moment img")).to_have_js_property("naturalWidth", 320)
