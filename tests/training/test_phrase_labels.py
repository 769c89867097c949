from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import streamer
from streamer.errors import UsageError
from streamer.model.motion import motion_model
from streamer.phrases.bank import Bank, Phrasebook
from streamer.phrases.whole import ImageText
from streamer.training.classifiers import Ridge
from streamer.training.cross_validation import Candidate
from streamer.training.examples import Bag, Examples
from streamer.training.labels import Row, read_labels
from streamer.training.phrase_labels import IMAGE_TEXT, PhraseTeacher
from streamer.training.table import LabelsError
from streamer.views.catalog import VIEWS
from tests.support import cli, concepts_in, ffmpeg, photo, require_networks, spans_in
from tests.training.made import folders

NAMES = ["fox", "owl"]
VOTERS = {"view": Candidate(("view",), "picture", [Ridge()])}
FLOWER = "bloom=an orange flower"


class Told(Phrasebook):
    """Its log-odds are an embedding's first values, in units of its last."""

    def logits(self, pictures):
        return pictures[:, :-1] / pictures[:, -1:]


def teacher(shown, logits, *, cosine=0.0, labelled=0):
    """`shown` is the truth, which one view sees clearly. The first rows are labelled with it."""
    shown, logits = np.array(shown, float), np.array(logits, np.float32)
    rows = [Row(Path("a"), group=str(number)) for number in range(len(shown))]
    known = [dict.fromkeys(np.array(NAMES)[own == 1].tolist()) for own in shown[:labelled]]
    bags = [Bag(replace(row, present=own, complete=True), "labelled") for row, own in zip(rows, known, strict=False)]
    bags += [Bag(row, "unlabelled") for row in rows[labelled:]]
    seen = shown + np.random.default_rng(0).normal(0, 0.1, shown.shape)
    features = {"view": seen.astype(np.float32), IMAGE_TEXT: np.c_[logits, np.ones(len(logits), np.float32)]}
    book = Told(Bank(np.zeros((1, 2)), {}), np.array([[1, 0], [cosine, (1 - cosine**2) ** 0.5]]), np.empty(0))
    return PhraseTeacher(book, NAMES, Examples(bags, np.arange(len(bags)), features), VOTERS)


def labels_of(examples, group):
    rows = [bag.row for bag in examples.bags if bag.row.group == str(group)]
    return [rows[0].truth(name) for name in NAMES] if rows else None


SURE = [[1, 0], [0, 1], [0, 0]] * 10, [[3, -9], [-9, 3], [-9, -9]] * 10


@pytest.mark.parametrize(
    ("shown", "logits", "alone", "together"),
    [
        ([1, 0], [-2, -9], [None, False], [True, False]),
        ([0, 0], [-2, -9], [None, False], [False, False]),
        ([1, 0], [-10, -9], [False, False], [False, False]),
        ([1, 1], [5, 2], [True, True], [True, True]),
    ],
)
def test_the_other_views_settle_what_the_phrase_doubts_and_no_more(shown, logits, alone, together):
    taught = teacher([*SURE[0], shown], [*SURE[1], logits])
    assert [labels_of(taught.label(NAMES, "labelled", rounds), 30) for rounds in (0, 2)] == [alone, together]


def test_of_two_phrases_that_mean_much_the_same_only_the_better_is_present():
    taught = teacher([*SURE[0], [1, 0]], [*SURE[1], [5, 2]], cosine=0.7)
    assert labels_of(taught.label(NAMES, "labelled", 0), 30) == [True, False]


def test_a_name_teaches_only_if_it_finds_the_labelled_examples():
    shown, logits = SURE
    assert teacher(shown, logits, labelled=15).proven() == NAMES
    assert teacher(shown, np.array(logits) - np.array([0, 10]), labelled=15).proven() == ["fox"]
    assert teacher(shown, np.random.default_rng(0).normal(0, 2, (30, 2)), labelled=15).proven() == []


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    """Four crops of each of two photos."""
    require_networks(*ImageText.uses, ImageText(), VIEWS["picture_strong"])
    folder = tmp_path_factory.mktemp("footage")
    for name in ("china", "flower"):
        for shift in range(4):
            ffmpeg(f"-i {photo(name)} -vf crop=500:400:{40 * shift}:0", folder / f"{name}{shift}.jpg")
    return folder


def test_a_phrase_and_a_folder_give_a_model_that_needs_no_large_network(footage, tmp_path):
    trained = cli("train", footage, "--find", FLOWER, "-o", tmp_path / "m.model")
    assert "against the phrase's labels" in trained.stdout, trained.stderr
    model = streamer.load_model(tmp_path / "m.model")
    assert (list(model.views), model.terms, model.about["concepts"]["bloom"]["examples"]) == (
        ["picture_strong"],
        "permissive",
        4,
    )
    assert [concepts_in(streamer.annotate(photo(name), model=model)) for name in ("flower", "china")] == [
        {"bloom"},
        set(),
    ]


def test_one_long_recording_is_enough(footage, tmp_path):
    inputs = " ".join(
        f"-loop 1 -r 1 -t 5 -i {footage / name}.jpg" for name in ("china0", "flower0", "china3", "flower3")
    )
    video = ffmpeg(f"{inputs} -filter_complex concat=4,scale=250:200,format=yuv420p", tmp_path / "day.mp4")
    model = streamer.train(video, find=FLOWER, views="picture")
    assert model.about["concepts"]["bloom"]["ap"] > 0.9
    spans = spans_in(streamer.annotate(video, model=model, gap=0, pad=0))
    assert spans == {"bloom": [pytest.approx((start, start + 5), abs=1.5) for start in (5, 15)]}


def labelled(footage):
    rows = read_labels(footage, unlabelled=True)
    named = [replace(row, present=dict.fromkeys({row.path.stem[:-1]} - {"china"}), complete=True) for row in rows]
    return named[0:2] + named[4:6], rows[2:4] + rows[6:]


def test_with_the_image_text_view_the_name_votes_too(footage):
    assert streamer.train(labelled(footage)[0], views="image_text").concepts["flower"].voters.keys() >= {"name"}


@pytest.mark.parametrize("ready", [True, False])
def test_names_teach_only_if_the_network_is_already_there(ready, footage, monkeypatch, caplog):
    monkeypatch.setattr("streamer.training.phrasing.is_ready", lambda runtime: ready)
    if not ready:
        monkeypatch.setattr(ImageText, "start", lambda *_: pytest.fail("that would download it"))
    with caplog.at_level("INFO", "streamer"):
        streamer.train([row for some in labelled(footage) for row in some])
    assert ("phrases matched 2" in caplog.text) == ready


def test_a_phrase_that_matches_nothing_is_named(footage):
    with pytest.raises(LabelsError, match="'a forklift' matches 0 of the 8"):
        streamer.train(footage, find="a forklift", views="picture")


def test_what_a_phrase_cannot_label_is_refused(tmp_path):
    sounds = folders(tmp_path, hum="low", unlabelled="")
    with pytest.raises(LabelsError, match="all sounds or blank"):
        streamer.train(sounds / "unlabelled", find="a fox", views="audio_words")
    with pytest.raises(LabelsError, match="a subfolder is a label"):
        streamer.train([row for row in read_labels(sounds) if row.labelled], find="a fox")
    with pytest.raises(UsageError, match="already has 'motion'"):
        streamer.train(sounds, find="motion", base=motion_model())
