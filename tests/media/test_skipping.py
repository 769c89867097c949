"""The shortcuts that leave frames undecoded must not change what views see, or must bound what they miss."""

import av
import numpy as np
import pytest

import streamer
from streamer.media.files import FileSource
from streamer.media.picture import Picture
from streamer.media.second import Needs
from streamer.model.motion import motion_model
from tests.support import ffmpeg, photo, spans_in

MOTION = Needs(picture=True, frame_rates=frozenset({10}))


def clock_video(path, encoding):
    """A video whose brightness is ten times its time, with a moving pattern so that the encoder uses B-frames."""
    clock = "color=s=2x2:r=30:d=24,format=yuv420p,geq=lum=N/3:cb=128:cr=128,scale=160:60"
    return ffmpeg(
        f"-filter_complex {clock}[clock];testsrc2=s=160x60:r=30:d=24[rest];[clock][rest]vstack {encoding}", path
    )


@pytest.mark.parametrize("encoding", ["-c:v libx264 -bf 3", "-c:v mpeg2video -bf 2", "-c:v mjpeg"])
def test_dropping_unneeded_frames_changes_nothing(encoding, tmp_path):
    path = ffmpeg(f"-f lavfi -i testsrc2=s=160x120:r=30:d=4 {encoding}", tmp_path / "x.mp4")
    with av.open(path) as container:
        every_third = [Picture(frame).grey(160, 120) for frame in container.decode(video=0)][::3]
    assert np.array_equal(np.concatenate([second.frames[10] for second in FileSource(path).read(MOTION)]), every_third)


@pytest.mark.parametrize("keys", ["-g 60", "-g 300", "-g 9999", "-g 60 -intra-refresh 1"])
def test_fast_leaves_no_long_stretch_unseen(keys, tmp_path):
    path = clock_video(tmp_path / "x.mp4", f"-c:v libx264 -preset veryfast -sc_threshold 0 {keys}")
    seconds = list(FileSource(path, fast=True).read(Needs(picture=True)))
    shown = np.array([(second.picture.grey(2, 4)[0, 0] / 255 * 219 + 16) / 10 for second in seconds])
    age = (np.arange(24) + 0.5 - shown)[2:23]  # black and white are clipped
    assert age.min() > -0.6 and age.max() < 5.5
    assert (age.max() > 1) == ("refresh" not in keys)


def fixed_camera(path, *, subject, encoding):
    """A minute of one noisy view with a ticking mark, into which a small dark square comes as `subject` says."""
    graph = (
        "[0]scale=480:320,format=yuv420p,loop=-1:1,setpts=N/15/TB[view];"
        f"[view][1]overlay={subject},drawbox=8:6:12:10:white:fill:enable='lt(mod(t,3),1)',noise=alls=3:allf=t"
    )
    inputs = f"-r 15 -i {photo('china')} -f lavfi -i color=0x202020:s=30x44:r=15"
    return ffmpeg(f'{inputs} -filter_complex "{graph}" -t 60 -c:v libx264 -preset veryfast {encoding}', path)


@pytest.mark.parametrize("encoding", ["-g 30 -bf 0", "-g 120"])
@pytest.mark.parametrize(
    "subject",
    ["x='(t-34.2)*300':y=60", "x='min((t-30)*12,120)-30':y=60"],
    ids=["dashes through between two key frames", "creeps in and stays"],
)
def test_skimming_passes_over_still_stretches_and_keeps_the_events(subject, encoding, tmp_path):
    path = fixed_camera(tmp_path / "x.mp4", subject=subject, encoding=encoding)
    full, skimmed = (
        spans_in(streamer.annotate(path, model=motion_model(), every_frame=every)) for every in (True, False)
    )
    assert skimmed == full and len(full["motion"]) == 1
    seconds = list(FileSource(path, skim=True).read(MOTION))
    assert sum(not np.ptp(second.frames[10], axis=0).any() for second in seconds) >= 8
