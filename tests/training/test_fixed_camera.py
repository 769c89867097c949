import csv

import cv2
import numpy as np
import pytest

import streamer
from streamer.model.concept import Concept
from streamer.model.file import load_model, save_model
from streamer.model.memory import Span, Summary
from streamer.model.model import Model
from streamer.training.patch_fitting import fit_matcher
from streamer.views.catalog import VIEWS
from streamer.views.patches import CELLS, PATCHES, packed, unit
from tests.support import cli, of_type, photo, real_data, require_networks
from tests.training.made import table
from tools.fixed_scenes import CHANGES, make_scene


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("features")


@pytest.fixture(autouse=True)
def feature_cache(cache, monkeypatch):
    """The tests share their scenes, and so their features."""
    require_networks(VIEWS["picture_strong"])
    monkeypatch.setattr("streamer.storage.feature_cache.cache_folder", lambda name: cache / name)


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    folder, backdrop = tmp_path_factory.mktemp("scenes"), cv2.imread(str(photo("china")))[..., ::-1]
    return {change: make_scene(folder / f"{change}.mp4", [backdrop], change, seed=500) for change in CHANGES}


def events(video, model):
    return of_type(streamer.annotate(video, model=model, pad=0, gap=0), "end")


def mistakes(labels, model):
    """The test rows whose concepts are not all found, and the `none` ones with an event."""
    rows = [row for row in csv.DictReader(labels.open()) if row["split"] == "test"]
    found, wrong = events(labels.parent / rows[0]["path"], model), []
    for row in rows:
        start, end = round(float(row["start"])), round(float(row["end"]) - 0.01)
        names = {event["concept"] for event in found if event["start"] < end and event["end"] > start}
        if not names >= set(row["labels"].split(";")) if row["labels"] != "none" else names:
            wrong.append(row)
    return wrong


@pytest.mark.parametrize("change", CHANGES)
def test_two_spans_teach_a_change_in_a_fiftieth_of_the_picture(tmp_path, scenes, change):
    streamer.train(scenes[change], tmp_path / "m.model")
    assert not mistakes(scenes[change], tmp_path / "m.model")
    assert (tmp_path / "m.model").stat().st_size < 2e6


def test_marks_alone_are_enough_though_one_occurrence_is_left_unmarked(tmp_path, scenes):
    video = scenes["gate"].with_suffix(".mp4")
    labels = table(tmp_path / "l.csv", "path,labels,unsure,start,end", f"{video},gate,*,8,12", f"{video},gate,*,19,21")
    assert not mistakes(scenes["gate"], streamer.train(labels))


def test_an_event_says_where_and_another_camera_gives_none(scenes, base_clip):
    model = streamer.train(scenes["parcel"])
    assert "this camera only" in model.about["concepts"]["parcel"]["advice"]
    boxes = np.array([event["region"] for event in events(scenes["parcel"].with_suffix(".mp4"), model)])
    assert np.median(np.prod(boxes[:, 2:] - boxes[:, :2], axis=1)) < 0.1
    flower = [event for event in events(base_clip, model) if event["end"] > 6]
    assert not flower


def test_named_views_are_kept(scenes):
    model = streamer.train(scenes["parcel"], views="picture_strong")
    assert model.concepts["parcel"].voters.keys() == {"picture_strong"}


def test_a_correction_teaches_another_camera_and_the_earlier_labels_hold(tmp_path, scenes):
    other = make_scene(tmp_path / "b.mp4", [cv2.imread(str(photo("flower")))[..., ::-1]], "parcel", seed=501)
    model = streamer.train(other, base=streamer.train(scenes["parcel"]))
    assert model.about["concepts"]["parcel"]["advice"] == "corrected 2 of 2 mistakes"
    assert not mistakes(other, model)
    assert not mistakes(scenes["parcel"], model)


@pytest.mark.parametrize(("noise", "fixed"), [(0.2, True), (0.7, False)])
def test_pictures_that_only_share_a_layout_are_not_taken_for_one_cameras(noise, fixed):
    random = np.random.default_rng(0)
    layout, thing, pictures = random.normal(size=(CELLS, 128)), random.normal(size=128), []
    for number in range(12):
        picture = layout + noise * random.normal(size=layout.shape)
        picture[: 6 * (number % 2)] = thing
        pictures.append((Span("a.mp4", number, number + 1, bool(number % 2)), packed(picture)))
    assert bool(fit_matcher(Summary.of(pictures))) == fixed


def test_a_change_that_has_a_look_alike_elsewhere_counts_only_near_its_place(tmp_path):
    random = np.random.default_rng(0)
    layout, wall, gate, far = random.normal(size=(CELLS, 128)), random.normal(size=128), [20, 21], [200, 201]

    def picture(uncovered):
        one = layout.copy()
        one[uncovered] = wall
        return packed(one + 0.2 * random.normal(size=layout.shape))

    spans = [(False, far), (True, gate), (False, []), (True, gate), (False, [])]
    taught = [(Span("a.mp4", n, n + 1, present), cells) for n, (present, cells) in enumerate(spans)]
    voter = fit_matcher(Summary.of([(span, picture(cells)) for span, cells in taught * 4])).voter
    save_model(Model("", {"patches": PATCHES}, {"open": Concept({"patches": voter})}), tmp_path / "a.model")
    voter = load_model(tmp_path / "a.model").concepts["open"].voters["patches"]
    shown = unit(np.array([picture(cells) for cells in (gate, [22, 23], [], [150, 151])]))
    assert list(voter.logits(shown.reshape(4, -1)) > 0) == [True, True, False, False]


def test_a_label_that_is_taken_back_is_reported(tmp_path, scenes):
    video = scenes["parcel"].with_suffix(".mp4")
    streamer.train(scenes["parcel"], tmp_path / "a.model")
    labels = table(tmp_path / "l.csv", "path,labels,absent,start,end", f"{video},,parcel,8,12")
    result = cli("train", labels, "--base", tmp_path / "a.model", "-o", tmp_path / "b.model")
    assert "parcel: cannot keep the earlier label: parcel.mp4 from 8 s to 12 s" in result.stdout
    assert [event["start"] for event in events(video, load_model(tmp_path / "b.model"))][:2] == [19, 30]


def test_the_real_shelf_before_and_after_its_corrections():
    labels = real_data("../faults/shelf.csv")
    model = streamer.train(labels)
    assert all(span["right"] for note in model.about["concepts"].values() for span in note["spans"])
    assert not mistakes(labels, model)
    assert not mistakes(labels, streamer.train(labels.with_name("shelf-corrections.csv"), base=model))
