import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from streamer.training.labels import read_labels
from streamer.training.spans import segments
from streamer.training.table import LabelsError
from tests.outputs.made import BOX, exported, leave, log_of, summary, tracking

EVENTS = [("dog", 1.5, 6.5), ("car", 3.5, 9.5), ("cat", 0.5, 2.5)]


def reviewed(source, **more):
    """The tasks after someone has accepted the predictions but for the cat."""
    (task,) = json.loads(exported("label-studio", log_of(source, EVENTS, **more)))
    kept = [region for region in task["predictions"][0]["result"] if "cat" not in json.dumps(region["value"])]
    return [task | {"id": 1, "predictions": [7], "annotations": [{"result": kept, "was_cancelled": False}]}]


def read(tasks, folder):
    (folder / "export.json").write_text(json.dumps(tasks, indent=1), encoding="utf-8-sig", newline="\r\n")
    return read_labels(folder / "export.json")


def seconds_with(rows, concept, truth):
    return sorted(second for row, found in segments(rows, 12) for second in found if row.truth(concept) is truth)


@pytest.fixture
def source(tmp_path):
    (tmp_path / "a b&c #1.mp4").touch()
    return tmp_path / "a b&c #1.mp4"


@pytest.mark.parametrize("sound", [True, False])
def test_corrections_come_back_as_labels(source, sound, tmp_path):
    rows = read(reviewed(source, sound=sound), tmp_path)
    assert {row.path for row in rows} == {source}
    assert [(row.start, row.end) for row in rows[1:]] == [(2, 6), (4, 9)]
    assert seconds_with(rows, "dog", True) == [2, 3, 4, 5]
    assert seconds_with(rows, "dog", False) == [0, 1, 6, 7, 8, 9, 10, 11]
    assert seconds_with(rows, "cat", False) == list(range(12))
    assert "cat" in rows[0].absent


def test_what_label_studio_itself_exported(tmp_path):
    """Label Studio 1.23 wrote this after importing a video with sound and a silent one, and submitting both."""
    export = shutil.copy(Path(__file__).with_name("label-studio-1.23.json"), tmp_path)
    (tmp_path / "v").mkdir()
    for name in ("a b.mp4", "silent.mp4"):
        (tmp_path / "v" / name).touch()
    spans = [(row.path.name, *row.present, row.start, row.end) for row in read_labels(export) if row.present]
    assert spans == [(name, *span) for name in ("a b.mp4", "silent.mp4") for span in [("dog", 2, 6), ("car", 4, 9)]]


@pytest.mark.parametrize("sound", [True, False])
def test_tasks_fit_the_interface_in_the_manual(source, sound):
    manual = (Path(__file__).parents[2] / "docs/exports.md").read_text(encoding="utf-8")
    interface = re.search("<View>.*</View>", manual, re.DOTALL)[0]
    controls = {(tag.tag.lower(), tag.get("name"), tag.get("toName")) for tag in ElementTree.fromstring(interface)}
    (task,) = reviewed(source, sound=sound)
    assert {(one["type"], one["from_name"], one["to_name"]) for one in task["annotations"][0]["result"]} < controls
    assert set(re.findall(r"\$(\w+)", interface)) <= task["data"].keys()


def test_files_may_move_with_the_export(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tasks = reviewed(source.name)
    assert tasks[0]["data"]["video"] == "/data/local-files/?d=a%20b%26c%20%231.mp4"
    (tmp_path / "moved").mkdir()
    moved = source.rename(tmp_path / "moved" / source.name)
    assert read(tasks, moved.parent)[0].path == moved


@pytest.mark.parametrize("address", ["/data/upload/3/0a1b2c3d-x%20y.wav", "s3://bucket/sounds/x%20y.wav", "x y.wav"])
def test_projects_that_streamer_did_not_begin(address, tmp_path):
    (tmp_path / "x y.wav").touch()
    annotations = [
        {"updated_at": f"2027-01-0{day}", "result": [{"type": "choices", "value": {"choices": [name]}}]} | more
        for day, name, more in [(2, "Smoke alarm", {}), (1, "older", {}), (3, "skipped", {"was_cancelled": True})]
    ]
    (row,) = read([{"data": {"audio": address}, "annotations": annotations}, {"data": {"audio": "z.wav"}}], tmp_path)
    assert (row.path.name, list(row.present), row.whole) == ("x y.wav", ["smoke_alarm"], True)


def test_what_cannot_be_learnt_from_is_explained(source, tmp_path):
    unknown_rate, boxes = reviewed(source, sound=False), reviewed(source)
    del unknown_rate[0]["data"]["frame_rate"]
    boxes[0]["annotations"][0]["result"] = [{"type": "videorectangle", "value": {"sequence": [], "labels": ["a"]}}]
    for tasks, message in [
        (json.loads(exported("label-studio", log_of(source, EVENTS))), "no task has an annotation"),
        ([{"video": "a.mp4", "label": []}], "task 1: .* not JSON-MIN"),
        (unknown_rate, "add 'frame_rate'"),
        (boxes, "only 'videorectangle' regions"),
    ]:
        with pytest.raises(LabelsError, match=message):
            read(tasks, tmp_path)


def places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list):
            yield from places(inner)


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.booleans(), st.integers(0), st.none() | st.floats() | st.text(max_size=4) | st.sampled_from([[], {}, [[]], 0])
)
def test_a_damaged_export_is_read_or_clearly_refused(source, tmp_path, sound, place, value):
    tasks = reviewed(source, sound=sound)
    found = list(places(tasks))
    holder, key = found[place % len(found)]
    holder[key] = value
    try:
        assert all(row.path == source for row in read(tasks, tmp_path))
    except LabelsError as error:
        assert "export.json" in str(error)


def test_tracks_fit_the_interface_and_teach_nothing(source, tmp_path):
    records = [tracking(source), leave(source, 1, 1.0, 2.0, path=[[1.0, *BOX], [2.0, *BOX]]), summary(source, 12)]
    (task,) = json.loads(exported("label-studio", records))
    (track,) = task["predictions"][0]["result"]
    manual = (Path(__file__).parents[2] / "docs/exports.md").read_text(encoding="utf-8")
    assert f'<VideoRectangle name="{track["from_name"]}" toName="{track["to_name"]}"/>' in manual
    (row,) = read([task | {"annotations": [{"result": [track]}]}], tmp_path)
    assert not row.present
