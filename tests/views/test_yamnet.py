import csv
import re
import shutil
import zipfile

import numpy as np
import pytest

import streamer
from streamer.errors import ModelError, UsageError
from streamer.model.sounds import sound_names, sounds_model
from streamer.networks.yamnet import PATCH, YamnetFile
from streamer.training.labels import read_labels
from streamer.views.sound import Spectrogram
from streamer.views.yamnet import Yamnet
from tests.support import cli, concepts_in, ffmpeg, parse_log, real_data, require_networks, spans_in
from tests.views.signals import described, laid_out, noise, read, spoken, write
from tools.data import ROOT


@pytest.fixture
def folder(monkeypatch):
    pytest.importorskip("ai_edge_litert")
    monkeypatch.setenv("STREAMER_NETWORKS", str(real_data("yamnet")))
    return real_data("yamnet")


@pytest.mark.parametrize("gain", [1, 10 ** (-25 / 20)])
def test_named_sounds_become_events_at_their_times(folder, tmp_path, gain):
    rooster = read(sorted(real_data("esc10/rooster").iterdir())[0])[:40_000]
    samples = laid_out(24, {4: rooster, 15: spoken("Good morning to you all.", tmp_path)}) + noise(24, 0.001)
    model = sounds_model(["Rooster", "speech", "smoke alarm"])

    spans = spans_in(list(streamer.annotate(write(samples * gain, tmp_path / "a.wav"), model=model, pad=0)))

    assert spans.keys() == {"rooster", "speech"}
    assert spans["rooster"] == [pytest.approx((4, 6.5), abs=2)]
    assert spans["speech"] == [pytest.approx((15, 16.5), abs=2)]


def test_every_class_has_a_name(folder):
    names = sound_names()
    assert set(names.values()) == set(range(521))
    assert names["smoke_alarm"] == names["smoke_detector"] == names["smoke_detector_smoke_alarm"]


@pytest.mark.parametrize(("name", "suggested"), [("smoke_alram", "smoke_alarm"), ("breaking glass", "glass")])
def test_an_unknown_sound_suggests_the_nearest(folder, name, suggested):
    with pytest.raises(UsageError, match=f"did you mean .*'{suggested}'"):
        sounds_model([name])


def test_the_embedding_tells_sounds_apart(folder):
    dog, other_dog, rain = (
        np.concatenate([one for one in described(Yamnet(), read(path)) if one is not None]).mean(axis=0)
        for path in [*sorted(real_data("esc10/dog_bark").iterdir())[2:4], min(real_data("esc10/rain").iterdir())]
    )
    assert dog.shape == (1024,)
    assert np.linalg.norm(dog - other_dog) < np.linalg.norm(dog - rain)


def test_names_packed_into_the_file_as_its_publisher_does(folder, tmp_path):
    with (folder / "classes.csv").open() as file:
        names = [row["display_name"] for row in csv.DictReader(file)]
    path = shutil.copyfile(folder / "yamnet.tflite", tmp_path / "yamnet.tflite")
    with pytest.raises(ModelError, match="lacks its 521 class names"):
        YamnetFile(path).class_names()

    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("yamnet_label_list.txt", "\n".join(names) + "\n")
    network = YamnetFile(path)

    assert network.class_names() == names
    assert names[network.hear(np.zeros(PATCH, np.float32))[0].argmax()] == "Silence"


@pytest.mark.parametrize("kept", [0, 100, 2_000_000])
def test_a_damaged_file_is_named(folder, tmp_path, kept):
    (path := tmp_path / "yamnet.tflite").write_bytes((folder / "yamnet.tflite").read_bytes()[:kept])
    with pytest.raises(ModelError, match=r"yamnet\.tflite is damaged"):
        YamnetFile(path)


def test_offline_without_the_file_says_where_to_get_it(tmp_path, monkeypatch):
    pytest.importorskip("ai_edge_litert")
    monkeypatch.delenv("STREAMER_NETWORKS", raising=False)
    monkeypatch.setenv("STREAMER_CACHE", str(tmp_path))
    with pytest.raises(ModelError, match=r"storage\.googleapis\.com.*STREAMER_NETWORKS"):
        sounds_model(["glass"], offline=True)


def test_the_manuals_example_runs(folder, tmp_path):
    require_networks(Spectrogram())
    glass = next(row.path for row in read_labels(real_data("sounds") / "labels.csv") if "glass_breaking" in row.present)
    ffmpeg(["-i", glass], tmp_path / "kitchen.mp4")
    (example,) = re.findall(
        r"streamer (annotate .* --sounds .*)", (ROOT / "docs/sounds.md").read_text(encoding="utf-8")
    )
    assert "glass" in concepts_in(parse_log(cli(*example.split(), cwd=tmp_path).stdout))
