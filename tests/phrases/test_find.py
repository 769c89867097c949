import csv
import os

import cv2
import numpy as np
import pytest

import streamer
from streamer.model.file import load_model
from streamer.phrases import whole
from tests.support import cli, concepts_in, ffmpeg, of_type, parse_log, photo, real_data, spans_in
from tools.cameras import CAMERA_CODECS, MockCamera
from tools.phrases import vocabulary

pytestmark = pytest.mark.usefixtures("image_text")
FLOWER, PAGODA = "an orange flower", "pagoda=a chinese pagoda by a lake"


def pixels(name, size=(320, 240)):
    return cv2.resize(cv2.imread(str(photo(name)), cv2.IMREAD_COLOR_RGB), size, interpolation=cv2.INTER_AREA)


def pushed(pictures, **settings):
    """The records for a picture a second."""
    annotator = streamer.Annotator(pad=0, gap=0, **settings)
    records = [record for time, one in enumerate(pictures) for record in annotator.push_frame(one, time).records]
    return records + annotator.close().records


def test_phrases_are_the_only_concepts_and_are_found_where_they_are(base_clip):
    records = parse_log(cli("annotate", base_clip, "--find", FLOWER, "--find", PAGODA, "--find", "a horse").stdout)
    assert spans_in(records) == {"pagoda": [(0, 6)], "an_orange_flower": [(6, pytest.approx(12, abs=0.1))]}
    assert records[0]["settings"]["find"]["pagoda"] == "a chinese pagoda by a lake"
    assert list(records[0]["settings"]["thresholds"]) == ["an_orange_flower", "pagoda", "a_horse"]


def test_a_camera_looks_for_the_phrases_of_the_cameras_file(base_clip, tmp_path):
    clip = ffmpeg(f"-ss 7 -i {base_clip} -r 10 -g 10 {CAMERA_CODECS}", tmp_path / "flower.mkv")
    with MockCamera(clip) as camera:
        text = f'[[camera]]\nname = "bed"\nurl = "{camera.url}"\nfind = ["{FLOWER}", "{PAGODA}"]'
        (tmp_path / "cameras.toml").write_text(text)
        assert concepts_in(streamer.annotate(tmp_path / "cameras.toml", duration=4)) == {"an_orange_flower"}


def test_a_score_does_not_depend_on_what_else_is_asked(base_clip, general):
    def scores(**settings):
        records = streamer.annotate(base_clip, scores=True, **settings)
        return [record["scores"]["an_orange_flower"] for record in of_type(records, "scores")]

    alone = scores(find=FLOWER)
    assert max(alone) > 0.5 > min(alone)
    assert scores(find=["a dahlia", FLOWER, "a plant", PAGODA], concepts="person") == pytest.approx(alone, rel=1e-3)


def test_a_shot_of_one_second_is_found():
    assert spans_in(pushed([pixels("china")] * 4 + [pixels("flower")] + [pixels("china")] * 4, find=FLOWER)) == {
        "an_orange_flower": [(4, 5)]
    }


def test_an_unchanged_picture_is_embedded_once(monkeypatch):
    embedded, embedder = [], whole.picture_embedder
    monkeypatch.setattr(whole, "picture_embedder", lambda r: lambda one: embedded.append(1) or embedder(r)(one))
    noise = np.random.default_rng(0).integers(-3, 4, (30, 240, 320, 3))
    streamer.Annotator(find=FLOWER, fast=True).close()  # warms up
    embedded.clear()
    records = pushed((pixels("flower") + noise).clip(0, 255).astype(np.uint8), find=FLOWER, fast=True)
    assert concepts_in(records) == {"an_orange_flower"} and len(embedded) == 1


def test_a_small_subject_is_found_in_the_detectors_box_and_placed(tmp_path):
    folder = real_data("photos")
    with (folder / "labels.csv").open() as file:
        cat = next(folder / row["path"] for row in csv.DictReader(file) if row["labels"] == "cat")
    video = ffmpeg(
        f"-loop 1 -t 12 -r 5 -i '{photo('china')}' -loop 1 -t 12 -r 5 -i '{cat}' -filter_complex "
        "[0]scale=1920:1080[a];[1]scale=180:180[b];[a][b]overlay=1400:800:enable='between(t\\,4\\,7.9)' "
        "-pix_fmt yuv420p -preset ultrafast",
        tmp_path / "small.mp4",
    )
    (event,) = of_type(streamer.annotate(video, find="a cat"), "end")
    assert event["detected"] == pytest.approx([4, 8], abs=1)
    assert event["region"] == pytest.approx([1400 / 1920, 800 / 1080, 1580 / 1920, 980 / 1080], abs=0.05)
    assert not concepts_in(streamer.annotate(video, find="a cat", fast=True))


def test_a_general_word_is_found_through_the_phrases_that_imply_it():
    records = streamer.annotate(real_data("clips") / "people-one-by-one.mp4", find=["People", "an animal"], duration=20)
    assert concepts_in(records) == {"people"}


def test_the_open_model_names_what_it_sees_and_takes_a_choice_of_labels(base_clip):
    found = concepts_in(streamer.annotate(base_clip, model="open"))
    assert "flower" in found and found & {"temple", "building"} and len(found) <= 4
    assert concepts_in(streamer.annotate(base_clip, model="open", concepts="flower,desert")) == {"flower"}


def test_the_shipped_open_model_is_that_of_its_lists():
    model = load_model("open")
    assert list(model.concepts) == list(vocabulary.labels())
    assert {"dribbling", "spinning", "desert", "trees"} <= model.concepts.keys() and model.terms == "permissive"


def test_an_unknown_concept_suggests_a_phrase_and_training(base_clip):
    message = cli("annotate", base_clip, "--concepts", "horse").stderr
    assert "--find" in message and "streamer train" in message


def test_offline_without_the_network_one_message_says_how_to_get_it(base_clip, tmp_path):
    bare = os.environ | {"STREAMER_CACHE": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
    result = cli("annotate", base_clip, "--find", "a horse", "--offline", env=bare)
    assert result.returncode == 1 and "streamer models --fetch open" in result.stderr
