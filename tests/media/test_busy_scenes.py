"""Seconds of a busy scene are skipped, and nothing else changes."""

from dataclasses import replace

import numpy as np
import pytest

from streamer.media.second import DecodeRequirements
from streamer.media.timeline import Timeline
from streamer.model.motion import motion_model
from streamer.sources.files import FileSource
from streamer.views.busyness import skipping_when_busy
from streamer.views.movement import Movement
from tests.support import ffmpeg
from tools.shortcuts import events

NEEDS = DecodeRequirements(picture=True, frame_rates=frozenset({10}))
BUSY_UNTIL = 20


def crossing(path, encoding, rows=(20, 130)):
    """Things that pace to and fro until BUSY_UNTIL. Later one shows for a moment, just before a key frame."""
    graph = "color=gray:s=320x180:r=25:d=30[v]"
    for row in rows:
        place = f"x='abs(mod(t*90+{row},500)-250)':y={row}:enable='lt(t,{BUSY_UNTIL})+between(t,24.9,26)'"
        graph += f";testsrc2=s=48x36:r=25:d=30,noise=alls=60[thing];[v][thing]overlay={place}[v]"
    codec = "-c:v libx264 -preset veryfast -sc_threshold 0"
    return ffmpeg(["-filter_complex", graph, "-map", "[v]", *f"{codec} {encoding}".split()], path)


def pixels(second, first):
    return (second.middle or second.picture).rgb(64, 36).tobytes(), second.frames[10][first:].tobytes()


@pytest.mark.parametrize("encoding", ["-g 50 -bf 0", "-g 25", "-g 43 -bf 3", "-g 57 -x264-params open-gop=1"])
def test_only_busy_seconds_are_skipped_and_the_rest_are_as_they_were(encoding, tmp_path):
    path = crossing(tmp_path / "x.mp4", encoding)
    whole = list(FileSource(path, skim=False).read(NEEDS))
    seconds = list(skipping_when_busy(FileSource(path), NEEDS))
    skipped = [int(one.start) for one in seconds if one.skipped]
    assert len(skipped) >= 4 and min(skipped) >= 8 and max(skipped) <= BUSY_UNTIL + 1 and min(np.diff(skipped)) > 1
    waits = np.diff([one.picture.frame.pts for one in seconds]) * float(whole[0].picture.frame.time_base)
    assert (waits > 1.3).sum() == 1 and waits.max() < 1.55  # once, as the scene calms
    for index, (one, other) in enumerate(zip(seconds, whole, strict=True)):
        first = 3 * (index - 1 in skipped)  # a key frame may stand for the first quarter
        assert one.skipped or pixels(one, first) == pixels(other, first)
        assert one.middle is None or min(skipped) <= index <= BUSY_UNTIL + 2


def test_motion_keeps_its_edges(tmp_path):
    path = crossing(tmp_path / "x.mp4", "-g 50")
    skipping, full = (events(path, model=motion_model(), pad=0, gap=0, every_frame=every) for every in (False, True))
    assert len(full) == 2
    np.testing.assert_allclose([one[1:] for one in skipping], [one[1:] for one in full], atol=1)


def test_nothing_is_skipped_for_one_subject(tmp_path):
    path = crossing(tmp_path / "x.mp4", "-g 50", rows=(70,))
    assert not any(one.skipped for one in skipping_when_busy(FileSource(path), NEEDS))


def test_the_same_seconds_are_skipped_with_and_without_sound_that_ends_early(tmp_path):
    path = ffmpeg(f"-i {crossing(tmp_path / 'x.mp4', '-g 50')} -f lavfi -i sine=d=13 -c:v copy", tmp_path / "y.mp4")
    deaf, hearing = (
        [one.start for one in skipping_when_busy(FileSource(path), NEEDS | DecodeRequirements(sound)) if one.skipped]
        for sound in (False, True)
    )
    assert deaf and deaf == hearing


def test_annotate_skips_unless_every_frame_is_asked_for_or_a_model_needs_it(tmp_path, monkeypatch):
    path, skipped = crossing(tmp_path / "x.mp4", "-g 50"), []
    monkeypatch.setattr(Timeline, "skip", lambda _, index: skipped.append(index))
    assert events(path, model=motion_model(), every_frame=True) and not skipped
    other = replace(motion_model(), name="other", views={"activity": Movement()})
    other = replace(other, concepts={"movement": other.concepts["motion"]})
    assert events(path, model=[motion_model(), other], concepts="motion") and not skipped
    assert events(path, model=motion_model(), duration=12) and skipped
