"""The shipped `general` model, through the whole pipeline."""

import cv2
import numpy as np
import pytest

import streamer
from streamer.model.file import load_model
from streamer.model.subjects import Detected
from streamer.views.picture import Dino, MobileNet
from tests.support import cli, concepts_in, ffmpeg, of_type, parse_log, photo, real_data, require_networks, spans_in
from tools.general.cameras import frames_of


@pytest.fixture(autouse=True)
def networks():
    require_networks(MobileNet(), Dino(), Detected(crop_views=()))


def annotate(source, **settings):
    return list(streamer.annotate(source, pad=0, gap=0, **settings))


def test_the_demo_finds_its_two_photos_in_order():
    result = cli("demo", "--pad", "0")
    spans = spans_in(parse_log(result.stdout))
    assert result.returncode == 0
    assert spans.keys() == {"chinese_building", "flower", "motion"}
    np.testing.assert_allclose(spans["chinese_building"] + spans["flower"], [(0, 8), (8, 16)], atol=1)


def test_the_demo_follows_its_boat_across_a_line():
    (crossing,) = of_type(parse_log(cli("demo").stdout), "cross")
    assert (crossing["concept"], crossing["direction"]) == ("boat", "in")
    assert crossing["time"] == pytest.approx(4.1, abs=0.5)


def test_models_lists_every_concept_and_fetches():
    lines = cli("models", "general", "--fetch").stdout.splitlines()
    assert load_model("general").concepts.keys() <= {line.split()[0] for line in lines if line}
    assert lines[-4:-1] == ["network mobilenet: ready", "network dino: ready", "network detr: ready"]
    assert lines[-1].startswith("image-text network")
    assert "did you mean 'general'" in cli("models", "genral").stderr


@pytest.mark.parametrize(
    "picture",
    ["color=black", "color=gray,noise=alls=100:allf=t", "smptebars", "smptehdbars", "pal75bars", "rgbtestsrc"],
)
def test_test_signals_give_no_concept(tmp_path, picture):
    assert not concepts_in(annotate(ffmpeg(f"-f lavfi -i {picture} -t 4 -r 10 -pix_fmt yuv420p", tmp_path / "a.mp4")))


@pytest.mark.parametrize(
    "wear", ["hue=s=0", "lutyuv=y=16+(val-16)/5", "scale=128:86", "pad=iw:3*ih:0:ih", "crop=ih*9/16:ih:iw/8:0"]
)
def test_a_poor_camera_gives_the_same_concept(tmp_path, wear):
    options = ["-i", photo("china"), "-vf", f"scale=640:426,format=yuv420p,{wear}", "-q:v", 15]
    assert concepts_in(annotate(ffmpeg(options, tmp_path / "a.jpg"))) == {"chinese_building"}


def test_clips_show_what_they_are_known_for():
    clips = real_data("clips")
    assert "flower" in concepts_in(annotate(clips / "flower.mp4"))
    assert "car" in concepts_in(annotate(clips / "traffic-720p.mp4", duration=5))
    spans = spans_in(annotate(clips / "people-one-by-one.mp4", duration=22))
    assert spans.keys() == {"person", "motion"}
    np.testing.assert_allclose(spans["person"], [(6, 20)], atol=1.5)


def test_cars_from_above_are_found_only_while_they_pass():
    spans = spans_in(annotate(real_data("clips/cars-from-above.mp4")))
    assert spans.keys() == {"car", "motion"}
    np.testing.assert_allclose(spans["car"], [(4.5, 8.5), (14.5, 19), (25, 28)], atol=1.5)


def test_a_small_car_is_placed_and_counts_as_moving_only_until_it_parks():
    video = cv2.VideoCapture(str(real_data("clips/cars-from-above.mp4")))
    video.set(cv2.CAP_PROP_POS_MSEC, 26_500)
    car = cv2.resize(video.read()[1][10:390, 110:350], (72, 114), interpolation=cv2.INTER_AREA)
    yard = cv2.resize(cv2.imread(str(photo("china")))[180:, 330:], (640, 360))
    annotator, records = streamer.Annotator(moving="car", pad=0), []
    for tick in range(130):
        frame, top = yard.copy(), 10 + 4 * min(tick, 55)
        frame[top : top + 114, 400:472] = car
        records += annotator.push_frame(frame, tick / 10, order="bgr").records
    (event,) = [one for one in of_type(records + annotator.close().records, "end") if one["concept"] == "car"]
    left, _, right, _ = event["region"]
    assert event["detected"][1] == pytest.approx(5.5, abs=2)
    assert 0.5 < left < 436 / 640 < right < 0.85


def test_a_far_walker_is_found_whatever_else_is_asked_and_can_be_corrected_away(tmp_path):
    def scores(**settings):
        return [record["scores"]["person"] for record in of_type(annotate(clip, scores=True, **settings), "scores")]

    clip = real_data("cameras/big_tree_small_person.mp4")
    assert max(scores(fast=True)) < 0.5 < 0.9 < max(found := scores())
    assert scores(concepts="person") == found
    (tmp_path / "l.csv").write_text(f"path,labels,unsure,absent\n{clip},,*,person\n")
    assert "person" not in concepts_in(annotate(clip, model=streamer.train(tmp_path / "l.csv", base="general")))


@pytest.mark.parametrize("name", ["daria", "ira", "lyova"])
def test_a_small_figure_that_crosses_in_three_seconds_is_found_only_then(name):
    walk = np.array([frame for _, frame in frames_of(real_data(f"weizmann/walk/{name}_walk.mp4"))])
    room = cv2.resize(next(frames_of(real_data("clips/people-one-by-one.mp4")))[1], (640, 360))
    scenery, annotator, records = np.median(walk, axis=0), streamer.Annotator(pad=0, gap=0), []
    for tick in range(120):
        frame = room.copy()
        if 0 <= (step := tick - 40) < 30:
            source = walk[len(walk) // 4 + step * len(walk) // 60]
            figure = cv2.medianBlur((np.abs(source - scenery).max(axis=2) > 25).astype(np.uint8), 3)
            layers = cv2.resize(np.dstack([source, 255 * figure]), (120, 96), interpolation=cv2.INTER_AREA)
            place = frame[215:311, 60 + 12 * step : 180 + 12 * step]
            place[:] = place + (layers[..., :3].astype(float) - place) * layers[..., 3:] / 255
        records += annotator.push_frame(frame, tick / 10, order="bgr").records
    spans = spans_in(records + annotator.close().records)
    assert spans.keys() <= {"person", "motion"}
    assert all(3 <= start < end <= 9 for start, end in spans["person"])


def test_deer_are_neither_people_nor_pets():
    assert concepts_in(annotate(real_data("cameras/ir_yard_deer.mp4"))) == {"motion"}
