"""The history page in Chromium, and its API, over made-up logs. Berlin's 29 March 2026 has 23 hours."""

import json
import shutil
from contextlib import closing
from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect

from streamer.config.outputs import OutputSettings
from streamer.events.records import Enter, GapRecord, Leave, Utterance
from streamer.media.ring_buffer import PacketRingBuffer
from streamer.networks.network import Runtime
from streamer.outputs.log import read_log
from streamer.training.labels import read_labels
from streamer.web.history.playback import Playback
from streamer.web.history.routes import HistoryRoutes
from streamer.web.history.served_library import open_library
from streamer.web.live.guard import Guard
from streamer.web.live.labelling import Labeller
from streamer.web.live.monitor import Monitor
from streamer.web.live.server import serving
from tests.support import cli, eventually, ffmpeg
from tests.web.history_support import SIZES, assert_fits, cards, expect_playing, search
from tests.web.support import (
    MARKUP,
    event,
    expect_time,
    get_json,
    header,
    request,
    row,
    said_by,
    streamer_serve,
    summary,
    write_log,
)

TOKEN = "a-secret-of-some-length"
BERLIN = {"timezone_id": "Europe/Berlin"}
BEGAN = datetime.fromisoformat("2026-03-28T12:00:00+01:00")
HOUR = 3600
MOVING = "-f lavfi -i testsrc2=s=320x240:r=10,scroll=h=0.02 -f lavfi -i sine -pix_fmt yuv420p"
# 08:00 on the 29th.
MORNING = 19 * HOUR


def utc(second):
    return (BEGAN + timedelta(seconds=second)).isoformat()


