import itertools
import threading
from pathlib import Path

import matplotlib
import numpy as np
import pytest

from streamer.errors import UsageError
from streamer.events.records import Scores
from tests.outputs.made import (
    BEEP,
    H264,
    SLOWING,
    beep_time,
    dispatching,
    duration,
    log_of,
    played,
    probe,
    ramp,
    ramp_times,
    summary,
    tracking,
)
from tests.support import ffmpeg, photo, rotated


def overlay(source, records, output, *, stop=None, live=False, font=None):
    with dispatching([source], ["porch"] * live, stop, overlay=output, font=font) as (outputs, _):
        for record in records:
            outputs.send(record)
    return not outputs.failed


def frames(path, options=""):
    """Frames as a player shows them, in RGB at 64 by 48."""
    pixels = played(path, f"{options} -an -s 64x48 -pix_fmt rgb24 -fps_mode vfr -f rawvideo")
    return np.frombuffer(pixels, np.uint8).reshape(-1, 48, 64, 3).astype(int)


def coloured(pixels):
    return (np.ptp(pixels, axis=-1) > 50).any(axis=(1, 2))


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mp4", f"{H264} -c:a aac"), ("a.ts", f"{H264} -c:a mp2"), ("a.avi", "-c:v mjpeg -q:v 2 -c:a pcm_mulaw")],
)
def test_labels_and_regions_show_for_their_time_and_all_else_is_kept(name, options, tmp_path):
    source, output = ramp(tmp_path / name, options), tmp_path / "new" / "out.mp4"
    records = log_of(source, [("dog", 4.0, 8.0)])
    regions = {"dog": [0.5, 0.5, 0.8, 0.8], "car": [0, 0, 1, 1]}
    records.insert(1, Scores(source=str(source), start=5.0, end=6.0, scores={}, regions=regions))
    assert overlay(source, records, output)
    shown = frames(output)
    assert np.flatnonzero(coloured(shown[:, :12, :32])) == pytest.approx(range(100, 200), abs=1)
    assert np.flatnonzero(coloured(shown[:, 20:, 28:])) == pytest.approx(range(125, 150), abs=1)
    assert ramp_times(output) == pytest.approx(np.arange(300) / 25, abs=0.25)
    assert beep_time(output) == pytest.approx(BEEP, abs=0.06)


@pytest.mark.parametrize(
    ("name", "options", "turn", "size"),
    [
        ("phone.mp4", "-pix_fmt yuv420p", 90, (96, 128)),
        ("upside-down.mp4", "-pix_fmt yuv420p", 180, (128, 96)),
        ("hd.mp4", "-vf scale=out_color_matrix=bt709 -colorspace bt709 -pix_fmt yuv420p10le", 270, (96, 128)),
        ("odd.mkv", "-vf scale=129:97,setsar=1 -c:v png", 0, (128, 96)),
        ("wide-pixels.mp4", "-vf setsar=3/2", 0, (192, 96)),
        ("grey.mkv", "-pix_fmt gray -c:v ffv1", 0, (128, 96)),
        ("still.jpg", "-frames 1", 0, (128, 96)),
    ],
)
def test_the_copy_is_upright_and_looks_the_same(name, options, turn, size, tmp_path):
    small = ffmpeg(f"-i '{photo('china')}' -vf scale=128:96,setsar=1", tmp_path / "small.png")
    source = ffmpeg(f"-loop 1 -t 0.2 -i '{small}' {options}", tmp_path / name)
    source = rotated(source, turn, tmp_path / "turned.mp4") if turn else source
    assert overlay(source, log_of(source, [], seconds=1.0), tmp_path / "out.mp4")
    (stream,) = probe(tmp_path / "out.mp4", "-show_streams")["streams"]
    assert (stream["width"], stream["height"], stream["pix_fmt"]) == (*size, "yuv420p")
    assert np.abs(frames(tmp_path / "out.mp4")[0] - frames(source)[0]).mean() < 6


def test_a_variable_frame_rate_is_kept(tmp_path):
    source = ramp(tmp_path / "a.mp4", H264)
    source = ffmpeg(f"-i {source} -an {SLOWING}", tmp_path / "variable.mp4")
    assert overlay(source, log_of(source, []), tmp_path / "out.mp4")
    times = [probe(path, "-show_entries frame=pts_time")["frames"] for path in (source, tmp_path / "out.mp4")]
    assert [frame["pts_time"] for frame in times[0]] == [frame["pts_time"] for frame in times[1]]
    assert duration(tmp_path / "out.mp4") > 11


