import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from streamer.media.picture import WHOLE, Picture
from streamer.media.second import FRAME_HEIGHT, FRAME_WIDTH, Region, Second
from streamer.model.detector_schedule import CAPACITY, CROP_PRICE, SURVEY_EVERY, TOKENS_PER_SECOND, DetectorSchedule
from streamer.model.geometry import share_inside
from streamer.model.tracklet import Tracklet
from streamer.views.activity import Changes
from streamer.views.change import COLUMNS, ROWS

GREY = np.random.default_rng(0).integers(0, 255, (FRAME_HEIGHT, FRAME_WIDTH), np.uint8)
PICTURE, STILL = Picture.from_array(GREY), np.zeros((ROWS, COLUMNS), bool)
LEFT, RIGHT = Region(0.02, 0.1, 0.1, 0.3), Region(0.85, 0.7, 0.95, 0.9)


def places(regions, *, cuts=(), hurried=()):
    """Where the detector looks in each second, if those regions change and it finds nothing."""
    schedule = DetectorSchedule()
    return [
        schedule.choose(
            Second(time, time + 1, picture=PICTURE, frames={10: GREY[None]}, hurried=time in hurried),
            Changes(0.0, False, time in cuts, STILL, STILL),
            changed,
            [],
        )
        for time, changed in enumerate(regions)
    ]


def cost(chosen):
    return sum(1 if place == WHOLE else CROP_PRICE for second in chosen for place in second)


def test_a_calm_scene_is_surveyed_at_the_start_after_a_cut_and_now_and_then():
    chosen = places([[]] * 100, cuts={20})
    assert {time: one for time, one in enumerate(chosen) if one} == {t: [WHOLE] for t in (0, 20, 20 + SURVEY_EVERY)}


def test_each_region_gets_a_close_look():
    left, right = places([[], [LEFT, RIGHT]])[1]
    assert share_inside(LEFT, left) == share_inside(RIGHT, right) == 1 and WHOLE not in (left, right)


def test_a_place_that_never_rests_does_not_hide_a_newcomer():
    for arrival in range(40, 48):
        last = places([[LEFT]] * arrival + [[LEFT, RIGHT]])[-1]
        assert any(share_inside(RIGHT, place) == 1 for place in last)


def test_in_steady_traffic_what_moves_off_the_road_is_looked_at_at_once():
    road, verge = STILL.copy(), STILL.copy()
    road[20:], verge[2:8, 2:5] = True, True
    for arrival in range(60, 66):
        schedule = DetectorSchedule()
        cars = [Tracklet(RIGHT, np.ones(1), moving=True, hits=2) for _ in range(2)]
        for time in range(arrival + 1):
            second = Second(time, time + 1, picture=PICTURE, frames={10: GREY[None]})
            changes = Changes(0.1, False, False, road | (verge & (time == arrival)), STILL)
            chosen = schedule.choose(second, changes, changes.regions, cars)
        assert any(share_inside(changes.regions[-1], place) == 1 for place in chosen)


def test_edited_video_is_rationed():
    changing = [[LEFT, RIGHT]] * 200
    assert cost(places(changing, cuts=range(0, 200, 5))[50:]) < cost(places(changing)[50:]) / 3


def test_a_hurried_source_puts_the_survey_off():
    assert places([[]] * 3, hurried={0, 1}) == [[], [], [WHOLE]]


corners = st.tuples(st.floats(0, 0.9), st.floats(0, 0.9), st.floats(0.01, 1))
regions = corners.map(lambda c: Region(c[0], c[1], min(c[0] + c[2], 1), min(c[1] + c[2], 1)))


@settings(max_examples=30)
@given(st.lists(st.lists(regions, max_size=4), min_size=20, max_size=60))
def test_looks_stay_inside_the_picture_and_the_tokens(seconds):
    chosen = places(seconds)
    assert cost(chosen) <= CAPACITY + TOKENS_PER_SECOND * len(seconds)
    assert all(0 <= edge <= 1 for second in chosen for place in second for edge in place)
