"""What the live page says of a wrong token, a camera that is down, and events that are running. In Chromium."""

import contextlib
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from streamer.events.records import EventStart, Progress, Snapshot, Status
from streamer.media.ring_buffer import PacketRingBuffer
from streamer.web.live.guard import Guard
from streamer.web.live.labelling import Labeller
from streamer.web.live.monitor import Monitor
from streamer.web.live.server import serving
from tests.support import photo
from tests.web.support import PHONE, event, header

TOKEN = "a-secret-of-some-length"
# The colours are painted as the page layers them, so that any colour space will do.
CONTRAST = """(badge) => {
    const pen = new OffscreenCanvas(1, 1).getContext("2d");
    const luminance = (...colours) => {
        for (pen.fillStyle of colours) pen.fillRect(0, 0, 1, 1);
        const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((level) => level / 255)
            .map((level) => (level <= 0.04045 ? level / 12.92 : ((level + 0.055) / 1.055) ** 2.4));
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    return Math.min(...["live", "stalled", "down", "done"].map((state) => {
        badge.dataset.state = state;
        const { color, backgroundColor } = getComputedStyle(badge);
        const ground = luminance(getComputedStyle(document.body).backgroundColor, backgroundColor);
        return Math.max(luminance(color) / ground, ground / luminance(color));
    }));
}"""


@contextlib.contextmanager
def cameras(folder, *names, token=None, port=0):
    """A server whose cameras have each sent a second. Gives its address, and the function that feeds it records."""
    with contextlib.ExitStack() as stack:
        buffers = {name: stack.enter_context(contextlib.closing(PacketRingBuffer(name))) for name in names}
        monitor = Monitor({}, buffers)
        labeller, guard = Labeller(folder / "labels.csv", monitor.states), Guard("127.0.0.1", token)
        address = stack.enter_context(serving(monitor, labeller, guard, "127.0.0.1", port))
        for name in names:
            monitor.write(header(name, live=True, start_utc="2026-03-01T12:00:00+00:00"))
            monitor.write(Snapshot(source=name, start=3, jpeg=photo("china").read_bytes()))
            monitor.write(Progress(source=name, start=3, end=4, sound_level=-30.0))
        yield address, monitor.write


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")


def test_a_wrong_or_changed_token_gets_a_form_and_keeps_the_place(tmp_path, open_page):
    with cameras(tmp_path, "porch", "yard", token=TOKEN) as (address, _):
        page = open_page(f"{address}?token=wrong#1", **PHONE)
        expect(page.get_by_role("alert")).to_contain_text("That is not this server")
        assert page.url == f"{address}#1" and page.evaluate("() => document.documentElement.scrollWidth") == 360
        sign_in(page, f" {TOKEN} ")
        expect(page.locator("h1")).to_have_text("yard")
    with cameras(tmp_path, "porch", "yard", token=TOKEN[::-1], port=urlsplit(address).port):
        sign_in(page, TOKEN)
        expect(page.get_by_role("alert")).to_contain_text("That is not this server")
        sign_in(page, TOKEN[::-1])
        expect(page.locator("h1")).to_have_text("yard")


@pytest.mark.parametrize("token", ["salt&pepper-and-more", "number#1&number#2 é", "100%25&a+b/c=0123456"])
def test_a_token_works_in_the_address_whatever_its_characters(tmp_path, open_page, token):
    with cameras(tmp_path, "porch", token=token) as (address, _):
        page = open_page(f"{address}?token={token}")
        expect(page.locator("h1")).to_have_text("porch")
        assert page.url == address


def test_a_camera_that_is_down_does_not_look_live(tmp_path, open_page):
    with cameras(tmp_path, "porch") as (address, write):
        page = open_page(f"{address}#live", timezone_id="UTC")
        picture = page.locator(".screen img")
        expect(picture).to_have_css("filter", "none")
        write(Status(source="porch", end=5, connected=False, reason="connection lost"))
        expect(page.locator(".screen")).to_contain_text("Not live: connection lost")
        expect(page.locator(".screen")).to_contain_text("12:00:03")
        expect(picture).not_to_have_css("filter", "none")
        write(Status(source="porch", end=6))
        expect(page.get_by_text("Not live")).to_be_hidden()
        expect(picture).to_have_css("filter", "none")


def test_a_card_keeps_a_running_event_however_many_follow(tmp_path, open_page):
    with cameras(tmp_path, "porch", "yard") as (address, write):
        write(EventStart(source="porch", concept="car", start=0, score=0.8))
        for second in range(2, 40, 4):
            write(event("porch", "dog", second, second + 1))
        latest = open_page(f"{address}#live").locator(".latest").first.locator("> span")
        expect(latest).to_have_count(4)
        expect(latest.first).to_contain_text("car")
        expect(latest.first).to_contain_text("now")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_state_is_legible(tmp_path, open_page, scheme):
    with cameras(tmp_path, "porch") as (address, _):
        assert open_page(f"{address}#live", color_scheme=scheme).locator(".state").evaluate(CONTRAST) >= 4.5
