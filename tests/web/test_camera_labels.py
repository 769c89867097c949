"""The live page and the labels file say the same, whatever happens to either."""

import contextlib
import shutil
from datetime import datetime

import pytest
from playwright.sync_api import expect

from streamer.events.records import OPEN
from streamer.training.labels import read_labels
from streamer.web.live import footage
from streamer.web.live.footage import StoredFootage
from streamer.web.live.labels_file import Sheet
from tests.support import ffmpeg
from tests.web.scripted import PORCH, STARTED, ScriptedCamera
from tests.web.support import PHONE, RAMP, event, name_span, row


@pytest.fixture(scope="module")
def ramp(tmp_path_factory):
    return ffmpeg(f"{RAMP} -g 10 -bf 0", tmp_path_factory.mktemp("ramp") / "ramp.mp4")


@pytest.fixture
def start(ramp, tmp_path, open_page):
    """Gives a camera that has sent its first 10 s, and its page."""
    with contextlib.ExitStack() as stack:

        def start_(*events, screen=(), **options):
            camera = stack.enter_context(ScriptedCamera(ramp, tmp_path / "taught/labels.csv", **options))
            camera.connect(0, 10)
            camera.write(*events)
            page = open_page(f"{camera.address}#0", timezone_id="UTC", **dict(screen))
            expect(page.locator(".moment")).to_have_count(len(events))
            return camera, page

        yield start_


def dog(first, last, **more):
    return event(PORCH, "dog", first, last, **more)


def press(page, concept, verdict):
    row(page, concept).get_by_label(verdict).click()
    expect_verdict(page, concept, verdict)


def expect_verdict(page, concept, verdict):
    expect(row(page, concept).get_by_label(verdict)).to_have_attribute("aria-pressed", "true")


def type_span(page, first, last, concept):
    page.get_by_label("From").fill(f"12:00:{first:02}")
    page.get_by_label("to", exact=True).fill(f"12:00:{last:02}")
    name_span(page, concept)


def labels(page, count):
    page.get_by_role("button", name=f"Labels {count}").click()
    return page.locator(".rows li")


def test_a_verdict_is_changed_from_its_own_clip_once_the_footage_has_gone(start, monkeypatch):
    monkeypatch.setattr(footage, "MOST_EXCERPT_BYTES", 0)
    camera, page = start(dog(5, 8), event(PORCH, "cat", 6, 7), keep=8)
    press(page, "dog", "Wrong")
    clips = camera.clips()
    camera.connect(10, 20)
    expect(row(page, "cat").get_by_label("Right")).to_be_hidden()
    press(page, "dog", "Right")
    assert camera.saved() == [("dog", "", 5, 8)] and camera.clips() == clips


