"""History across restarts, and search, in Chromium, with cameras on a real RTSP server."""

import shutil

import pytest
from playwright.sync_api import expect

from streamer.events.records import THUMBNAIL_SIDE
from streamer.training.labels import read_labels
from tests.support import cli, eventually, ffmpeg, of_type, parse_log, photo, program
from tests.web.history_support import SIZES, assert_fits, cards, expect_playing, search
from tests.web.support import get_json, pixels, request, row, streamer_serve
from tools.cameras import CAMERA_CODECS, MediaMtx

WATCH = ("cameras.toml", "--concepts", "flower,chinese_building", "--pad", "1", "--gap", "0")
LOG = ("-o", "events.jsonl", "--clips", "clips")
TONE = "-f lavfi -i sine=800:r=8000"


@pytest.fixture(scope="module")
def home(general, tmp_path_factory):
    """A folder in which a first run has watched a garden that shows a building, and then a flower, for 4 s each."""
    program("mediamtx")
    folder = tmp_path_factory.mktemp("home")
    scenes = f"-loop 1 -t 4 -i '{photo('china')}' -loop 1 -t 4 -i '{photo('flower')}' {TONE} -t 8"
    joined = "-filter_complex [0][1]concat,scale=480:320,setsar=1,format=yuv420p"
    clip = ffmpeg(f"{scenes} {joined} -r 10 -g 10 {CAMERA_CODECS}", folder / "garden.mkv")
    with MediaMtx(folder) as server:
        server.publish(clip, "garden")
        (folder / "cameras.toml").write_text(f'[[camera]]\nname = "Garden"\nurl = "{server.url("rtsp", "garden")}"\n')
        with streamer_serve(*WATCH, *LOG, "--library", "lib", cwd=folder) as address:

            def both_have_ended():
                events = get_json(address, "/api/events")["events"]
                return len({event["concept"] for event in events if not event["open"]}) == 2

            eventually(both_have_ended, 120)
        shutil.copy(folder / "events.jsonl", folder / "first.jsonl")
        yield folder


def first_run(home):
    """The events that it logged, the latest first."""
    ends = of_type(parse_log((home / "first.jsonl").read_text()), "end")
    return sorted(ends, key=lambda event: -event["start"])


def oldest(page, concept):
    return cards(page).filter(has=page.get_by_title(concept, exact=True)).last


@pytest.mark.parametrize("kept_in", [("--library", "lib"), LOG], ids=["library", "log and clips"])
def test_after_a_restart_earlier_events_play_and_can_be_judged(home, tmp_path, open_page, kept_in):
    with streamer_serve(*WATCH, *kept_in, "--labels", tmp_path / "labels.csv", cwd=home) as address:
        for size, concept in zip(SIZES.values(), ["flower", "chinese_building"], strict=True):
            page = open_page(address, **size)
            expect(page.locator(".camera")).to_have_text("Garden")
            page.get_by_role("button", name="All days").click()  # midnight may have passed
            expect(cards(page).nth(len(first_run(home)) - 1)).to_be_visible()
            expect(oldest(page, concept).locator("img")).to_have_js_property("naturalWidth", THUMBNAIL_SIDE)
            assert_fits(page)
            oldest(page, concept).click()
            expect_playing(page)
            page.get_by_label("Wrong").click()
            expect(page.locator(".saved")).to_contain_text("Saved")
            page.reload()
            expect(page.get_by_label("Wrong")).to_have_attribute("aria-pressed", "true")
            page.get_by_label("Close", exact=True).last.click()
            expect(oldest(page, concept)).to_contain_text("✕")

        cards(page).filter(has=page.locator(".running")).first.click()  # it has no clip yet
        expect_playing(page)
        page.go_back()
        page.get_by_role("link", name="Live").click()
        expect(page.locator(".screen img")).to_have_js_property("naturalWidth", 480)
        page.get_by_role("link", name="History").click()
        expect(page.get_by_role("button", name="All days")).to_have_attribute("aria-pressed", "true")
        events = get_json(address, "/api/events")["events"]

    named = [(event["run"], event["number"]) for event in events]
    assert len(named) == len(set(named)) and {(one["run"], one["id"]) for one in first_run(home)} < set(named)
    labels = read_labels(tmp_path / "labels.csv")
    assert [label.absent for label in labels] == [{"flower"}, {"chinese_building"}]
    assert all(label.path.parent == tmp_path / "clips" and label.path.is_file() for label in labels)


def test_cameras_and_indexed_files_are_searched_without_a_camera(home, tmp_path, open_page):
    library = shutil.copytree(home / "lib", tmp_path / "lib")
    # No browser plays this file as it is.
    ffmpeg(f"-f lavfi -i smptebars=s=320x240:r=5 {TONE} -t 12 -c:v mpeg4 -c:a pcm_mulaw", tmp_path / "card.avi")
    (tmp_path / "card.srt").write_text("1\n00:00:08,000 --> 00:00:10,000\nThe lighthouse keeper is asleep\n")
    assert not cli("index", "card.avi", "--concepts", "motion", "--library", library, cwd=tmp_path).returncode
    with streamer_serve("--library", library, cwd=tmp_path) as address:
        for size in SIZES.values():
            page = open_page(address, **size)
            search(page, "an orange dahlia in bloom")
            expect(cards(page).first).to_contain_text("by picture")
            still = request(address, "/" + cards(page).first.locator("img").get_attribute("src")).content
            assert pixels(still).mean() < 100  # the flower's photo is dark, and the others are not
            assert_fits(page)
            cards(page).first.click()
            expect_playing(page)
            page.go_back()
            expect(page.get_by_role("dialog")).to_be_hidden()  # until then, the search box takes no selection

            search(page, "lighthouse")
            expect(cards(page).first).to_contain_text("card.avi")
            cards(page).first.click()
            expect_playing(page)
            page.reload()
            expect(page.get_by_role("dialog")).to_contain_text("lighthouse")
            page.get_by_role("button", name="Find similar").click()
            expect(page.locator(".results h2")).to_contain_text("like that picture")
            expect(cards(page).first).to_contain_text("card.avi")
            page.go_back()
            page.go_back()
            page.go_back()
            expect(page.get_by_role("searchbox")).to_have_value("an orange dahlia in bloom")


def test_the_report_of_a_cameras_log_plays_its_clips(home, tmp_path, open_page):
    result = cli("report", home / "first.jsonl", "-o", "report.html", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    page = open_page(tmp_path / "report.html")
    for concept in "flower", "chinese_building":
        event = [one for one in first_run(home) if one["concept"] == concept][-1]
        expect(row(page, concept).first.locator("img")).to_have_js_property("naturalWidth", 480)
        row(page, concept).first.locator(".open").click()
        page.wait_for_function(
            """([name, time]) => ((video) => video.videoWidth && decodeURI(video.src).endsWith(name)
                && Math.abs(video.currentTime - time) < 0.1)(document.querySelector("video"))""",
            arg=[event["clip"].removeprefix("clips/"), int(event["peak"]) + 0.5 - event["clip_start"]],
        )
