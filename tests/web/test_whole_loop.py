"""Annotate, correct on the page, retrain, and see the corrections take effect."""

import pytest
from playwright.sync_api import expect

import streamer
from tests.support import cli, ffmpeg, photo, spans_in
from tests.web.support import drag, name_span, row, streamer_serve

BARS = "-f lavfi -t 6 -i smptebars=s=640x427"


def scenes(path, *names, look="null"):
    """Six seconds of each scene."""
    inputs = " ".join(BARS if name == "bars" else f"-loop 1 -t 6 -i '{photo(name)}'" for name in names)
    squared = "".join(f"[{n}]scale=480:320,setsar=1,fps=5[s{n}];" for n in range(len(names)))
    joined = "".join(f"[s{n}]" for n in range(len(names))) + f"concat={len(names)},{look},format=yuv420p"
    return ffmpeg(f"{inputs} -filter_complex {squared}{joined} -preset ultrafast", path)


def test_a_false_event_and_a_new_concept_are_learnt_from_the_page(general, tmp_path, open_page):
    taught_on = scenes(tmp_path / "monday.mp4", "china", "bars", "flower")
    later = scenes(tmp_path / "tuesday.mp4", "bars", "flower", "china", look="crop=456:304,eq=brightness=0.03")
    before = spans_in(list(streamer.annotate(later)))
    assert {"chinese_building", "flower"} <= before.keys()

    with streamer_serve(taught_on.name, cwd=tmp_path) as address:
        page = open_page(address)
        expect(page.locator(".state")).to_have_text("done")
        expect(page.locator("video")).to_have_js_property("videoWidth", 480)
        expect(row(page, "chinese_building").locator("img")).to_have_js_property("naturalWidth", 480)
        row(page, "chinese_building").get_by_label("Wrong").click()
        drag(page, 6 / 18, 12 / 18)
        name_span(page, "Test card")
        expect(page.get_by_role("button", name="Labels 2")).to_be_visible()

    trained = cli("train", "taught/labels.csv", "--base", "general", "-o", "mine.model", cwd=tmp_path)
    assert trained.returncode == 0, trained.stderr
    after = spans_in(list(streamer.annotate(later, model=tmp_path / "mine.model")))
    assert "chinese_building" not in after
    assert after["test_card"] == [pytest.approx((0, 6), abs=1)]
    assert after["flower"] == before["flower"]
