"""A concept by one sense, as in `dog:heard`, from the option to the outputs and back through labels."""

import csv
import json
import re

import numpy as np
import pytest

import streamer
from streamer.errors import UsageError
from streamer.model.concept import CalibratedClassifier, Concept
from streamer.model.file import load_model
from streamer.model.keywords import keywords_model
from streamer.model.scorers import Linear
from streamer.model.selection import select
from streamer.outputs.home_assistant import Device
from streamer.training.labels import read_labels
from streamer.web.live.labels_file import Label, LabelsFile, SavedLabel
from streamer.web.recording import Recording
from streamer.web.report.logs import add_scores
from tests.support import cli, of_type


def chosen(*concepts, **settings):
    models = select([load_model("general")], concepts=concepts, **settings)
    return {name: concept for model in models for name, concept in model.concepts.items()}


def test_a_sense_keeps_its_own_voters_and_views():
    media = {name: {v.medium for v in c.voters.values()} for name, c in chosen("Dog: Heard", "dog:seen", "dog").items()}
    assert media == {"dog:heard": {"sound"}, "dog:seen": {"picture"}, "dog": {"sound", "picture"}}
    for name, medium in ("dog:heard", "sound"), ("dog:seen", "picture"):
        (model,) = select([load_model("general")], concepts=[name])
        assert {view.medium for view in model.views.values()} == {medium}
        assert select([model])[0].concepts.keys() == {name}


def test_a_sense_takes_its_own_threshold_or_else_its_concepts():
    found = chosen("dog:heard", "dog:seen", "cat:seen", thresholds={"dog:heard": 0.7, "dog": 0.8, "": 0.9})
    assert {name: one.threshold for name, one in found.items()} == {"dog:heard": 0.7, "dog:seen": 0.8, "cat:seen": 0.9}


def test_a_keyword_is_the_said_sense_of_its_concept():
    assert chosen("dog:said", "dog:seen", besides=keywords_model(["dog"])).keys() == {"dog", "dog:said", "dog:seen"}


@pytest.mark.parametrize(
    ("concept", "thresholds", "message"),
    [
        ("person:heard", {}, "no 'person:heard' here; choose from person, person:seen$"),
        ("dog:smelt", {}, "choose from dog, dog:heard, dog:seen$"),
        ("dgo:heard", {}, "'dgo'"),
        ("dog", {"dog:heard": 0.7}, "add it to --concepts"),
    ],
)
def test_mistakes_are_named(concept, thresholds, message):
    with pytest.raises(UsageError, match=message):
        chosen(concept, thresholds=thresholds)


def test_the_senses_score_alone_as_together_and_add_up_to_the_concept(base_clip, general):
    def scores(concepts):
        records = streamer.annotate(base_clip, concepts=concepts, scores=True)
        return [record["scores"] for record in of_type(records, "scores")]

    together = scores("kids,kids:seen,kids:heard")
    for name in "kids:seen", "kids:heard":
        assert [row[name] for row in scores(name)] == [row[name] for row in together]
    for row in together:
        assert row["kids"] == pytest.approx(1 - (1 - row["kids:seen"]) * (1 - row["kids:heard"]), abs=2e-3)


def test_clips_and_columns_carry_the_sense(base_clip, general, tmp_path):
    table, clips = tmp_path / "scores.csv", tmp_path / "clips"
    result = cli("annotate", base_clip, "--concepts", "flower:seen,dog:heard", "--scores", table, "--clips", clips)
    assert result.returncode == 0, result.stderr
    assert [clip.name.rpartition("_")[2] for clip in clips.glob("*.mp4")] == ["flower-seen.mp4"]
    assert next(csv.reader(table.read_text("utf-8-sig").splitlines()))[3:] == ["dog:heard", "flower:seen"]
    add_scores([recording := Recording(str(base_clip))], table)
    assert recording.for_page()["curves"].keys() == {"dog:heard", "flower:seen"}


def test_each_sense_is_a_sensor_of_its_own():
    messages = Device("streamer", "yard").discovery(["dog", "dog:heard", "dog:seen", "dog_heard"], [])
    assert all(re.fullmatch(r"homeassistant/binary_sensor/[\w-]+/[\w-]+/config", topic) for topic in messages)
    sensors = [json.loads(message) for message in messages.values()]
    assert len({one["unique_id"] for one in sensors}) == len({one["state_topic"] for one in sensors}) == 4
    assert (sensors[1]["state_topic"], sensors[1]["device_class"]) == ("streamer/yard/dog-heard/state", "sound")


def test_a_label_on_one_sense_says_nothing_of_the_other(base_clip, tmp_path):
    file, labels = LabelsFile(tmp_path / "a.csv"), [Label("dog:heard", 0, 2, True), Label("dog:heard", 3, 5, False)]
    with file.editing() as sheet:
        for label in labels:
            sheet.add(SavedLabel(base_clip, label))
        sheet.save()
    assert [saved.label for saved in file.read()] == labels
    truths = [[row.truth(name) for name in ("dog:heard", "dog:seen", "dog")] for row in read_labels(file.path)]
    assert truths == [[True, None, True], [False, None, None]]


@pytest.mark.parametrize(("seen", "present"), [(None, True), (-1.0, True), (-8.0, False)])
def test_sound_can_be_made_to_need_the_pictures_agreement(seen, present):
    voters = {
        medium: CalibratedClassifier((medium,), medium, Linear(np.ones(1), 0.0)) for medium in ("picture", "sound")
    }
    votes = {"sound": np.array([4.0])} | ({} if seen is None else {"picture": np.array([seen])})
    assert (Concept(voters, heard_if_seen=0.05).fuse(votes)[0] > 0.5) == present
