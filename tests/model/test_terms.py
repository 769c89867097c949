import json
import zipfile
from dataclasses import replace

import pytest

import streamer
from streamer.model.file import save_model
from streamer.model.motion import motion_model
from streamer.model.selection import select
from streamer.views.catalog import VIEWS
from tests.model.test_saved import SAVED
from tests.support import cli, ffmpeg, photo, require_networks
from tests.training.conftest import feature_cache as feature_cache
from tests.training.made import BANDS, folders, sound


def saved_without_terms(model, path):
    save_model(model, path.with_suffix(".new"))
    with zipfile.ZipFile(path.with_suffix(".new")) as new, zipfile.ZipFile(path, "w") as old:
        for name in new.namelist():
            content = new.read(name)
            if name == "model.json":
                description = json.loads(content)
                del description["model"]["terms"]
                content = json.dumps(description)
            old.writestr(name, content)
    return streamer.load_model(path)


@pytest.mark.parametrize("name", ["general", "actions", SAVED / "format-1.model", SAVED / "format-1-listening.model"])
def test_what_learnt_from_research_data_says_so(name):
    assert streamer.load_model(name).terms == "research"


def test_a_model_from_before_terms_were_recorded_gets_those_of_its_parts(tmp_path):
    assert saved_without_terms(motion_model(), tmp_path / "a.model").terms == "permissive"
    based = replace(motion_model(), about={"base": "general"})
    assert saved_without_terms(based, tmp_path / "b.model").terms == "research"
    [pictures] = select([streamer.load_model("general")], concepts=["food"])
    assert saved_without_terms(pictures, tmp_path / "c.model").terms == "research"


@pytest.mark.parametrize("terms", ["permissive", "research"])
def test_a_base_passes_its_terms_on(terms, tmp_path):
    clips = folders(tmp_path / "in", hum="low", none="")
    streamer.train(clips, tmp_path / "m.model", base=replace(motion_model(), terms=terms), views=BANDS)
    assert streamer.load_model(tmp_path / "m.model").terms == terms
    assert streamer.train(clips, base=tmp_path / "m.model").terms == terms  # a correction alone


def test_default_training_gives_a_permissive_model_even_with_a_music_detector(tmp_path, monkeypatch):
    require_networks(VIEWS["picture_strong"], VIEWS["spectrogram"])
    monkeypatch.setattr("streamer.training.music.MIN_AP_GAIN", -1)
    for concept, name, tone in (("bloom", "flower", "low"), ("none", "china", "")):
        for number in range(3):
            track = sound(tmp_path / concept / f".{number}.wav", [tone] * 2, number)
            options = f"-loop 1 -r 1 -i {photo(name)} -i {track} -t 2 -vf scale=160:120,hue={10 * number} -c:v ffv1"
            ffmpeg(options, tmp_path / concept / f"{number}.mkv")
    model = streamer.train(tmp_path)
    assert model.music is not None
    assert (model.terms, set(model.views)) == ("permissive", {"picture_strong", "spectrogram"})


def test_a_borrowed_research_network_brings_its_terms(tmp_path):
    ear = streamer.load_model("general").views["convolution"]
    assert streamer.train(folders(tmp_path / "in", hum="low", none=""), views={"ear": ear}).terms == "research"


def test_train_and_models_print_the_terms(tmp_path):
    clips, output = folders(tmp_path / "in", hum="low", none=""), tmp_path / "m.model"
    assert "terms: any use, commercial too" in cli("train", clips, "-o", output, "--views", "audio_words").stderr
    assert "terms: any use, commercial too" in cli("models", output).stdout
    assert "terms: non-commercial research only" in cli("models", "general").stdout