def test_it_ends_where_the_analysis_did(tmp_path):
    source = ramp(tmp_path / "a.mp4")
    assert overlay(source, log_of(source, [], seconds=5.0), tmp_path / "out.mp4")
    assert (duration(tmp_path / "out.mp4"), len(frames(tmp_path / "out.mp4"))) == pytest.approx((5, 125), abs=0.1)


def test_a_script_that_the_font_lacks_is_reported_and_another_font_draws_it(tmp_path, caplog):
    source, output = ffmpeg("-f lavfi -i color=d=0.1", tmp_path / "a.mp4"), tmp_path / "out.mp4"
    records = log_of(source, [("собака", 0, 1), ("σκύλος", 0, 1)])
    assert overlay(source, records, output)
    assert "lacks letters of σκύλος;" in caplog.text
    with_question_marks = frames(output)
    caplog.clear()
    assert overlay(source, records, output, font=Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"))
    assert not caplog.text
    assert (frames(output) != with_question_marks).any()


def test_more_labels_than_fit_are_cut_off(tmp_path):
    source = ffmpeg("-f lavfi -i color=s=16x16:d=0.1", tmp_path / "a.mp4")
    assert overlay(source, log_of(source, [("x" * n, 0, 1) for n in range(1, 40)]), tmp_path / "out.mp4")
    assert coloured(frames(tmp_path / "out.mp4")).all()


def test_an_input_or_an_earlier_result_is_never_lost(tmp_path, caplog):
    source, output = ramp(tmp_path / "a.mp4"), tmp_path / "out.mp4"
    (tmp_path / "link.mp4").symlink_to(source)
    with pytest.raises(UsageError, match="is an input"):
        overlay(source, [], tmp_path / "link.mp4")
    with pytest.raises(UsageError, match="use --clips"):
        overlay(source, [], output, live=True)
    assert overlay(source, log_of(source, [], 1.0), output)
    earlier = output.read_bytes()
    assert not overlay(source, log_of(source, [], picture=False), output)
    assert "has no picture" in caplog.text
    stop = threading.Event()
    stop.is_set = itertools.chain([False] * 100, itertools.repeat(True)).__next__
    assert not overlay(source, log_of(source, []), output, stop=stop)
    assert output.read_bytes() == earlier
    assert not list(tmp_path.glob(".partial*"))


def test_raw_video_is_on_time_though_its_frames_are_reordered(tmp_path):
    source, output = ramp(tmp_path / "raw.h264", f"-an {H264}"), tmp_path / "out.mp4"
    assert overlay(source, log_of(source, [("dog", 4.0, 8.0)]), output)
    assert np.flatnonzero(coloured(frames(output)[:, :12, :32])).tolist() == list(range(100, 200))
    assert float(probe(output, "-show_streams")["streams"][0]["start_time"]) == 0


def test_a_file_that_is_no_font_is_refused(tmp_path):
    with pytest.raises(UsageError, match="not a TrueType"):
        overlay(tmp_path / "a.mp4", [], tmp_path / "out.mp4", font=photo("flower"))


def test_a_run_that_partly_failed_goes_beside_an_earlier_overlay(tmp_path, caplog):
    source, output = ramp(tmp_path / "a.mp4"), tmp_path / "out.mp4"
    failed = log_of(source, [], 1.0)
    failed[-1].complete = False
    assert overlay(source, failed, output) and output.exists()
    assert overlay(source, log_of(source, [], 3.0), output)
    assert overlay(source, failed, output) and overlay(source, failed, output)
    written = {path.name: round(duration(path)) for path in tmp_path.glob("*out*")}
    assert written == {"out.mp4": 3, "incomplete-out.mp4": 1}
    assert "out.mp4 is left as it was" in caplog.text


def test_zones_and_ignored_polygons_are_shaded_where_they_are(tmp_path):
    source, output = ffmpeg("-f lavfi -i color=gray:s=640x480:d=0.1", tmp_path / "a.mp4"), tmp_path / "out.mp4"
    places = {"zone": {"step": [[0, 0.5], [0.5, 0.5], [0.5, 1], [0, 1]]}, "ignore": [[[0, 0], [0.5, 0], [0, 0.4]]]}
    assert overlay(source, [tracking(source, **places), summary(source, 1)], output)
    shown = frames(output)[0]
    assert shown[2, 2].max() < 90 and np.ptp(shown[40, 16]) > 10
    assert shown[40, 48] == pytest.approx([128] * 3, abs=3)
