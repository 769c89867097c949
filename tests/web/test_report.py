"""Clicks through reports in Chromium."""

import shlex
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from streamer.events.records import Utterance
from streamer.training.labels import read_labels
from tests.support import cli, ffmpeg
from tests.web.support import (
    MARKUP,
    PHONE,
    download_labels,
    drag,
    event,
    expect_time,
    header,
    name_span,
    point,
    report_of,
    row,
    said_by,
    scores,
    summary,
    write_log,
)


def pets(source):
    """A dog event that was merged over a lull, a doubtful cat, and a car that was nearly seen."""
    dog, cat, car = {1: 0.9, 2: 0.8, 5: 0.7}, {8: 0.6, 9: 0.6}, {4: 0.48}
    seconds = [scores(source, s, dog=dog.get(s, 0), cat=cat.get(s, 0), car=car.get(s, 0)) for s in range(12)]
    return [header(source), *seconds, event(source, "dog", 1, 6), event(source, "cat", 8, 10, 0.6), summary(source, 12)]


@pytest.fixture(scope="module")
def video(base_clip, tmp_path_factory):
    return shutil.copy(base_clip, tmp_path_factory.mktemp("report") / "=yard, #1 50% é.mp4")


@pytest.fixture(scope="module")
def report(video):
    return report_of(video.parent, pets(video.name))


def test_a_video_gives_one_page_that_plays_and_seeks_without_it(general, base_clip, tmp_path, open_page):
    video = shutil.copy(base_clip, tmp_path / "trip.mp4")
    assert cli("report", "trip.mp4", cwd=tmp_path).returncode == 0
    video.unlink()
    page = open_page(tmp_path / "trip.report.html")
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.reload()
    page.wait_for_function("() => document.querySelector('video').videoWidth === 480")

    expect(row(page, "flower")).to_contain_text("picture")
    expect(row(page, "flower").locator("img")).to_have_js_property("naturalWidth", 480)
    row(page, "flower").locator(".open").click()
    assert page.locator("video").evaluate("video => video.currentTime") >= 6
    assert float(page.locator(".lane-names > div", has_text="flower").locator(".score").inner_text()) > 0.5
    assert [url for url in asked if not url.startswith(("data:", "blob:"))] == [page.url.partition("#")[0]]


def test_lanes_show_curves_thresholds_and_events_and_seek(report, open_page):
    page = open_page(report)
    expect(page.locator(".lane-names .concept")).to_have_text(["cat", "dog", "car"])
    painted = "(lane, [x, y]) => lane.getContext('2d').getImageData(x * lane.width, y, 1, 1).data[3] > 0"
    dog = page.locator("canvas").nth(1)
    curve, bar = 14, 43
    assert [dog.evaluate(painted, [time / 12, curve]) for time in (1.5, 3.5)] == [True, False]
    assert [dog.evaluate(painted, [time / 12, bar]) for time in (3.5, 9.5)] == [True, False]
    assert any(dog.evaluate(painted, [(9.2 + step / 50) / 12, 21]) for step in range(8))

    page.mouse.click(*point(page, 9 / 12))
    expect_time(page, 9)
    expect(row(page, "cat").locator(".open")).to_have_attribute("aria-current", "true")
    page.get_by_label("Zoom in").click()
    expect(page.locator(".ruler span").first).to_have_text("0:02")


def test_teaching_downloads_a_labels_file_and_outlives_a_reload(report, video, tmp_path, open_page):
    page = open_page(report)
    row(page, "cat").get_by_label("Right").click()
    row(page, "cat").get_by_label("Wrong").click()
    row(page, "dog").get_by_label("Right").click()
    page.get_by_role("button", name="Doubtful").click()
    expect(page.locator(".moment .concept")).to_have_text(["car", "cat", "dog"])
    row(page, "car").get_by_label("It is there").click()
    drag(page, 11 / 12, 7 / 12)
    name_span(page, "None")
    expect(page.get_by_role("status")).to_contain_text("reserved")
    name_span(page, "=Orange Dahlia, 大")

    page.reload()
    rows = read_labels(download_labels(page, tmp_path / "labels.csv"))
    assert said_by(rows) == [("", "cat", 8, 10), ("dog", "", 1, 3), ("car", "", 3, 6), ("orange_dahlia_大", "", 7, 11)]
    assert {row.path for row in rows} == {video}


