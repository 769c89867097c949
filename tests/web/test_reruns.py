"""A report that is made again."""

import shutil

from streamer.events.records import Status
from streamer.web.report.command import make_report
from tests.web.support import header, report_of, summary


def test_a_run_in_which_a_source_fails_leaves_the_good_report(base_clip, tmp_path, caplog):
    videos = [str(shutil.copy(base_clip, tmp_path / name)) for name in ("a.mp4", "b.mp4")]
    output, settings = tmp_path / "report.html", {"concepts": "motion", "duration": 2}
    assert make_report(videos, output, settings)
    good = output.read_bytes()
    (tmp_path / "b.mp4").write_bytes(b"no video")
    assert not make_report(videos, output, settings)
    assert output.read_bytes() == good
    assert (tmp_path / "incomplete-report.html").is_file() and "is left as it was" in caplog.text


def test_an_unfinished_run_replaces_only_a_report_that_got_no_further(tmp_path):
    def name_after(last):
        return report_of(tmp_path, [header("porch", live=True), last]).name

    ends = [Status(source="porch", end=seconds) for seconds in (60, 120, 90)]
    assert list(map(name_after, ends)) == ["report.html", "report.html", "incomplete-report.html"]
    assert name_after(summary("porch", 30)) == "report.html"
