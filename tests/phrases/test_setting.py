import pytest

from streamer.config.cameras import read_cameras
from streamer.config.settings import Settings
from streamer.errors import UsageError

BOTH = {"a_red_car": "a red car", "forklift": "a yellow, dirty forklift"}


@pytest.mark.parametrize(
    "given",
    [
        ["a red car", "forklift=a yellow, dirty forklift"],
        ["  a  red\tcar ", "Forklift = a yellow, dirty forklift", "a_red_car"],
        {"A red car": "a red car", "forklift": "a yellow, dirty forklift"},
    ],
)
def test_a_phrase_is_named_by_its_words_or_by_what_stands_before_an_equals_sign(given):
    assert Settings(find=given).find == BOTH


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (" ", "needs a phrase"),
        ("forklift=", "needs a phrase"),
        ("=a forklift", "needs a phrase"),
        ("start", "reserved name"),
        ("a very " * 30 + "long phrase", "too long a name"),
        (["car=a red car", "car=a blue car"], "two phrases are called 'car'"),
        ([f"thing {number}" for number in range(2001)], "at most 2,000"),
        ([3], "list of phrases"),
        ({"car": 3}, "list of phrases"),
    ],
)
def test_what_names_no_concept_is_refused(given, message):
    with pytest.raises(UsageError, match=message):
        Settings(find=given)


@pytest.mark.parametrize(
    ("settings", "models"),
    [
        ({}, ("general",)),
        ({"find": "a horse"}, ()),
        ({"find": "a horse", "concepts": "A horse", "moving": "a_horse"}, ()),
        ({"find": "a horse", "concepts": "none", "objects": "car"}, ()),
        ({"find": "a horse", "concepts": "person"}, ("general",)),
        ({"find": "a horse", "model": "open"}, ("open",)),
    ],
)
def test_phrases_take_the_default_models_place_unless_its_concepts_are_named(settings, models):
    assert Settings(**settings).models == models


def test_each_camera_can_have_phrases_of_its_own(tmp_path):
    (tmp_path / "cameras.toml").write_text(
        '[[camera]]\nname = "a"\nurl = "rtsp://127.0.0.1/a"\n'
        'find = ["a red car", "forklift=a yellow, dirty forklift"]\n'
        '[[camera]]\nname = "b"\nurl = "rtsp://127.0.0.1/b"\nfind = { gate = "an open gate" }\n'
        '[[camera]]\nname = "c"\nurl = "rtsp://127.0.0.1/c"\n'
    )
    found = [(one.settings.find, one.settings.models) for one in read_cameras(tmp_path / "cameras.toml", Settings())]
    assert found == [(BOTH, ()), ({"gate": "an open gate"}, ()), ({}, ("general",))]