def test_all_of_it_works_by_keyboard(report, tmp_path, open_page):
    page = open_page(report)
    page.wait_for_function("() => document.querySelector('video').readyState > 0")
    for key in "jjn":
        page.keyboard.press(key)
    expect_time(page, 8.5)
    for key in ("k", "y", "y", "[", "ArrowRight", "ArrowRight", "]"):
        page.keyboard.press(key)
    name_span(page, "roof")
    page.get_by_label("From").fill("0:04,5")
    page.get_by_label("to", exact=True).fill("6")
    page.get_by_role("button", name="Is not there").press("Enter")
    rows = read_labels(download_labels(page, tmp_path / "labels.csv"))
    assert said_by(rows) == [("", "cat", 8, 10), ("roof", "", 1.5, 3.5), ("", "roof", 4.5, 6)]
    page.get_by_role("slider", name="Timeline").press(" ")
    expect(page.locator("video")).to_have_js_property("paused", False)


def test_on_a_phone_it_fits_keeps_the_player_in_sight_and_takes_a_finger(report, open_page):
    page = open_page(report, **PHONE)
    assert page.evaluate("() => document.documentElement.scrollWidth") == 360
    row(page, "cat").locator(".open").tap()
    expect_time(page, 8.5)
    expect(page.locator("video")).to_be_in_viewport(ratio=0.99)

    page.evaluate("() => scrollTo(0, 0)")
    finger = page.context.new_cdp_session(page)
    for kind, shares in ("touchStart", [0.25]), ("touchMove", [0.5]), ("touchMove", [0.75]), ("touchEnd", []):
        touches = [dict(zip("xy", point(page, share), strict=True)) for share in shares]
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})
    expect(page.get_by_label("From")).to_have_value("0:03")
    expect(page.get_by_label("to", exact=True)).to_have_value("0:09")


@pytest.mark.parametrize(
    ("name", "options", "shown", "note"),
    [
        ("old.avi", "-c:v mpeg4", ".screen img", "cannot play"),
        ("silent.mkv", "-an -c:v ffv1", ".screen img", "cannot play"),
        ("heard.mkv", "-c:a copy -c:v ffv1", "video", "only the file"),
    ],
)
def test_stills_stand_in_for_what_the_browser_cannot_play(base_clip, tmp_path, open_page, name, options, shown, note):
    ffmpeg(f"-i '{base_clip}' -s 96x64 -r 5 {options}", tmp_path / name)
    page = open_page(report_of(tmp_path, pets(name), embed=False))
    expect(page.locator(".stage-note")).to_contain_text(note)
    for concept in ("cat", "dog"):
        row(page, concept).locator(".open").click()
        still = row(page, concept).locator("img").get_attribute("src")
        expect(page.locator(shown)).to_have_attribute("poster" if shown == "video" else "src", still)
        expect(page.locator(shown)).to_be_visible()


def test_a_linked_video_plays_and_can_be_chosen_once_it_has_moved(video, tmp_path, open_page):
    copy = shutil.copy(video, tmp_path / video.name)
    page = open_page(report_of(tmp_path / "pages", pets(video.name), embed=False))
    expect(page.locator("video")).to_have_js_property("videoWidth", 480)
    copy.unlink()
    page.reload()
    expect(page.locator(".stage-note")).to_contain_text("has moved")
    page.get_by_label("Choose the file").set_input_files(video)
    expect(page.locator("video")).to_have_js_property("videoWidth", 480)


