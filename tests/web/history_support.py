"""Actions on the history page."""

from tests.web.support import PHONE

SIZES = {"desktop": {}, "phone": PHONE}


def cards(page):
    return page.locator(".moments a")


def search(page, text):
    page.get_by_role("searchbox").fill(text)
    page.keyboard.press("Enter")


def expect_playing(page):
    """With picture and sound, within the window."""
    page.wait_for_function("""() => {
        const video = document.querySelector("dialog video");
        const { top, bottom } = video.getBoundingClientRect();
        return video.played.length && video.videoWidth && video.webkitAudioDecodedByteCount && !video.muted
            && 0 <= top && top < bottom && bottom <= innerHeight;
    }""")


def assert_fits(page):
    assert page.evaluate("() => document.documentElement.scrollWidth") == page.viewport_size["width"]
