"""Draws shapes in Chromium, and gives the resulting text to the real parsers."""

import random
import subprocess

import numpy as np
import pytest
from playwright.sync_api import expect

from streamer.cli.annotate import command
from streamer.config.cameras import read_cameras
from streamer.config.settings import Settings
from streamer.config.shapes import Polygon
from streamer.errors import UsageError
from streamer.names import slug
from tests.support import rotated
from tests.web.support import MARKUP, PHONE, header, report_of, summary

EARLIER = ((0, 0), (0.2, 0), (0, 0.2))
SQUARE = [(0.2, 0.3), (0.8, 0.3), (0.8, 0.7), (0.2, 0.7)]


@pytest.fixture(scope="module")
def report(base_clip, tmp_path_factory):
    """Of a portrait video, from a run that tracked nothing."""
    video = rotated(base_clip, 90, tmp_path_factory.mktemp("drawing") / "a.mp4")
    return report_of(video.parent, [header("a.mp4", settings={"ignore": [EARLIER]}), summary("a.mp4", 12)])


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def on_screen(page, x, y):
    """Worked out from the video, and not from the layer that is being tested."""
    page.wait_for_function("() => document.querySelector('video').readyState > 1")
    video = page.locator("video")
    area, size = video.bounding_box(), video.evaluate("video => [video.videoWidth, video.videoHeight]")
    room = np.array([area["width"], area["height"]])
    return ([area["x"], area["y"]] + room / 2 + np.subtract((x, y), 0.5) * size * min(room / size)).tolist()


def click(page, *points):
    for point in points:
        page.mouse.click(*on_screen(page, *point))


def swipe(page, first, last):
    session = page.context.new_cdp_session(page)
    for kind, points in ("Start", [first]), ("Move", [np.add(first, last) / 2]), ("Move", [last]), ("End", []):
        touches = [dict(zip("xy", on_screen(page, *point), strict=True)) for point in points]
        session.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": touches})


def parsed(page, folder):
    """The settings that the page's text gives in a cameras file, which must be those that it gives in a shell."""
    expect(page.locator(".paste").first).to_be_visible()
    in_file, in_command = page.locator(".paste code").all_text_contents()
    (cameras := folder / "cameras.toml").write_text(f'[[camera]]\nurl = "webcam"\n{in_file}\n', encoding="utf-8")
    (camera,) = read_cameras(cameras, Settings(ignore=[EARLIER]))
    words = subprocess.check_output(["sh", "-c", f"printf '%s\\n' {in_command}"], encoding="utf-8").splitlines()
    given = command.make_context("annotate", ["a.mp4", "--ignore", "0,0 0.2,0 0,0.2", *words]).params
    assert Settings.select(given) == camera.settings
    return camera.settings


def near(points):
    return pytest.approx(np.array(points), abs=0.01)


def test_shapes_drawn_with_the_mouse_give_settings_under_any_name(report, open_page, tmp_path):
    page = open_page(report, permissions=["clipboard-read", "clipboard-write"])
    press(page, "Ignore")
    click(page, (0.01, 0.8), (1.02, 0.8), (0.5, 0.995))
    press(page, "Line")
    click(page, (0.5, 0.1), (0.5, 0.9))
    press(page, "Flip")
    press(page, "Zone")
    click(page, *SQUARE, SQUARE[0])  # as if to close it
    settings = parsed(page, tmp_path)
    assert settings.objects == ("person",) and settings.zone["zone_1"] == near(SQUARE)
    assert settings.line["line_1"] == near([(0.5, 0.9), (0.5, 0.1)])
    assert settings.ignore[0] == EARLIER and [point[0] for point in settings.ignore[1][:2]] == [0, 1]

    for name in MARKUP, "Bob's $(porch) `a`=b\\ #1!", "Въезд.№2", "दरवाज़ा", "12", "-x", "é" * 64:
        page.get_by_label("Name", exact=True).fill(name)
        assert list(parsed(page, tmp_path).zone) == [slug(name)]
    page.get_by_label("Copy for the command").click()
    expect(page.locator("#notice")).to_have_text("Copied.")
    assert page.evaluate("() => navigator.clipboard.readText()") == page.locator(".paste code").last.text_content()
    for name in "?!", "é" * 65:
        page.get_by_label("Name", exact=True).fill(name)
        expect(page.locator(".draw .bad")).to_contain_text("1 to 64 letters")
        expect(page.locator(".paste").first).to_be_hidden()


def test_a_finger_draws_moves_and_undoes_and_crossing_edges_are_named(report, open_page, tmp_path):
    page = open_page(report, **PHONE)
    press(page, "Zone")
    for point in SQUARE:
        page.touchscreen.tap(*on_screen(page, *point))
    swipe(page, SQUARE[3], (0.5, 0.1))
    expect(page.locator(".draw .bad")).to_contain_text("Edges 1–2 and 3–4 cross")  # noqa: RUF001
    expect(page.locator(".crossing")).to_have_count(2)
    expect(page.locator(".paste").first).to_be_hidden()
    press(page, "Undo")
    assert parsed(page, tmp_path).zone["zone_1"] == near(SQUARE)
    press(page, "Undo")
    press(page, "Line")
    swipe(page, (0.1, 0.9), (0.9, 0.85))
    press(page, "Done")
    settings = parsed(page, tmp_path)
    assert settings.zone["zone_1"] == near(SQUARE[:3]) and settings.line["line_1"] == near([(0.1, 0.9), (0.9, 0.85)])
    assert page.evaluate("() => [document.documentElement.scrollWidth, document.querySelector('video').controls]") == [
        360,
        True,
    ]


def test_the_keyboard_draws_too(report, open_page, tmp_path):
    page = open_page(report)
    press(page, "Line")
    page.get_by_role("application").focus()
    for key in "Enter", "Shift+ArrowUp", "Enter", "Delete", "Enter", "ArrowRight":
        page.keyboard.press(key)
    assert parsed(page, tmp_path).line == {"line_1": ((0.5, 0.45), (0.505, 0.5))}


def test_the_page_refuses_just_the_polygons_that_the_parser_does(report, open_page):
    def is_refused(points):
        try:
            return not Polygon.parse(points)
        except UsageError:
            return True

    chance, values = random.Random(0), [0, 0.001, 0.1, 0.2, 0.3, 0.7, 1]
    polygons = [[chance.choices(values, k=2) for _ in range(chance.randint(3, 6))] for _ in range(3000)]
    judge = """async (polygons) => {
        const { faultOf } = await import("shapes.js");
        return polygons.map((points) => Boolean(faultOf({ kind: "zone", points })));
    }"""
    page = open_page(report, bypass_csp=True)
    refused = list(map(is_refused, polygons))
    assert page.evaluate(judge, polygons) == refused and 500 < sum(refused) < 2500