def test_a_folder_of_logs_gives_an_index_that_is_searched_by_concept(tmp_path, open_page):
    for name, concept in {"a.mp4": "dog", "b/carol.mp4": "cat", "b/c.mp4": "car"}.items():
        records = [header(name), event(name, concept, 1, 2), event(name, "motion", 4, 5), summary(name, 9)]
        write_log(tmp_path / f"logs/{name}.jsonl", records)
    (tmp_path / "logs/b/c.mp4.scores.csv").write_text("source,start,end,car\nb/c.mp4,0,1,0.3\nb/c.mp4,1,2,0.9\n")
    (tmp_path / "logs/bad.jsonl").write_text("no log\n")
    result = cli("report", "logs", cwd=tmp_path)
    assert result.returncode == 1 and "bad.jsonl: line 1: not a record" in result.stderr

    page = open_page(tmp_path / "logs.report.html")
    expect(page.locator("a.card")).to_have_count(4)
    expect(page.locator(".facts")).to_have_text("6 events · 1 source not fully read")
    page.get_by_label("Search").fill("CAR")
    expect(page.locator("a.card strong")).to_have_text(["b/c.mp4"])
    page.locator("a.card").click()
    expect(page.locator(".moment .concept")).to_have_text(["car"])
    expect(page.locator(".lane-names .score").first).to_have_text("0.90")
    page.go_back()
    page.get_by_role("button", name="dog").click()
    expect(page.locator("a.card strong")).to_have_text(["a.mp4"])


def test_ten_thousand_events_make_a_small_page_with_each_in_reach(tmp_path, open_page):
    events = [event("day", "dog", 10 * number + 2, 10 * number + 5) for number in range(10_000)]
    page = open_page(report_of(tmp_path, [header("day"), *events, summary("day", 100_000)]))
    page.mouse.click(*point(page, 0.75))
    expect(page.locator(".turner")).to_contain_text("7,489")
    expect(page.locator(".open[aria-current=true]")).to_be_in_viewport()
    assert page.locator("*").count() < 1500


def test_names_and_transcripts_stay_text(tmp_path, open_page):
    said = Utterance(source=MARKUP, start=1, end=2, text=MARKUP)
    records = [header(MARKUP), event(MARKUP, MARKUP, 1, 2), event(MARKUP, "__proto__", 3, 4), said, summary(MARKUP, 9)]
    page = open_page(report_of(tmp_path, records))
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.locator(".moment .concept")).to_have_text([MARKUP, "__proto__"])
    page.get_by_role("button", name="Speech").click()
    expect(page.locator(".rows")).to_contain_text(MARKUP)
    assert page.locator("img[src=x]").count() == 0 and "onerror" in page.title()


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["a.jsonl", "-o", "a.jsonl"], 2, "ends in .html"),
        (["a.jsonl", "--threshold", "0.9"], 2, "--threshold cannot change a log"),
        (["webcam"], 2, "streamer serve"),
        (["absent.jsonl"], 1, "absent.jsonl: No such file"),
    ],
)
def test_wrong_calls_name_the_cause_and_write_nothing(tmp_path, arguments, status, cause):
    before = write_log(tmp_path / "a.jsonl", pets("a.mp4")).read_text()
    result = cli("report", *arguments, cwd=tmp_path)
    assert result.returncode == status and cause in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == [before]


def test_the_manuals_examples_run(general, base_clip, tmp_path):
    (tmp_path / "videos").mkdir()
    for place in "yard.mp4", "videos/gate.mp4":
        ffmpeg(f"-i '{base_clip}' -t 2 -c copy", tmp_path / place)
    manual = (Path(__file__).parents[2] / "docs/pages.md").read_text(encoding="utf-8")
    for line in manual.partition("## Reports\n\n```sh\n")[2].partition("```")[0].splitlines():
        result = cli(*shlex.split(line, comments=True)[1:], cwd=tmp_path)
        assert result.returncode == 0, result.stderr
    pages = {page.name: page.read_text(encoding="utf-8") for page in tmp_path.glob("*.html")}
    assert pages.keys() == {"yard.report.html", "again.html", "logs.report.html"}
    assert all('"curves":{"' in page and "data:image/jpeg" in page for page in pages.values())


def test_a_report_does_not_tell_where_its_files_are(video, tmp_path):
    copy = shutil.copy(video, tmp_path / "yard.mp4")
    assert tmp_path.name not in report_of(tmp_path, pets(str(copy))).read_text(encoding="utf-8")
