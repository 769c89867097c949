import numpy as np
import pytest

import streamer
from tests.support import of_type, real_data
from tools.odd_pictures import check


@pytest.mark.parametrize("seed", range(16))
def test_no_picture_makes_a_view_raise(seed, general):
    check(seed)


@pytest.mark.parametrize("shape", [(120, 1), (120, 2), (1, 160), (2, 160)])
def test_noise_that_is_a_pixel_or_two_wide_is_scored(shape, general):
    annotator, random = streamer.Annotator(), np.random.default_rng(0)
    for tenth in range(60):
        annotator.push_frame(random.integers(0, 256, (*shape, 3), np.uint8), tenth / 10)
    assert annotator.close().records[-1]["analysed"] == 6


def test_a_subject_that_is_one_patch_high_gives_events(general):
    assert of_type(streamer.annotate(real_data("cameras/water_canoe_people.mp4")), "end")
