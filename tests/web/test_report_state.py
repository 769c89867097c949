"""A report shows what is so: its labels, its place, its curves and its commands. In Chromium."""

import functools
import http.server
import shlex
import shutil
import threading

import pytest
from playwright.sync_api import expect

from streamer.model.file import find_model
from streamer.training.labels import read_labels
from streamer.web.report.command import make_report
from tests.support import cli, ffmpeg
from tests.web.support import (
    RAMP,
    download_labels,
    drag,
    event,
    expect_time,
    header,
    report_of,
    row,
    said_by,
    scores,
    summary,
)

CONCEPTS = ("car", "cat", "dog", "motion")


@pytest.fixture(scope="module")
def ramp(tmp_path_factory):
    return ffmpeg(f"{RAMP} -g 10", tmp_path_factory.mktemp("ramp") / "yard.mp4")


def visitors(source, concepts=CONCEPTS, **more):
    events = [event(source, name, 4 * number + 2, 4 * number + 5) for number, name in enumerate(concepts)]
    return [header(source, **more), *events, summary(source, 20)]


@pytest.fixture(scope="module")
def report(ramp):
    return report_of(ramp.parent, visitors(ramp.name))


def command_on(page):
    page.get_by_role("button", name="Labels 1", exact=True).click()
    return shlex.split(page.locator(".command").inner_text())


def test_a_span_is_no_verdict_and_neither_a_double_click_nor_a_tab_loses_one(report, tmp_path, open_page):
    page = open_page(report)
    other = page.context.new_page()
    other.goto(page.url)
    drag(page, 2 / 20, 3 / 20)
    page.keyboard.type("car\n")
    expect(other.get_by_role("button", name="Labels 1", exact=True)).to_be_visible()
    expect(row(page, "car").get_by_label("Right")).to_have_attribute("aria-pressed", "false")
    row(page, "car").get_by_label("Right").dblclick()
    expect(row(other, "car").get_by_label("Right")).to_have_attribute("aria-pressed", "true")
    row(other, "cat").get_by_label("Wrong").click()
    expect(row(page, "cat")).to_contain_text("Saved 3 s 0:06 \u2013 0:09")
    rows = read_labels(download_labels(page, tmp_path / "labels.csv"))
    assert said_by(rows) == [("car", "", 2, 3), ("car", "", 2, 4), ("", "cat", 6, 9)]


def test_keys_act_on_the_row_that_has_the_focus(report, tmp_path, open_page):
    page = open_page(report)
    row(page, "car").locator(".open").click()
    for key in "Tab", "Tab", "Tab", "n":
        page.keyboard.press(key)
    assert said_by(read_labels(download_labels(page, tmp_path / "labels.csv"))) == [("", "cat", 6, 9)]


def test_each_span_is_named_afresh_and_escape_drops_one(report, tmp_path, open_page):
    page = open_page(report)
    for first, typed in (1, "gate\n"), (5, "roof\n"), (9, "\n"), (13, "oops"):
        drag(page, first / 20, (first + 2) / 20)
        page.keyboard.type(typed)
    page.keyboard.press("Escape")
    expect(page.locator(".chosen")).to_be_hidden()
    expect(page.get_by_label("Concept", exact=True)).to_have_value("")
    rows = read_labels(download_labels(page, tmp_path / "labels.csv"))
    assert said_by(rows) == [("gate", "", 1, 3), ("roof", "", 5, 7), ("roof", "", 9, 11)]


def test_a_hit_opens_at_its_event_and_back_and_reload_keep_the_place(ramp, tmp_path, open_page):
    names = [f"{number:02}.mp4" for number in range(70)]
    shutil.copy(ramp, tmp_path / "69.mp4")
    page = open_page(report_of(tmp_path, [record for name in names for record in visitors(name)]))
    page.get_by_label("Search").fill("dog")
    page.get_by_role("button", name="Next").click()
    page.locator("a.card").last.click()
    expect_time(page, 10.5)
    expect(row(page, "dog").locator(".open")).to_have_attribute("aria-current", "true")
    drag(page, 1 / 20, 3 / 20)
    page.keyboard.type("gate\n")
    page.get_by_role("button", name="Labels 1", exact=True).click()
    expect(page.locator(".rows .concept")).to_have_text(["gate"])
    page.wait_for_url("**/*list=Labels*time=3")
    page.reload()
    expect_time(page, 3)
    expect(page.locator(".rows .concept")).to_have_text(["gate"])
    for move in page.go_back, page.reload:
        move()
        expect(page.get_by_label("Search")).to_have_value("dog")
        expect(page.locator("a.card").last).to_contain_text("69.mp4")
        expect(page.locator("a.card").last).to_be_in_viewport()


@pytest.mark.parametrize("served", [False, True])
def test_labels_from_a_report_that_is_elsewhere_say_where_to_save_them(report, ramp, tmp_path, open_page, served):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    moved = shutil.copy(report, tmp_path / "moved.html")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        page = open_page(f"http://127.0.0.1:{server.server_port}/moved.html" if served else moved)
        server.shutdown()
    row(page, "dog").get_by_label("Wrong").click()
    (label,) = read_labels(download_labels(page, ramp.with_name("labels.csv")))
    assert label.path == ramp
    expect(page.locator("#notice")).to_contain_text("in the folder that holds yard.mp4")
    page.get_by_role("button", name="Labels 1", exact=True).click()
    expect(page.locator(".panel .hint")).to_contain_text("in the folder that holds yard.mp4")


