import itertools

import numpy as np
import pytest

from streamer.networks.boxes import overlaps
from streamer.objects.path import MOST_POINTS, TOLERANCE, Path
from tests.objects.stage import BLUE, GREEN, RED, Actor, annotator, draw, play, scene, walk
from tests.support import of_type

pytestmark = pytest.mark.usefixtures("detector")
CAR = (0.3, 0.25)


def box_at(leave, time):
    path = np.array(leave["path"])
    return np.array([np.interp(time, path[:, 0], side) for side in path.T[1:]])


def follows(leave, actor, times):
    return all(overlaps(box_at(leave, time)[None], actor.box(time)[None])[0, 0] > 0.6 for time in times)


@pytest.mark.parametrize("rate", [4, 7, 10, 25])
def test_a_walker_is_one_track_on_its_true_path(rate):
    walker = Actor(RED, walk((1, -0.05, 0.9), (4, 0.5, 0.6), (7, 1.05, 0.9)))
    records = play(scene(walker), 10, rate)
    (enter,), (leave,) = of_type(records, "enter"), of_type(records, "leave")
    assert enter["concept"] == "person" and 1 <= enter["time"] < 1.7
    assert leave["moved"] and leave["reason"] == "left" and 6.3 < leave["time"] < 7.1 and leave["given"] < 9
    assert follows(leave, walker, np.arange(2, 6, 0.1))


@pytest.mark.parametrize("arrival", [2.0, 2.15, 2.35, 2.55, 2.95])
@pytest.mark.parametrize("busy", [False, True])
def test_an_arrival_is_reported_before_its_second_is_over(arrival, busy):
    others = [Actor(BLUE, walk((0, 0.2, 0.3), (5, 0.8, 0.3)), CAR)] * busy
    records = play(scene(Actor(RED, walk((arrival, 0.2, 0.9), (9, 0.8, 0.9))), *others), 5)
    (enter,) = [record for record in of_type(records, "enter") if record["concept"] == "person"]
    assert enter["given"] - arrival < (0.75 if busy else 0.35)


def test_two_who_meet_and_turn_back_keep_their_numbers():
    red = Actor(RED, walk((0, 0.1, 0.8), (3, 0.49, 0.8), (6, 0.1, 0.8)))
    green = Actor(GREEN, walk((0, 0.9, 0.82), (3, 0.51, 0.82), (6, 0.9, 0.82)))
    leaves = sorted(of_type(play(scene(red, green), 6), "leave"), key=lambda leave: leave["path"][0][1])
    assert len(leaves) == 2 and follows(leaves[0], red, [1, 5]) and follows(leaves[1], green, [1, 5])


def test_a_track_survives_an_occlusion_and_crosses_a_line_behind_it():
    walker = Actor(RED, walk((0, 0.1, 0.8), (8, 0.9, 0.8)))
    records = play(scene(walker, pillar=(0.38, 0.62)), 8, line="gate=0.5,0 0.5,1")
    (leave,), (cross,) = of_type(records, "leave"), of_type(records, "cross")
    assert follows(leave, walker, [1, 4, 7]) and cross["time"] == pytest.approx(4, abs=0.3)


def test_a_car_that_is_sometimes_a_truck_is_one_car():
    records = play(scene(Actor(BLUE, walk((0, 0.2, 0.8), (8, 0.8, 0.8)), CAR)), 8)
    assert [(one["type"], one["concept"]) for one in records if "track" in one] == [("enter", "car"), ("leave", "car")]


def test_only_the_wanted_classes_are_reported():
    actors = Actor(BLUE, walk((0, 0.2, 0.4), (3, 0.8, 0.4)), CAR), Actor(RED, walk((0, 0.2, 0.9), (3, 0.8, 0.9)))
    assert play(scene(*actors), 3, objects="Person")[-1]["counts"]["entered"] == {"person": 1}


def test_a_parked_car_is_one_cheap_track_through_dusk_darkness_and_the_detectors_blindness(detector):
    car, noise = Actor(BLUE, lambda _: (0.5, 0.8), CAR), np.random.default_rng(0)

    def picture(time):
        detector.blind = 100 < time < 400
        light = 0.0 if 200 < time < 260 else 0.7 + 0.4 * np.sin(time / 30) + 0.2 * (time % 100 > 50)
        return (draw([car], time, light=light) + noise.normal(0, 2, (180, 320, 1))).clip(0, 255).astype(np.uint8)

    records = play(picture, 500, rate=1)
    (leave,) = of_type(records, "leave")
    assert (leave["moved"], leave["reason"], leave["stayed"]) == (False, "ended", 500) and len(leave["path"]) < 10
    assert detector.passes < 45


