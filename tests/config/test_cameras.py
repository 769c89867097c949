import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.config.cameras import MAX_FILE_BYTES, read_cameras
from streamer.config.settings import Settings
from streamer.errors import UsageError
from streamer.pipeline.job import Job
from tests.sources.rig import signals, watch
from tests.support import of_type
from tools.cameras import MockCamera, Play

CLEAN = """pad = 1.5

[[camera]]
name = "porch"
url = "rtsp://admin:hunter2@cam/live"
model = "models/yard.model"
concepts = ["person", "dog"]
threshold = { dog = 0.6 }
ignore = [[0, 0, 1, 0.1]]
"""


def read(folder, content, settings=None):
    (folder / "cameras.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_cameras(folder / "cameras.toml", settings or Settings())


def test_a_camera_wins_over_the_top_of_the_file_and_that_over_the_command_line(tmp_path):
    (camera,) = read(tmp_path, CLEAN, Settings(pad=9, gap=7, concepts="cat", threshold={"": 0.4, "dog": 0.9}))
    settings = camera.settings
    assert (camera.name, settings.pad, settings.gap, settings.concepts) == ("porch", 1.5, 7, ("person", "dog"))
    assert settings.threshold == {"": 0.4, "dog": 0.6} and settings.ignore == (((0, 0), (1, 0), (1, 0.1), (0, 0.1)),)
    assert settings.model == (str(tmp_path / "models" / "yard.model"),)


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("pad", "\ufeffpad"),
        ("\n", "\r\n"),
        ("\n", "  \n\n"),
        (" = ", "\xa0=\xa0"),
        ("name", "Name"),
        ("url", "  URL"),
        ("[[camera]]", "[[Cameras]]"),
        ('[[camera]]\nname = "porch"', "[camera.porch]"),
        ('"porch"', '" porch "'),
        ("1.5", '"1,5"'),
        ('["person", "dog"]', '"person; dog"'),
        ('"models/yard.model"', "'models\\yard.model'"),
        ("[[0, 0, 1, 0.1]]", "[0, 0, 1, 0.1]"),
    ],
)
def test_files_as_people_type_them(tmp_path, clean, typed):
    assert read(tmp_path, CLEAN.replace(clean, typed)) == read(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("clean", "typed", "message"),
    [
        ("pad", "My cameras\npad", "line 1.*# before a remark"),
        ("1.5", "1,5", "line 1.*point in decimals"),
        ('"models/yard.model"', '"models\\yard.model"', "line 6.*backslash"),
        ('"models/yard.model"', '"models\\new.model"', "model must be.*backslash"),
        ('"rtsp://admin:hunter2@cam/live"', "rtsp://admin:hunter2@cam/live", "line 5.*in quotes"),
        ("threshold", "treshold", "camera 'porch': unknown setting 'treshold'; did you mean 'threshold'"),
        ("pad", "padd", "did you mean 'pad'"),
        ("[[camera]]", "[[camra]]", r"\[\[camera\]\]"),
        ("[[camera]]", "[camera]", r"\[\[camera\]\]"),
        ("model =", "password =", "goes in the url"),
        ("url", "# url", "needs url"),
        ("0, 1, 0.1", "0, 640, 40", "fractions"),
        ("0.1]", "0,1]", "left, top, right, bottom"),
        ("0.6", "60", "at most 1"),
        ("1.5", "-1", "zero or more"),
        ('name = "porch"', 'name = "a"\nNAME = "b"', "twice"),
    ],
)
def test_a_fault_is_named(tmp_path, clean, typed, message):
    with pytest.raises(UsageError, match=message) as caught:
        read(tmp_path, CLEAN.replace(clean, typed))
    assert "cameras.toml" in str(caught.value) and "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("utf-16"), "save it as UTF-8"),
        (b"#" * (MAX_FILE_BYTES + 1), "at most"),
        (b"a=" + b"[" * 9999, "TOML"),
    ],
    ids=["UTF-16", "huge", "deep"],
)
def test_a_file_that_cannot_be_read(tmp_path, content, message):
    with pytest.raises(UsageError, match=message):
        read(tmp_path, content)


@given(st.integers(0, len(CLEAN)), st.integers(0, 12), st.sampled_from([*'[]{}"=,.\n\0~', "true", "nan", "1e999", ""]))
def test_damage_gives_cameras_or_a_clear_error(tmp_path_factory, at, cut, inserted):
    try:
        assert read(tmp_path_factory.getbasetemp(), CLEAN[:at] + inserted + CLEAN[at + cut :])
    except UsageError as error:
        assert "\n" not in str(error) and "hunter2" not in str(error)


def test_an_unknown_concept_names_the_camera_and_the_nearest_concept(tmp_path):
    (path := tmp_path / "a.toml").write_text('[[camera]]\nname = "shed"\nurl = "webcam"\nconcepts = "tones"')
    with pytest.raises(UsageError, match=r"camera 'shed'.*did you mean 'tone'"):
        Job([str(path)], Settings(model=signals()))
    path.write_text('[[camera]]\nname = "shed"\nurl = "webcam"\n' * 2)
    with pytest.raises(UsageError, match="two cameras are called 'shed'"):
        Job([str(path)], Settings(model=signals()))


def test_each_camera_has_its_own_concepts_thresholds_and_ignored_regions(clip, tmp_path):
    own = {
        "plain": "",
        "deaf": 'concepts = ["red"]',
        "strict": "threshold = { tone = 1 }",
        "masked": "ignore = [[0, 0, 1, 0.5], [0, 0.5, 0.5, 1]]",
    }
    with MockCamera(clip, Play(speed=4)) as camera:
        tables = (f'[[camera]]\nname = "{name}"\nurl = "{camera.url}"\n{line}\n' for name, line in own.items())
        (tmp_path / "cameras.toml").write_text("".join(tables))
        events = of_type(watch(tmp_path / "cameras.toml", duration=11), "end")
    found = {name: {event["concept"] for event in events if event["source"] == name} for name in own}
    assert found == {"plain": {"red", "tone"}, "deaf": {"red"}, "strict": {"red"}, "masked": {"tone"}}


def test_the_manuals_example(tmp_path, monkeypatch):
    monkeypatch.setenv("PORCH_PASSWORD", "x")
    (example,) = re.findall(r"```toml\n(.*?)```", (Path(__file__).parents[2] / "docs/live.md").read_text(), re.S)
    (tmp_path / "cameras.toml").write_text(example)
    pipelines = Job([str(tmp_path / "cameras.toml")], Settings()).cameras
    assert list(pipelines) == ["porch", "drive"] and pipelines["porch"].header.thresholds["person"] == 0.7