def seen(source, concept, first, last, **more):
    return event(source, concept, first, last, start_utc=utc(first - 1), **more)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A rotated log of 70 cars on the 28th, and a log of the 29th. One dog has a clip, in two parts."""
    folder = tmp_path_factory.mktemp("logs")
    (folder / "clips").mkdir()
    part = ffmpeg(f"{MOVING} -t 2", folder / "clips/dog.mp4")
    shutil.copy(part, folder / "clips/dog-part2.mp4")
    zones = {"thresholds": {"dog": 0.5}, "objects": ["person"], "zone": {"gate": [[0, 0], [1, 0], [1, 1]]}}
    porch = header("porch", live=True, start_utc=utc(0), settings=zones)
    cars = [seen("porch", "car", second, second + 5) for second in range(100, 7100, 100)]
    outage = GapRecord(source="porch", start=3 * HOUR, end=4 * HOUR, reason="connection lost")
    write_log(folder / "events-2026-03-28.jsonl", [porch, *cars, outage])
    visit = {"source": "porch", "track": 1, "concept": "person"}
    records = [
        *(porch, header(MARKUP, live=True, start_utc=utc(0))),
        GapRecord(source="porch", start=13 * HOUR, end=15 * HOUR, reason="connection lost"),
        seen("porch", "dog", MORNING + 601, MORNING + 603, clip="elsewhere/dog.mp4", clip_start=MORNING + 600),
        seen(MARKUP, "cat", MORNING + 901, MORNING + 905),
        Utterance(source=MARKUP, start=MORNING + 902, end=MORNING + 904, text=f"a parcel {MARKUP}"),
        seen("porch", "dog", MORNING + 6 * HOUR + 61, MORNING + 6 * HOUR + 65),
        Enter(**visit, time=MORNING + 9 * HOUR),
        Enter(**visit, time=MORNING + 9 * HOUR + 1, zone="gate"),
        Leave(**visit, time=MORNING + 9 * HOUR + 9, stayed=9),
        *(summary(name, MORNING + 10 * HOUR) for name in ("porch", MARKUP)),
    ]
    write_log(folder / "events.jsonl", records)
    write_log(folder / "events-of-another.jsonl", [header("other", live=True), seen("other", "cat", 5, 6)])
    return folder


@pytest.fixture(scope="module")
def address(home):
    with streamer_serve("-o", "events.jsonl", "--clips", "clips", cwd=home) as address:
        eventually(lambda: not get_json(address, "/api/sources")["reading"])
        yield address


@pytest.mark.parametrize("size", SIZES)
def test_a_day_is_counted_filtered_and_kept_in_the_address(address, open_page, size):
    page = open_page(address, **BERLIN, **SIZES[size])
    expect(cards(page)).to_have_count(4)
    expect(page.locator(".hours button")).to_have_count(23)
    expect(page.locator(".camera a")).to_have_text([MARKUP, "porch"])
    assert page.locator(".watched").last.get_attribute("d").count("M") == 2  # before and after the gap
    assert_fits(page)

    page.get_by_label("08:00, 2 events").click()
    expect(cards(page).locator(".concept")).to_have_text(["cat", "dog"])
    page.get_by_label("Source").select_option(MARKUP)
    page.reload()
    expect(cards(page).locator(".when")).to_have_text(["08:15:00"])
    page.go_back()
    expect(cards(page)).to_have_count(2)
    page.get_by_role("button", name="Clear").click()
    page.get_by_role("button", name="dog 2").click()
    expect(cards(page).locator(".when")).to_have_text(["14:01:00", "08:10:00"])
    page.go_back()
    page.get_by_label("Zone").select_option("gate")
    expect(cards(page).locator(".concept")).to_have_text(["person"])
    page.go_back()

    page.get_by_label("Previous day").click()
    expect(page.locator(".results h2")).to_have_text("70 events")
    page.get_by_role("link", name="Older").click()
    expect(cards(page)).to_have_count(10)
    page.get_by_label("Day", exact=True).fill("2026-04-05")
    page.get_by_role("link", name="Go to the last before").click()
    expect(cards(page)).to_have_count(4)


def test_the_timeline_plays_an_event_through_its_parts_and_it_is_taught_from(address, home, open_page):
    page = open_page(address, **BERLIN)
    strip = page.locator(".strip").last
    strip.click(position={"x": strip.bounding_box()["width"] * 7.2 / 23, "y": 10})
    expect(page.get_by_role("dialog")).to_contain_text("08:10:00")
    expect_playing(page)
    page.wait_for_function("() => document.querySelector('video').src.includes('start=%s')" % (MORNING + 602))

    page.get_by_text("Teach", exact=True).first.click()
    expect(page.get_by_label("From")).to_have_value("08:10:01")
    page.get_by_label("to", exact=True).fill("08:10:02")
    page.get_by_label("Concept", exact=True).fill("Fox")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("streamer train taught/labels.csv")
    assert said_by(read_labels(home / "taught")) == [("fox", "", 1, 2)]

    page.get_by_role("button", name="Star").click()
    expect(page.locator("#notice")).to_contain_text("--library")
    page.keyboard.press("k")
    expect(page.get_by_role("dialog")).to_contain_text("No clip of this event")
    expect(page.get_by_label("Wrong")).to_be_hidden()
    page.keyboard.press("Escape")
    expect(cards(page).filter(has_text="cat")).to_be_focused()


def test_text_stays_text_in_a_search_and_in_the_address(address, open_page):
    page = open_page(f"{address}#history?day=2026-13-45&hour=99&open=%25&concept=", **BERLIN)
    expect(cards(page)).to_have_count(4)
    search(page, query := f'parcel" AND * {MARKUP} &day=all#0')
    expect(cards(page).first).to_contain_text(f"a parcel {MARKUP}")
    page.reload()
    expect(page.get_by_role("searchbox")).to_have_value(query)
    expect(page.locator(".results h2")).to_contain_text(query)
    search(page, "zebra")
    expect(page.get_by_text("Nothing matches.")).to_be_visible()
    assert page.title() != "run"


def test_the_live_view_lets_an_event_that_has_left_memory_be_judged_if_it_has_a_clip(home, tmp_path):
    outputs = OutputSettings(output=str(home / "events.jsonl"), clips=str(home / "clips"))
    with open_library(outputs, Runtime(), None) as library, closing(PacketRingBuffer("porch")) as buffer:
        monitor = Monitor({}, {"porch": buffer})
        history = HistoryRoutes(library, Playback(library.store, monitor.states))
        labeller, guard = Labeller(tmp_path / "labels.csv", monitor.states), Guard("127.0.0.1", None)
        eventually(lambda: not library.is_reading)
        with serving(monitor, labeller, guard, "127.0.0.1", 0, history=history) as address:
            for record in read_log(home / "events.jsonl"):
                if record.source == "porch":
                    monitor.write(record)
            (card,) = get_json(address, "/sources")["sources"]
            assert [one["gone"] for one in get_json(address, f"/{card['address']}")["events"]] == [False, True]


def test_the_api_pages_through_events_and_counts_them(address):
    found, after = [], ""
    while after is not None:
        answer = get_json(address, f"/api/events?concept=car&concept=cat&limit=30&after={after}")
        found, after = found + answer["events"], answer["next"]
    assert [one["start"] for one in found] == [MORNING + 900, *range(6999, 0, -100)]
    (lane,) = get_json(address, "/api/counts?concept=car&since=2026-03-28T11:00Z&until=2026-03-28T14:00Z")["lanes"]
    assert lane == {"source": "porch", "concept": "car", "counts": [36, 34, 0]}


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("events?concpet=dog", 400, "did you mean 'concept'"),
        ("events?since=soon", 400, "is not a time"),
        ("events?limit=1001", 400, "limit is a number from 1 to 1,000"),
        ("events?after=x", 400, "cursor"),
        ("counts", 400, "need since and until"),
        ("timeline?resolution=nan", 400, "resolution is a number"),
        ("search", 400, ""),
        ("events/999999", 404, "no such event"),
        ("recordings/1/thumbnail", 400, "time is a number"),
        ("recordings/1/file?path=events.jsonl", 400, "unknown parameter"),
        ("recordings/1/file?start=1", 404, "no such file"),
        ("recordings/1/clip?start=1&end=2", 404, "no such footage"),
    ],
)
def test_a_wrong_request_is_refused_with_the_cause(address, path, status, cause):
    response = request(address, f"/api/{path}")
    assert response.status == status and cause in json.loads(response.content)["error"]


def test_stars_outlast_a_restart_and_the_token_guards_the_api(home, tmp_path, open_page):
    assert not cli("index", home / "events.jsonl", "--library", "lib", cwd=tmp_path).returncode
    serve = ("--library", "lib", "--token", TOKEN)
    with streamer_serve(*serve, cwd=tmp_path) as address:
        page = open_page(f"{address}?token={TOKEN}#history?concept=cat")
        cards(page).click()
        page.get_by_role("button", name="Star", exact=True).click()
        expect(cards(page)).to_contain_text("★")
        reads = "sources events events/1 timeline counts search recordings/1 recordings/1/file recordings/1/clip"
        assert {request(address, f"/api/{path}").status for path in reads.split()} == {401}
        assert request(address, "/api/events/1", method="PATCH", body={"starred": False}).status == 401
    with streamer_serve(*serve, cwd=tmp_path) as address:
        page = open_page(f"{address}?token={TOKEN}")
        page.get_by_role("button", name="Starred").click()
        expect(cards(page).locator(".concept")).to_have_text(["cat"])


def test_an_indexed_file_is_converted_if_it_shows_no_picture_and_its_verdict_names_it(tmp_path, open_page):
    (tmp_path / "disk").mkdir()
    (tmp_path / "link").symlink_to("disk")
    video = ffmpeg(f"{MOVING} -t 6 -c:v mpeg4", tmp_path / "disk/old.mp4")
    quick = ("--concepts", "motion", "--no-embeddings")
    assert not cli("index", "link/old.mp4", *quick, "--library", "lib", cwd=tmp_path).returncode
    with streamer_serve("--library", "lib", cwd=tmp_path) as address:
        page = open_page(address)
        cards(page).click()
        expect_playing(page)
        page.keyboard.press("n")
        expect(cards(page)).to_contain_text("✕")
        (label,) = read_labels(tmp_path / "taught")
        assert label.path.samefile(video) and label.absent == {"motion"}
        video.unlink()
        page.reload()
        expect(page.get_by_role("dialog")).to_contain_text("The file is not there")


def test_a_report_finds_clips_in_a_folder_and_plays_on_through_their_parts(home, tmp_path, open_page):
    assert not cli("report", home / "events.jsonl", "--clips", home / "clips", cwd=tmp_path).returncode
    page = open_page(f"{(tmp_path / 'events.report.html').as_uri()}#0")
    row(page, "dog").last.locator(".open").click()
    expect(page.get_by_text("No clip holds this time")).to_be_visible()
    row(page, "dog").first.locator(".open").click()
    expect_time(page, 1.5)
    page.keyboard.press("Space")
    page.wait_for_function("() => document.querySelector('video[src$=\"part2.mp4\"]')?.ended")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [((), "name a source"), (("--library", "absent"), "no library is there"), (("-o", "a.jsonl"), "no event log")],
)
def test_without_a_source_it_needs_something_to_show(tmp_path, arguments, cause):
    result = cli("serve", *arguments, "--port", 0, cwd=tmp_path, timeout=60)
    assert result.returncode == 2 and cause in result.stderr and not list(tmp_path.iterdir())