def test_a_parked_car_outlasts_a_van_that_hides_it_and_leaves_when_it_drives_off():
    car = Actor(BLUE, walk((0, 0.5, 0.8), (40, 0.5, 0.8), (43, 1.2, 0.8)), CAR)
    records = play(lambda time: draw([car], time, pillar=(0.3, 0.7) if 22 < time < 32 else None), 48, rate=5)
    (leave,) = of_type(records, "leave")
    assert 41.5 < leave["time"] < 43 and follows(leave, car, [5, 25, 39, 41])


def test_an_empty_scene_costs_next_to_nothing(detector):
    assert not of_type(play(scene(), 30), "enter") and detector.passes <= 3


def test_tracks_end_at_a_cut():
    stander = Actor(RED, lambda _: (0.5, 0.8))
    records = play(lambda time: draw([stander], time, backdrop=int(time >= 3)), 6)
    assert [(one["track"], one["reason"], one["time"]) for one in of_type(records, "leave")] == [
        (1, "cut", 2.9),
        (2, "ended", 6),
    ]


def test_tracks_end_at_a_gap():
    running, picture = annotator(), draw([Actor(RED, lambda _: (0.5, 0.8))], 0)
    times = [*np.arange(0, 3, 0.1), *np.arange(100, 103, 0.1)]
    records = [record for time in times for record in running.push_frame(picture, time).records]
    kinds = [(record["type"], record.get("reason")) for record in records[1:]]
    assert kinds == [("enter", None), ("leave", "gap"), ("gap", "nothing recorded"), ("enter", None)]


def test_an_update_has_the_present_boxes():
    walker, running = Actor(RED, walk((0, 0.2, 0.9), (3, 0.6, 0.9))), annotator(zone="all=0,0 1,0 1,1 0,1")
    updates = [running.push_frame(draw([walker], tick / 10), tick / 10) for tick in range(24)]
    (found,) = updates[-1].objects
    assert not updates[0].objects and (found["track"], found["concept"], found["zones"]) == (1, "person", ["all"])
    np.testing.assert_allclose(found["box"], walker.box(2.2), atol=0.02)


def test_a_path_keeps_its_corners_and_stays_small():
    path, foot = Path(), walk((0, 0.1, 0.5), (40, 0.9, 0.5), (70, 0.9, 0.9), (100, 0.1, 0.9))
    for time in np.arange(1001) / 10:
        path.add(time, Actor(RED, foot).box(time))
    rows = path.thinned()
    assert len(rows) <= 6
    for time in range(101):
        assert np.abs(box_at({"path": rows}, time) - Actor(RED, foot).box(time)).max() < TOLERANCE
    for time, step in zip(itertools.count(101), np.random.default_rng(0).uniform(0, 0.9, (3000, 2))):
        path.add(time, np.r_[step, step + 0.1])
    assert len(rows := path.thinned()) <= MOST_POINTS and (rows[0][0], rows[-1][0]) == (0, 3100)


def test_one_who_switches_the_light_off_has_left():
    walker = Actor(RED, walk((0, 0.1, 0.8), (3, 0.6, 0.8)))
    (leave,) = of_type(play(lambda time: draw([walker], time, light=float(time < 3)), 10), "leave")
    assert leave["reason"] == "left" and leave["time"] < 3.1 and leave["given"] < 8


def test_a_runner_before_a_plain_wall_makes_no_cuts():
    runner = Actor(RED, walk((0.5, 0.05, 0.8), (2, 0.95, 0.8)))

    def picture(time):
        pixels = draw([runner], time)
        pixels[pixels[..., 0] == pixels[..., 1]] = 120
        return pixels

    assert [leave["reason"] for leave in of_type(play(picture, 5), "leave")] == ["left"]


@pytest.mark.parametrize(("score", "found"), [(0.93, 0), (0.99, 1)])
def test_what_turns_up_where_nothing_has_changed_must_be_plain(detector, score, found):
    def picture(time):
        detector.blind, detector.score = time < 15, score
        return draw([Actor(BLUE, lambda _: (0.5, 0.8), CAR)], time)

    assert len(of_type(play(picture, 120, rate=2), "enter")) == found


def test_a_thing_of_another_class_in_its_place_does_not_keep_a_track():
    sitter, chair = Actor(RED, lambda _: (0.5, 0.8), (0.3, 0.5)), Actor(BLUE, lambda _: (0.5, 0.77), (0.26, 0.42))
    records = play(lambda time: draw([sitter if time < 2 else chair], time), 15, objects="person")
    (leave,) = of_type(records, "leave")
    assert leave["reason"] == "left" and leave["time"] < 6