def test_a_report_that_moved_with_its_video_names_it_where_it_is_now(report, tmp_path, open_page):
    folder = shutil.copytree(report.parent, tmp_path / "elsewhere")
    page = open_page(folder / report.name)
    row(page, "dog").get_by_label("Wrong").click()
    assert read_labels(download_labels(page, tmp_path / "labels.csv"))[0].path == folder / "yard.mp4"


@pytest.mark.parametrize("folder", ["my models", "it's $5"])
def test_the_command_of_a_second_round_names_the_model(general, ramp, tmp_path, open_page, folder):
    (tmp_path / folder).mkdir()
    model = shutil.copy(find_model(general), tmp_path / folder / "mine.model")
    make_report([str(ramp)], tmp_path / "r.html", {"model": [str(model)], "concepts": "motion", "duration": 4})
    page = open_page(tmp_path / "r.html")
    drag(page, 0.25, 0.75)
    page.keyboard.type("gate\n")
    assert command_on(page) == ["streamer", "train", "labels.csv", "--base", str(model), "-o", "mine-2.model"]


def test_what_train_cannot_correct_has_no_buttons(ramp, tmp_path, open_page):
    names = ("dog", "smoke_alarm", "help", "start_said")
    settings = {"thresholds": dict.fromkeys(names, 0.5), "sounds": ["Smoke alarm"], "keywords": ["Help", "start"]}
    page = open_page(report_of(tmp_path, visitors(str(ramp), names, settings=settings)))
    expect(page.locator(".moment")).to_have_count(4)
    expect(page.get_by_role("button", name="Wrong")).to_have_count(1)
    row(page, "help").locator(".open").click()
    page.keyboard.press("n")
    drag(page, 0.1, 0.2)
    page.keyboard.type("Smoke alarm\n")
    expect(page.locator("#notice")).to_contain_text("cannot be corrected")
    expect(page.get_by_role("button", name="Labels 0", exact=True)).to_be_visible()


def test_a_log_that_is_made_again_does_not_get_the_old_scores(general, ramp, tmp_path, open_page):
    for more in ["--scores", "all.csv"], ["--threshold", "0.99"]:
        assert cli("annotate", ramp, "-o", "logs/", "--concepts", "motion", *more, cwd=tmp_path).returncode == 0
    make_report([str(tmp_path / "logs")], tmp_path / "r.html", {})
    expect(open_page(tmp_path / "r.html").locator(".lane-names .score")).to_have_text([""])


@pytest.mark.parametrize(("peak", "elsewhere", "fits"), [(0.9, 0.2, True), (0.7, 0.2, False), (0.9, 0.8, False)])
def test_scores_that_cannot_have_led_to_the_events_are_left_out(ramp, tmp_path, open_page, peak, elsewhere, fits):
    name = str(ramp)
    curve = [scores(name, second, car=peak if 2 <= second < 5 else elsewhere) for second in range(20)]
    first, *rest = visitors(name, ["car"])
    page = open_page(report_of(tmp_path, [first, *curve, *rest], embed=False))
    expect(page.locator(".lane-names .score").first).to_have_text("0.20" if fits else "")
    assert ("of another run" in page.locator(".top").inner_text()) != fits


def test_a_missing_video_is_explained_and_colours_depend_on_the_name_alone(report, tmp_path, open_page):
    def colour(page):
        return row(page, "zebra").evaluate("row => getComputedStyle(row).getPropertyValue('--concept')")

    alone = open_page(report_of(tmp_path / "a", visitors("gone.mp4", ["zebra"])))
    expect(alone.locator(".problem")).to_contain_text("The video was not found")
    records = visitors("gone.mp4", ["ant", "bee", "zebra"])
    assert colour(open_page(report_of(tmp_path / "b", records))) == colour(alone)


@pytest.mark.parametrize(("width", "height"), [(375, 553), (667, 331), (932, 400), (768, 950)])
def test_in_a_small_window_the_player_is_in_view_after_a_tap(report, open_page, width, height):
    page = open_page(report, viewport={"width": width, "height": height}, is_mobile=True, has_touch=True)
    page.evaluate("() => scrollTo(0, 1e4)")
    row(page, "motion").locator(".open").tap()
    expect_time(page, 14.5)
    for shown in page.locator("video"), row(page, "motion"):
        expect(shown).to_be_in_viewport(ratio=0.95)
    assert page.evaluate("() => document.documentElement.scrollWidth") == width


@pytest.mark.parametrize("height", [800, 660])
def test_on_a_laptop_the_player_four_lanes_and_the_form_are_all_in_view(report, open_page, height):
    page = open_page(report, viewport={"width": 1280, "height": height})
    expect(page.locator("canvas")).to_have_count(4)
    for part in page.locator("video"), page.locator("canvas").last, page.locator(".teach"):
        expect(part).to_be_in_viewport(ratio=0.99)
