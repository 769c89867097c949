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
