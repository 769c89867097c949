"""A concept's score does not depend on which others were asked for."""

import pytest

import streamer
from tests.support import ffmpeg, of_type, photo, real_data


def scores(path, **settings):
    return [record["scores"] for record in of_type(streamer.annotate(path, scores=True, **settings), "scores")]


@pytest.fixture(params=["made", "real"])
def clip(request, tmp_path):
    if request.param == "real":
        return real_data("cameras/short/029.mp4")
    return ffmpeg(
        f"-loop 1 -i {photo('china')} -loop 1 -i {photo('flower')} -f lavfi -i anoisesrc=seed=1 -t 7 -r 10 "
        "-filter_complex [1]scale=200:140[small];[0][small]overlay=x=60*t:y=200,scale=480:320,format=yuv420p",
        tmp_path / "passing.mp4",
    )


def test_a_concept_scores_the_same_alone_and_among_others(clip, general):
    together = scores(clip, model=[general, "actions"])
    for name in ("person", "cat", "flower", "motion", "siren", "archery"):
        alone = scores(clip, model=[general, "actions"], concepts=name)
        assert [row[name] for row in alone] == [row[name] for row in together], name


def test_that_holds_where_busy_seconds_are_skipped(tmp_path, general):
    pan = "scale=960:640,crop=320:240:t*30:300,format=yuv420p"
    clip = ffmpeg(f'-loop 1 -i {photo("china")} -t 16 -r 10 -vf "{pan}" -g 20 -sc_threshold 0', tmp_path / "pan.mp4")
    together, unskipped = scores(clip, model=general), scores(clip, model=general, every_frame=True)
    assert together[:5] == unskipped[:5] and together != unskipped
    for name in ("person", "flower", "motion"):
        alone = scores(clip, model=general, concepts=name)
        assert [row[name] for row in alone] == [row[name] for row in together], name
