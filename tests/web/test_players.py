"""What differs between browsers: their players' clocks, and what a page on file:// may keep."""

import shutil

import av
import pytest

from streamer.training.labels import read_labels
from tests.support import ffmpeg
from tests.web.firefox import firefox, until
from tests.web.support import RAMP, event, header, report_of, said_by, summary

SOUND = "-f lavfi -i sine=d=20"
SEEKED = "() => !document.querySelector('video').seeking && document.querySelector('.screen > img').hidden"


@pytest.fixture(scope="module")
def shared_firefox(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("firefox")) as running:
        yield running


@pytest.fixture(params=["chromium", "firefox"])
def open_report(request):
    if request.param == "chromium":
        return request.getfixturevalue("open_page")
    return request.getfixturevalue("shared_firefox").open


def pets(name):
    """The first peaks in a source's first window, which is two seconds long."""
    events = event(name, "cat", 0, 2, peak=1.0), event(name, "dog", 16, 19, peak=16.5), event(name, "car", 8, 9)
    return [header(name), *events, summary(name, 20)]


@pytest.fixture(
    scope="module",
    params=[
        ("segment.mp4", f"{SOUND} -output_ts_offset 600", True),
        ("segment.mp4", f"{SOUND} -output_ts_offset 25", False),
        ("segment.mp4", "-output_ts_offset 600", False),
        ("segment.webm", "-deadline realtime -output_ts_offset 600", False),
    ],
    ids=["late embedded", "late mp4", "late silent mp4", "late webm"],
)
def report(request, tmp_path_factory):
    (name, options, embed), folder = request.param, tmp_path_factory.mktemp("late")
    ffmpeg(f"{RAMP} {options} -g 10", folder / name)
    return report_of(folder, pets(name), embed=embed)


def time_in_player(page):
    """As the screen's own pixels tell it."""
    box = page.evaluate("() => document.querySelector('video').getBoundingClientRect().toJSON()")
    clip = {"x": box["x"] + box["width"] / 2 - 2, "y": box["y"] + 4, "width": 4, "height": 4}
    (picture,) = av.CodecContext.create("png", "r").decode(av.Packet(page.screenshot(clip=clip)))
    return picture.to_ndarray(format="rgb24").mean() * 219 / 255 / 10


def test_a_click_on_an_event_shows_the_frame_of_its_thumbnail(report, open_report):
    page = open_report(report)
    for number, instant in (3, 16.5), (1, 1.5), (2, 8.5):
        page.click(f".moment:nth-child({number}) .open")
        until(lambda: page.evaluate(SEEKED) and abs(time_in_player(page) - instant) < 0.25)  # noqa: B023
        assert page.evaluate("() => document.querySelector('.now').textContent") == f"0:{int(instant):02}"


def test_stills_stand_in_where_firefox_would_show_nothing(shared_firefox, tmp_path):
    ffmpeg(f"{RAMP} {SOUND} -output_ts_offset 600 -g 10", tmp_path / "a.mp4")
    page = shared_firefox.open(report_of(tmp_path, pets("a.mp4"), embed=False))
    page.click(".moment:nth-child(3) .open")
    shown = "() => ['.screen > img', '.moment:nth-child(3) img'].map((one) => document.querySelector(one).src)"
    until(lambda: page.evaluate("() => document.querySelector('video').hidden") and len(set(page.evaluate(shown))) == 1)


def test_firefox_keeps_labels_between_tabs_restarts_and_reports(base_clip, tmp_path):
    def pressed(tab):
        return tab.evaluate("() => [...document.querySelectorAll('.verdicts [aria-pressed=true]')].map(b => b.title)")

    video = shutil.copy(base_clip, tmp_path / "my yard é.mp4")
    report = report_of(tmp_path, pets(video.name), embed=False)
    with firefox(tmp_path) as browser:
        first, second = browser.open(report), browser.open(report)
        first.click(".moment:nth-child(1) .bad")
        second.click(".moment:nth-child(2) .good")
        until(lambda: pressed(first) == pressed(second) == ["Wrong", "Right"])
    report_of(tmp_path, pets(video.name))
    with firefox(tmp_path) as browser:
        tab = browser.open(report)
        until(lambda: pressed(tab) == ["Wrong", "Right"])
        tab.click("#actions button")
        until(lambda: (tmp_path / "downloads/labels.csv").exists() and (tmp_path / "downloads/labels.csv").read_bytes())
    rows = read_labels(tmp_path / "downloads/labels.csv")
    assert said_by(rows) == [("", "cat", 0, 2), ("car", "", 8, 9)] and {row.path for row in rows} == {video}
