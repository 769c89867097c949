"""Boxes, counts and visits on the pages, from drawn scenes that go through the real pipeline."""

import contextlib
import threading

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families

from streamer.config.outputs import OutputSettings
from streamer.config.settings import Settings
from streamer.errors import UsageError
from streamer.events.records import Cross, Enter
from streamer.runner import Runner
from streamer.web.live.guard import Guard
from streamer.web.live.server import serve
from streamer.web.report.command import make_report
from tests.objects.conftest import detector  # noqa: F401
from tests.objects.stage import BLUE, HEIGHT, RED, WIDTH, Actor, draw, walk
from tests.support import ffmpeg, rotated
from tests.web.support import PHONE, expect_time, get_json, header, report_of, request, summary
from tools.cameras import CAMERA_CODECS, MockCamera, free_port

pytestmark = pytest.mark.usefixtures("detector")

ACTORS = [Actor(RED, walk((1, 0.1, 0.9), (7, 0.9, 0.9))), Actor(BLUE, walk((4, 0.9, 0.4), (8, 0.6, 0.4)), (0.15, 0.2))]
TRACKING = {"concepts": "none", "objects": "person,car"}
SHAPES = {"zone": "constructor=0.6,0.5 1,0.5 1,1 0.6,1", "line": "gate=0.5,0 0.5,1", "ignore": "0,0 0.2,0 0,0.2"}
CAMERAS = """
concepts = "none"
objects = ["person"]
line.gate = "0.5,0 0.5,1"
zone.right = "0.6,0.5 1,0.5 1,1 0.6,1"
"""


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    raw = tmp_path_factory.mktemp("objects") / "frames"
    raw.write_bytes(b"".join(draw(ACTORS, time).tobytes() for time in np.arange(100) / 10))
    frames = f"-f rawvideo -pix_fmt rgb24 -s {WIDTH}x{HEIGHT} -r 10 -i {raw}"
    return ffmpeg(f"{frames} -g 10 -crf 12 {CAMERA_CODECS}", raw.with_name("yard.mp4"))


def report(source, folder, embed=True, **settings):
    assert make_report([str(source)], folder / "report.html", settings, embed=embed)
    return folder / "report.html"


def box_error(page, screen=".screen"):
    """In widths of the red actor, how far its box is from where a screenshot shows it."""
    box = page.locator(f"{screen} .box", has_text="person").bounding_box()
    hide = "(node, hidden) => node.style.opacity = hidden ? 0 : 1"
    page.locator(f"{screen} .overlay").evaluate(hide, True)
    shot = cv2.imdecode(np.frombuffer(page.screenshot(), np.uint8), cv2.IMREAD_COLOR).astype(int)
    page.locator(f"{screen} .overlay").evaluate(hide, False)
    area = page.locator(screen).bounding_box()
    rows, columns = np.nonzero(shot[..., 2] > 2 * shot[..., :2].max(axis=2) + 10)
    within = (rows < area["y"] + area["height"]) & (area["x"] <= columns) & (columns < area["x"] + area["width"])
    seen = np.array([edge(axis[within]) for edge in (np.min, np.max) for axis in (columns, rows)])
    drawn = [box["x"], box["y"], box["x"] + box["width"], box["y"] + box["height"]]
    return np.abs(seen - drawn).max() / min(seen[2:] - seen[:2])


def seek(page, time):
    page.locator("video").evaluate(
        """(video, time) => new Promise((shown) => {
            video.controls = false;
            const wait = () => video.requestVideoFrameCallback((_, at) => at.mediaTime > time - 0.2 ? shown() : wait());
            wait();
            video.currentTime = time;
        })""",
        time,
    )


def figures(scope, name):
    return scope.locator(".counts table", has_text=name).locator("td")


@pytest.mark.parametrize(
    ("degrees", "aspect", "origin", "embed"),
    [(90, "16:9", 0, True), (270, "16:9", 0, False), (0, "1:1", 0, False), (0, "3:1", 3, True), (0, "16:9", 3, False)],
)
def test_boxes_lie_on_what_the_player_shows(video, tmp_path, open_page, degrees, aspect, origin, embed):
    source = ffmpeg(f"-i {video} -c copy -aspect {aspect} -output_ts_offset {origin}", tmp_path / "a.mp4")
    if degrees:
        source = rotated(source, degrees, tmp_path / "turned.mp4")
    page = open_page(report(source, tmp_path, embed, **TRACKING))
    page.wait_for_function("() => document.querySelector('video').readyState > 1")
    for time in (2.05, 5.55):
        seek(page, time + origin * (not embed))
        assert box_error(page) < 0.25
    page.locator(".visit .open").first.click()
    expect_time(page, 1.05 + origin * (not embed))
    expect(page.locator(".box")).to_have_text(["person 1"])


def test_boxes_lie_on_the_stills_of_a_file_that_cannot_be_played(video, tmp_path, open_page):
    page = open_page(report(ffmpeg(f"-i {video} -c copy", tmp_path / "a.ts"), tmp_path, **TRACKING), **PHONE)
    page.locator(".visit .open").first.tap()
    expect(page.locator(".box.picked")).to_have_text("person 1")
    page.evaluate("() => scrollTo(0, 0)")
    assert box_error(page) < 0.25
    assert page.evaluate("() => document.documentElement.scrollWidth") == 360