def test_a_change_that_cannot_be_written_leaves_the_label_and_its_clip(start, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    camera, page = start(dog(5, 8))
    press(page, "dog", "Wrong")
    before = camera.rows(), camera.clips()
    monkeypatch.setattr(Sheet, "save", full)
    type_span(page, 1, 3, "gate")
    expect(page.locator("#notice")).to_contain_text("No space left")
    with page.expect_response(lambda answer: answer.status == 500):
        row(page, "dog").get_by_label("Right").click()
    expect_verdict(page, "dog", "Wrong")
    assert (camera.rows(), camera.clips()) == before


def test_a_row_that_is_edited_by_hand_is_shown_and_removed_as_it_is_now(start):
    camera, page = start(dog(5, 8))
    press(page, "dog", "Wrong")
    edited = camera.labels.read_text(encoding="utf-8").replace(",dog,*,5.0,8.0", ",dog;Cat,,6,7")
    camera.labels.write_text(edited, encoding="utf-8")
    expect(row(page, "dog")).to_contain_text("Saved 1 s of 3 s 12:00:06 \u2013 12:00:07")
    labels(page, 2).filter(has_text="dog").get_by_role("button", name="Remove").click()
    shown = labels(page, 1)
    assert camera.saved() == [("", "Cat", 6, 7)]
    shown.get_by_role("button", name="Remove").click()
    labels(page, 0)
    assert camera.rows() == camera.clips() == []

    camera.labels.write_text("month,total\n")
    expect(page.locator(".top .problem")).to_contain_text("no header row")


def test_a_running_event_shows_what_was_saved_and_keeps_its_mark_when_it_ends(start):
    camera, page = start(dog(2, 9, reason=OPEN))
    press(page, "dog", "Wrong")
    camera.connect(10, 20)
    camera.write(dog(2, 18, peak=15.5))
    expect(row(page, "dog")).to_contain_text("Saved 7 s of 16 s 12:00:02 \u2013 12:00:09")
    expect_verdict(page, "dog", "Wrong")
    assert camera.saved() == [("", "dog", 2, 9)]


def test_a_span_over_a_reconnection_is_saved_on_both_sides_of_it(start):
    camera, page = start()
    camera.connect(13, 20)
    expect(page.locator(".now")).to_have_text("12:00:20")
    type_span(page, 7, 17, "gate")
    expect(page.locator("#notice")).to_contain_text("Saved 7 s of 10 s")
    expect(labels(page, 2)).to_contain_text(["12:00:07 \u2013 12:00:10", "12:00:13 \u2013 12:00:17"])
    assert camera.saved() == [("gate", "", 7, 10), ("gate", "", 13, 17)]


def test_an_older_event_shows_the_seconds_that_were_left_of_it(start):
    camera, page = start(dog(1, 10, peak=3.5))
    camera.buffer.keep = 3
    camera.connect(10, 20)
    press(page, "dog", "Wrong")
    expect(row(page, "dog")).to_contain_text("6.5 s of 9 s")
    assert [(float(one["start"]), float(one["end"])) for one in camera.rows()] == [(1, 7.5)]


def test_a_stored_clip_stands_in_for_what_has_left_memory_and_is_copied(start, ramp, tmp_path):
    stored = StoredFootage(shutil.copy(ramp, tmp_path / "event.mp4"), 0, datetime.fromisoformat(STARTED))
    camera, page = start(dog(1, 10, peak=3.5), stored=lambda *_: [stored])
    camera.buffer.keep = 3
    camera.connect(10, 20)
    press(page, "dog", "Wrong")
    stored.path.unlink()
    assert camera.saved() == [("", "dog", 1, 10)]


def test_labels_are_there_after_a_restart_with_those_of_the_first_release(start, ramp):
    earlier, page = start(dog(5, 8))
    (earlier.labels.parent / "clips").mkdir(parents=True)
    old = shutil.copy(ramp, earlier.labels.parent / "clips/20260228-090000-porch-cat-0a1b2c.mp4")
    released = f"\ufeffpath,labels,absent,unsure,start,end\nclips/{old.name},cat,,*,5.0,7.5\n"
    earlier.labels.write_text(released, encoding="utf-8")
    press(page, "dog", "Wrong")
    assert [one.truth("dog") for one in read_labels(earlier.labels)] == [None, False]

    camera, page = start(dog(5, 8), run="B")
    shown = labels(page, 2)
    expect(shown).to_contain_text(["An earlier run · 2.5 s", "12:00:05 · 3 s"])
    assert page.request.get(camera.address + shown.first.get_by_text("Clip").get_attribute("href")).ok
    shown.first.get_by_role("button", name="Remove").dblclick(delay=100)
    labels(page, 1)
    assert camera.saved() == [("", "dog", 5, 8)] and not old.exists()
    page.get_by_role("button", name="Events").click()
    expect(row(page, "dog").get_by_label("Wrong")).to_have_attribute("aria-pressed", "false")  # it is another dog


def test_a_short_span_over_the_peak_is_no_verdict_and_a_double_click_is_one(start):
    camera, page = start(dog(2, 8))
    type_span(page, 2, 3, "dog")
    expect(page.get_by_role("button", name="Labels 1")).to_be_visible()
    expect(row(page, "dog").get_by_label("Right")).to_have_attribute("aria-pressed", "false")
    row(page, "dog").get_by_label("Right").dblclick(delay=150)
    labels(page, 2)
    assert camera.saved() == [("dog", "", 2, 3), ("dog", "", 2, 8)]


def test_a_tab_cannot_undo_what_it_has_not_shown(start, open_page):
    camera, first = start(dog(2, 8))
    second = open_page(f"{camera.address}#0")
    second.route("**/labels?*", lambda route: route.abort())
    expect(row(second, "dog")).to_be_visible()
    press(first, "dog", "Wrong")
    row(second, "dog").get_by_label("Right").click()
    expect(second.locator("#notice")).to_contain_text("changed elsewhere")
    press(second, "dog", "Wrong")
    assert camera.saved() == [("", "dog", 2, 8)]
    press(second, "dog", "Right")
    expect_verdict(first, "dog", "Right")


def test_rows_stay_under_the_mouse_while_events_arrive(start):
    camera, page = start(dog(2, 4))
    row(page, "dog").get_by_label("Wrong").hover()
    camera.write(event(PORCH, "cat", 6, 8))
    expect(page.get_by_role("button", name="Show 1 new")).to_be_visible()
    page.mouse.down()
    page.mouse.up()
    expect_verdict(page, "dog", "Wrong")
    assert camera.saved() == [("", "dog", 2, 4)]
    page.get_by_role("button", name="Show 1 new").click()
    expect(page.locator(".moment .concept")).to_have_text(["cat", "dog"])


def test_a_tap_on_a_row_that_has_just_moved_marks_nothing(start):
    camera, page = start(dog(2, 4), screen=PHONE)
    tap_as_it_arrives = """() => new MutationObserver((_, observer) => {
        observer.disconnect();
        const button = document.querySelector(".verdicts .bad");
        button.dispatchEvent(new PointerEvent("pointerdown", {pointerType: "touch", bubbles: true}));
        button.dispatchEvent(new MouseEvent("click", {detail: 1, bubbles: true}));
    }).observe(document.querySelector(".rows"), {childList: true})"""
    page.evaluate(tap_as_it_arrives)
    camera.write(event(PORCH, "cat", 6, 8))
    expect(page.locator("#notice")).to_contain_text("just moved")
    assert not camera.labels.exists()
