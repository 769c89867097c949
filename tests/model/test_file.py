import dataclasses
import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import streamer
from streamer.errors import ModelError
from streamer.model import file
from streamer.model.concept import CalibratedClassifier, Concept
from streamer.model.file import load_model, save_model, shipped_models
from streamer.model.model import Model
from streamer.model.scorers import Linear
from streamer.serialization import class_of
from streamer.views.movement import Movement
from streamer.views.sound import Mfcc
from streamer.views.words import Words


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    rng = np.random.default_rng(0)
    views = {"moves": Movement(), "words": Mfcc(encoder=Words(size=8, codebook=rng.random((8, 39), np.float32)))}
    voters = {
        "moves": CalibratedClassifier(("moves",), "motion", Linear(rng.random(5, np.float32), 0.1)),
        "words": CalibratedClassifier(("words",), "sound", Linear(rng.random(8, np.float32), 0.1), weight=0.5),
    }
    model = Model("small", views, {"thing": Concept(voters, calibration={"words": (2.0, 0.5)})})
    save_model(model, path := tmp_path_factory.mktemp("model") / "small.model")
    return path


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["model.json"] = json.loads(members["model.json"])
    change(members)
    members["model.json"] = json.dumps(members["model.json"])
    with zipfile.ZipFile(copy := path.with_name("changed.model"), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return copy


def use(path):
    annotator, rng = streamer.Annotator(model=path, sample_rate=16000), np.random.default_rng(0)
    annotator.push_sound(rng.normal(0, 0.1, 16000))
    for tenth in range(10):
        annotator.push_frame(rng.integers(0, 255, (12, 16), np.uint8), tenth / 10)
    assert all(0 <= score <= 1 for score in annotator.close().scores.values())


def as_of_today(description):
    def current(fields):
        if "$kind" not in fields:
            return fields
        part = class_of(fields["$kind"])
        defaults = {
            field.name: field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
            for field in dataclasses.fields(part)
        }
        kept = {name: value for name, value in fields.items() if name not in part.retired}
        return defaults | {dict(part.renamed).get(name, name): value for name, value in kept.items()}

    return json.loads(description, object_hook=current)


@pytest.mark.parametrize("name", shipped_models())
def test_a_shipped_model_is_small_and_survives_saving(name, tmp_path):
    save_model(load_model(name), tmp_path / "copy.model")
    with zipfile.ZipFile(shipped_models()[name]) as shipped, zipfile.ZipFile(tmp_path / "copy.model") as copy:
        assert all(member == "model.json" or member.endswith(".npy") for member in shipped.namelist())
        assert shipped.namelist() == copy.namelist()  # arrays are named by their content
        assert as_of_today(shipped.read("model.json")) == json.loads(copy.read("model.json"))
    assert shipped_models()[name].stat().st_size < 15e6 and shipped_models()[name].with_suffix(".md").is_file()


@settings(max_examples=150)
@given(st.data())
def test_damaged_bytes_give_a_clear_error(saved, data):
    content = bytearray(saved.read_bytes())
    at = data.draw(st.integers(0, len(content) - 1))
    content[at : at + data.draw(st.sampled_from([1, 9, 10**6]))] = data.draw(st.binary(max_size=9))
    (path := saved.with_name("damaged.model")).write_bytes(content)
    try:
        use(path)
    except ModelError as error:
        assert "damaged.model" in str(error) and "\n" not in str(error)


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


@settings(max_examples=500)
@given(st.integers(0, 10**6), st.sampled_from([None, True, -1, 0, 3, 1e9, 10**12, "x", "words", [], [[]], {}, "swap"]))
def test_any_wrong_value_gives_a_clear_error_or_a_model_that_works(saved, place, value):
    def change(members):
        spots = list(places(members["model.json"]))
        node, key = spots[place % len(spots)]
        arrays = [name for name in members if name.endswith(".npy")]
        node[key] = {"$array": arrays[place % len(arrays)]} if value == "swap" else value

    try:
        use(rewritten(saved, change))
    except ModelError as error:
        assert "model" in str(error) or "codebook" in str(error)


def test_a_model_from_a_newer_release_says_so(saved):
    with pytest.raises(ModelError, match="newer release"):
        load_model(rewritten(saved, lambda members: members["model.json"].update(format=file.FORMAT + 1)))


def test_a_pickled_array_is_never_unpickled(saved, tmp_path):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    np.save(buffer := io.BytesIO(), np.array([Touch()]), allow_pickle=True)
    with pytest.raises(ModelError):
        load_model(rewritten(saved, lambda members: members.update({"extra.npy": buffer.getvalue()})))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_UNPACKED_BYTES", "MAX_JSON_BYTES"])
def test_a_model_past_a_limit_is_refused(limit, saved, monkeypatch):
    monkeypatch.setattr(file, limit, 100)
    with pytest.raises(ModelError, match="limit"):
        load_model(saved)


def test_a_mistyped_name_suggests_the_nearest():
    with pytest.raises(ModelError, match="did you mean 'general'"):
        load_model("genral")
