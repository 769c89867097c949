"""The detector's part in scoring, with a made detector that takes whatever is bright for a dog."""

import json
import zipfile
from dataclasses import dataclass, replace

import cv2
import numpy as np
import pytest

import streamer
from streamer.config.cameras import read_cameras
from streamer.config.settings import Settings
from streamer.errors import UsageError
from streamer.media.picture import WHOLE
from streamer.media.second import Region
from streamer.model import subjects
from streamer.model.concept import CalibratedClassifier, Concept
from streamer.model.evidence import SubjectScorer
from streamer.model.file import load_model, save_model
from streamer.model.model import Model
from streamer.model.motion import motion_model
from streamer.model.scorers import Linear
from streamer.views.base import View
from tests.networks.test_exported import export
from tests.support import of_type, spans_in

RED, BLUE = (255, 40, 40), (40, 40, 255)
SCENERY = cv2.resize(np.random.default_rng(0).integers(70, 130, (18, 32), np.uint8), (320, 180))[..., None].repeat(3, 2)


@dataclass(frozen=True, kw_only=True)
class Redness(View, kind="test-redness"):
    medium = "picture"

    def describe(self, second):
        red, _, blue = second.picture.rgb(16, 16).mean(axis=(0, 1))
        return np.array([[(red - blue) / 255]], np.float32)


# A crop of something red is a dog, more or less. The whole picture never has enough red.
DOG = Concept({"red": CalibratedClassifier(("red",), "picture", Linear(np.array([20.0]), -5.0))}, detected=True)
MODEL = Model("made", {"red": Redness()}, {"dog": DOG})


@pytest.fixture
def detector(tmp_path):
    return export(tmp_path / "own.onnx", "v8", side=None)


@pytest.fixture
def looks(monkeypatch):
    places, detect = [], subjects.detect
    monkeypatch.setattr(subjects, "detect", lambda *given: places.append(given[1].region) or detect(*given))
    return places


def visit(colour=RED, stay=20, model=MODEL, **settings):
    """Something comes in from the left at 3 s, stands from 7 s, and then leaves to the right within 4 s."""
    annotator, records = streamer.Annotator(model=model, pad=0, gap=0, **settings), []
    for tick in range(10 * (stay + 18)):
        frame, left = SCENERY.copy(), int(np.interp(tick / 10, [3, 7, 7 + stay, 11 + stay], [-40, 140, 140, 320]))
        frame[80:124, max(left, 0) : max(left + 40, 0)] = colour
        frame[90:114, max(left + 10, 0) : max(left + 18, 0)] = 0
        records += annotator.push_frame(frame, tick / 10).records
    return records + annotator.close().records


def test_a_subject_that_stops_is_believed_until_it_leaves_at_no_cost(detector, looks):
    records = visit(detector=detector, scores=True)
    np.testing.assert_allclose(spans_in(records)["dog"], [(3.5, 31.5)], atol=1.5)
    np.testing.assert_allclose(
        of_type(records, "scores")[15]["regions"]["dog"], [140 / 320, 80 / 180, 180 / 320, 124 / 180], atol=0.02
    )
    short = len(looks)
    visit(detector=detector, stay=40)
    assert len(looks) - short <= short + 1 < 15


def test_a_box_that_is_only_carried_along_counts_on_a_fixed_camera_alone():
    def evidence(**state):
        scores = dict.fromkeys(subjects.CLASSES, 0.0) | {"dog": 0.99}
        subject = subjects.Subject(WHOLE, True, True, hits=3, scores=scores, crop=[np.ones(1)], **state)
        return SubjectScorer(MODEL, "dog", moving=False).best([subject])

    assert evidence(steady=True, carried=True).probability > 0.9
    assert evidence(steady=False, carried=False).probability > 0.9
    assert evidence(steady=False, carried=True) is None


@pytest.mark.parametrize(("redness", "is_dog"), [(0.4, True), (0.0, False)])
def test_the_crop_decides_whether_what_the_detector_calls_a_cat_is_a_dog(redness, is_dog):
    scores = dict.fromkeys(subjects.CLASSES, 0.0) | {"cat": 0.99}
    subject = subjects.Subject(Region(0, 0, 0.2, 0.2), False, False, False, False, 1, scores, [np.array([redness])])
    assert (SubjectScorer(MODEL, "dog", moving=False).best([subject]).probability > 0.5) == is_dog


def test_the_detector_alone_raises_no_event(detector, looks):
    assert not spans_in(visit(BLUE, stay=5, detector=detector))
    assert len(looks) > 2


def test_moving_counts_only_while_the_object_itself_moves(detector):
    spans = spans_in(visit(stay=12, detector=detector, moving="dog"))
    np.testing.assert_allclose(spans["dog"], [(3.5, 7), (18.5, 23)], atol=1.5)


def test_moving_needs_no_detector_for_a_concept_that_it_does_not_know(looks):
    model = replace(MODEL, concepts={"fox": replace(DOG, detected=False)})
    spans = spans_in(visit(stay=12, model=model, moving="fox"))
    np.testing.assert_allclose(spans["fox"], [(3.5, 7), (18.5, 23)], atol=1.5)
    assert not looks


def test_sight_alone_has_the_detector_too(detector):
    spans = spans_in(visit(stay=2, detector=detector, concepts="dog,dog:seen"))
    assert spans["dog:seen"] == spans["dog"]


def test_fast_runs_no_detector(detector, looks):
    assert not spans_in(visit(stay=1, fast=True)) and not looks
    with pytest.raises(UsageError, match="--fast runs no detector"):
        streamer.Annotator(model=MODEL, fast=True, detector=detector)


def test_a_cameras_detector_counts_from_the_files_folder(tmp_path, detector):
    (tmp_path / "c.toml").write_text('[[camera]]\nname = "a"\nurl = "rtsp://127.0.0.1/a"\ndetector = "own.onnx"\n')
    [camera] = read_cameras(tmp_path / "c.toml", Settings())
    assert camera.settings.detector == str(detector)


def test_a_concept_that_was_saved_with_closeups_is_detected(tmp_path):
    save_model(motion_model(), tmp_path / "new.model")
    with zipfile.ZipFile(tmp_path / "new.model") as new, zipfile.ZipFile(tmp_path / "old.model", "w") as old:
        for name in set(new.namelist()) - {"model.json"}:
            old.writestr(name, new.read(name))
        description = json.loads(new.read("model.json"))
        concept = description["model"]["concepts"]["motion"]
        concept["small"] = not concept.pop("detected")
        old.writestr("model.json", json.dumps(description))
    assert load_model(tmp_path / "old.model").concepts["motion"].detected
