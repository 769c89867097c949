"""The shortcuts that leave frames undecoded must not change what views see, or must bound what they miss."""

import dataclasses

import av
import numpy as np
import pytest

from streamer.media.picture import Picture
from streamer.media.second import DecodeRequirements
from streamer.model.motion import motion_model
from streamer.sources.files import FileSource
from tests.support import ffmpeg
from tools.shortcuts import SMALL, Scene, events, sees_every_frames_pictures

MOTION = DecodeRequirements(picture=True, frame_rates=frozenset({10}))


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
    seconds = list(FileSource(path, fast=True).read(DecodeRequirements(picture=True)))
    shown = np.array([(second.picture.grey(2, 4)[0, 0] / 255 * 219 + 16) / 10 for second in seconds])
    age = (np.arange(24) + 0.5 - shown)[2:23]  # black and white are clipped
    assert age.min() > -0.6 and age.max() < 5.5
    assert (age.max() > 1) == ("refresh" not in keys)


def assert_the_default_finds_what_every_frame_finds(path):
    default, full = (events(path, model=motion_model(), every_frame=every) for every in (False, True))
    assert default == full
    assert sees_every_frames_pictures(path)
    return full


@pytest.mark.parametrize("seed", range(12))
def test_the_default_finds_what_every_frame_finds(seed, tmp_path):
    assert_the_default_finds_what_every_frame_finds(Scene.drawn(seed, SMALL).write(tmp_path / "x.mp4"))


@pytest.mark.parametrize(
    "changes",
    [{}, {"noise": (4, 0)}, {"subject_height": 0.15, "noise": (2, 2)}, {"path": "stays", "takes": 6}],
    ids=["dashes through between two key frames", "after a noisy dawn", "is small", "creeps in and stays"],
)
def test_a_subject_in_a_long_still_stretch_is_found(changes, tmp_path):
    options = {"preset": "veryfast", "x264-params": "crf=28:keyint=40:scenecut=0:bframes=0:threads=1"}
    scene = Scene(0, (320, 180), 10, 60, (0, 0), 1, 0.3, -60, True, 48.5, 3, "crosses", "libx264", options)
    path = dataclasses.replace(scene, **changes).write(tmp_path / "x.mp4")
    assert len(assert_the_default_finds_what_every_frame_finds(path)) == 1


def test_large_pictures_are_deblocked(tmp_path):
    blocky = "-f lavfi -i testsrc2=s=1920x1080:r=2:d=2 -c:v libx264 -preset superfast -crf 40 -g 2"
    assert sees_every_frames_pictures(ffmpeg(blocky, tmp_path / "x.mp4"))