def test_a_report_counts_and_its_visits_seek(video, tmp_path, open_page):
    page = open_page(report(video, tmp_path, **TRACKING, **SHAPES))
    expect(page.locator(".tag")).to_have_text(["constructor", "gate", "ignored"])
    expect(figures(page, "Whole picture")).to_have_text(["1", "0", "1", "0"])
    expect(figures(page, "gate")).to_have_text(["0", "1", "0", "0"])
    # The person went to the right, which was out, so the arrow is to the left.
    line, arrow = (page.locator(part).bounding_box() for part in (".line polyline", ".arrow span"))
    assert arrow["x"] + arrow["width"] < line["x"]

    expect(page.locator(".visit").first).to_contain_text("constructor · gate out")
    page.locator(".visit .open").first.click()
    expect_time(page, 1.05)
    page.keyboard.press("j")
    expect_time(page, 4.05)
    expect(page.locator(".box.picked")).to_have_text("car 2")
    seek(page, 6.5)
    expect(figures(page, "constructor")).to_have_text(["1", "1", "0", "0"])
    page.get_by_role("button", name="Hide boxes").click()
    expect(page.locator(".box.picked")).to_be_hidden()
    page.get_by_label("Filter the list").fill("gate out")
    expect(page.locator(".visit")).to_have_count(1)


def test_a_report_takes_a_cameras_file_only_of_recordings(video, tmp_path, open_page):
    (cameras := tmp_path / "cameras.toml").write_text(f"{CAMERAS}[[camera]]\nname = 'yard'\nurl = '{video}'")
    page = open_page(report(cameras, tmp_path))
    expect(page.locator("video")).to_have_js_property("videoWidth", WIDTH)
    expect(figures(page, "gate")).to_have_text(["0", "1"])
    with MockCamera(video) as camera, pytest.raises(UsageError, match="use `streamer serve`"):
        cameras.write_text(f"[[camera]]\nurl = '{camera.url}'")
        report(cameras, tmp_path)


def test_a_killed_cameras_log_has_its_counts_and_is_found_by_class_in_an_index(tmp_path, open_page):
    car = {"source": "porch", "track": 7, "concept": "car"}
    settings = {"objects": ["car"], "line": {"gate": [[0, 0], [1, 1]]}}
    killed = [Enter(**car, time=500), Cross(**car, time=502, line="gate", direction="in")]
    records = [header("porch", live=True, settings=settings), *killed, header("a"), summary("a", 1)]
    page = open_page(report_of(tmp_path, records))
    page.get_by_label("Search").fill("car")
    expect(page.locator("a.card")).to_contain_text(["1 visit"])
    page.locator("a.card").click()
    page.locator(".visit .open").click()
    expect(figures(page, "Whole picture")).to_have_text(["1", "1"])
    expect(figures(page, "gate")).to_have_text(["1", "0"])
    expect(page.locator(".draw")).to_be_hidden()


@contextlib.contextmanager
def served(cameras):
    """In this process, whose detector is the scene's."""
    stop, port = threading.Event(), free_port()
    runner = Runner([str(cameras)], Settings(), OutputSettings())
    arguments = runner, cameras.with_name("labels.csv"), Guard("127.0.0.1", None), "127.0.0.1", port, stop
    (thread := threading.Thread(target=serve, args=arguments)).start()
    try:
        while thread.is_alive() and not stop.wait(0.05):
            with contextlib.suppress(ConnectionError):
                request(f"http://127.0.0.1:{port}/", "/health")
                break
        yield f"http://127.0.0.1:{port}/"
    finally:
        stop.set()
        thread.join()


def test_the_live_page_outlasts_a_tracked_recording_and_plays_it(video, tmp_path, open_page):
    (cameras := tmp_path / "cameras.toml").write_text(f"{CAMERAS}[[camera]]\nname = 'yard'\nurl = '{video}'")
    with served(cameras) as address:
        page = open_page(address)
        expect(page.locator(".state")).to_have_text("done")
        expect(figures(page, "gate")).to_have_text(["0", "1"])
        seek(page, 3.05)
        assert box_error(page) < 0.25
        families = text_string_to_metric_families(request(address, "/metrics").content.decode())
    samples = {(one.name, *sorted(one.labels.items())): one.value for family in families for one in family.samples}
    for name, labels, value in [
        ("objects_entered_total", {}, 1),
        ("objects_present", {}, 0),
        ("zone_entered_total", {"zone": "right"}, 1),
        ("zone_present", {"zone": "right"}, 0),
        ("line_crossings_total", {"line": "gate", "direction": "in"}, 0),
        ("line_crossings_total", {"line": "gate", "direction": "out"}, 1),
    ]:
        assert samples[f"streamer_{name}", *sorted((labels | {"source": "yard", "concept": "person"}).items())] == value


def test_a_cameras_boxes_are_those_of_its_snapshot(video, tmp_path, open_page):
    with MockCamera(video) as camera:
        tables = f"[[camera]]\nname = 'porch'\nurl = '{camera.url}'\n[[camera]]\nname = 'yard'\nurl = '{video}'"
        (cameras := tmp_path / "cameras.toml").write_text(CAMERAS + tables)
        with served(cameras) as address:
            page = open_page(f"{address}#live")
            card = page.locator("a.card", has_text="porch")
            expect(card.locator(".box")).to_contain_text("person")
            # The card is held at one picture, so that it can be measured.
            while not (overview := get_json(address, "/sources"))["sources"][0]["tracks"]["inView"]:
                page.wait_for_timeout(100)
            page.route("**/sources", lambda route: route.fulfill(json=overview))
            page.reload()
            assert box_error(page, "li:first-child .poster") < 0.4
            page.unroute("**/sources")

            expect(figures(card, "gate").last).not_to_have_text("0")
            card.click()
            page.locator(".visit .open").last.click()
            expect(page.locator(".box.picked")).to_be_visible()
            assert box_error(page) < 0.4
