"""Clicks through the live page in Chromium, with real cameras on loopback behind it."""

import re
import shutil

import pytest
from playwright.sync_api import expect

import streamer
from streamer.training.labels import read_labels
from tests.support import cli, ffmpeg, of_type, parse_log, spans_in
from tests.web.support import drag, name_span, request, row, streamer_serve
from tools.cameras import CAMERA_CODECS, MockCamera, Play


@pytest.fixture(scope="module")
def camera_clip(base_clip):
    return ffmpeg(f"-i '{base_clip}' -r 10 -g 20 {CAMERA_CODECS}", base_clip.with_name("camera.mkv"))


def test_cameras_are_watched_and_taught_from_and_their_clips_kept(general, camera_clip, tmp_path, open_page):
    with MockCamera(camera_clip, Play(speed=2)) as garden, MockCamera(camera_clip, login="admin:right") as gate:
        locked = gate.url.replace("//", "//admin:hunter2@")
        with streamer_serve(garden.url, locked, "-o", "log.jsonl", cwd=tmp_path, status=1) as address:
            page = open_page(f"{address}#live")
            working, failed = (page.locator("a.card", has_text=camera.url) for camera in (garden, gate))
            expect(failed).to_contain_text("password")
            expect(working.locator(".state")).to_have_text("live")
            expect(working.locator("img")).to_have_js_property("naturalWidth", 480)
            expect(working.locator(".sound")).to_contain_text("dB")
            expect(working.locator(".scores")).to_contain_text("flower")
            expect(working.locator(".latest")).to_contain_text("flower")
            shown = [request(address, path).content for path in ("/", "/sources", "/health", "/metrics")]
            assert b"hunter2" not in b"".join(shown)

            working.click()
            flower = row(page, "flower").last
            flower.locator(".open").click()
            page.get_by_role("button", name="Back to live").click()
            flower.get_by_label("Right").click()
            expect(flower.get_by_label("Right")).to_have_attribute("aria-pressed", "true")
            drag(page, 0.2, 0.4)
            name_span(page, "Pagoda")
            page.get_by_role("button", name="Labels 2").click()
            assert len(list((tmp_path / "taught/clips").iterdir())) == 2
            page.get_by_role("button", name="Remove").last.click()
            expect(page.get_by_role("button", name="Labels 1")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("No answer")

    (label,) = read_labels(tmp_path / "taught")
    assert [label.path] == list((tmp_path / "taught/clips").iterdir()) and label.truth("flower")
    seen = spans_in(list(streamer.annotate(label.path, pad=0, gap=0)))["flower"]
    assert any(start - 1.5 <= label.start and label.end <= end + 1.5 for start, end in seen)
    assert of_type(parse_log((tmp_path / "log.jsonl").read_text()), "summary")


def test_a_camera_has_a_picture_though_the_model_needs_none(camera_clip, open_page):
    with MockCamera(camera_clip) as camera, streamer_serve(camera.url, "--concepts", "motion") as address:
        page = open_page(f"{address}#live", viewport={"width": 360, "height": 740}, is_mobile=True)
        expect(page.locator(".screen img")).to_have_js_property("naturalWidth", 480)
        assert page.evaluate("() => document.documentElement.scrollWidth") == 360

        page.get_by_role("button", name="Line", exact=True).click()
        page.locator(".screen img").click(force=True)
        shown = page.locator(".screen img").get_attribute("src")
        expect(page.locator(".screen img")).not_to_have_attribute("src", shown)  # a drawing outlasts its picture
        page.locator(".screen img").click(position={"x": 0, "y": 0}, force=True)
        expect(page.locator(".paste code").last).to_contain_text(re.compile(r'person --line "line_1=0.\d+,0.\d+ 0,0"'))


def test_it_ends_with_the_cause_if_there_is_nothing_to_show(tmp_path):
    result = cli("serve", "absent.mp4", "--port", 0, "--concepts", "motion", cwd=tmp_path, timeout=120)
    assert result.returncode == 1 and "absent.mp4: no such file" in result.stderr


def test_labels_never_go_into_an_input(base_clip, tmp_path):
    video = shutil.copy(base_clip, tmp_path / "a.mp4")
    result = cli("serve", video, "--labels", video, "--port", 0, timeout=120)
    assert result.returncode == 2 and "is an input" in result.stderr
