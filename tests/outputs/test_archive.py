"""An archive keeps the log of every recording, and knows which are whole."""

import hashlib
import json
import os
import shutil

import pytest

import streamer
from streamer.outputs.formats import FORMATS
from streamer.pipeline import batch
from tests.support import ffmpeg, parse_log


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("cards"), "-f lavfi -i testsrc2=s=160x120:r=10:d=4 -preset ultrafast"
    return [ffmpeg(f"{source} -vf {turn}", folder / f"{turn}.ts") for turn in ("null", "hflip")]


@pytest.fixture(autouse=True)
def cards(recordings, tmp_path, monkeypatch):
    def in_this_process(files, pipeline, wanted, stop, **_):
        yield from ((file, list(pipeline.records(file.source(pipeline.settings), wanted))) for file in files)

    monkeypatch.setattr(batch, "annotate_files", in_this_process)
    monkeypatch.chdir(tmp_path)
    for number, recording in enumerate(recordings, 1):
        os.mkdir(f"card{number}")
        shutil.copy(recording, f"card{number}/C1.ts")


def annotate(card, form="jsonl", **settings):
    """Whether anything was annotated."""
    return bool(list(streamer.annotate([card], concepts="motion", output="logs/", format=form, **settings)))


def logs(folder):
    return {path.name: path.read_text() for path in (folder / "logs").glob("C1*")}


def as_first_released(folder, card, suffix=".jsonl"):
    """Leave the archive with only the manifest that the first release kept."""

    def digest(text):
        return hashlib.sha256(ascii(text).encode()).hexdigest()[:32]

    path, header = folder / card / "C1.ts", next(streamer.annotate(card, concepts="motion"))
    described = {"schema": 1, "run": None, "models": header["models"], "settings": header["settings"]}
    recipe = json.dumps([described, False, "0.1.0"])
    fingerprint = digest(f"{recipe} {path} {[(path.stat().st_size, path.stat().st_mtime_ns)]}")
    (folder / "logs/.streamer-origins").unlink()
    (folder / "logs/.streamer-done").write_text(f"\n{digest('C1.ts' + suffix)} {fingerprint}")


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_two_cards_with_the_same_names_are_both_kept_and_both_resume(form, released, tmp_path):
    assert annotate("card1", form)
    if released:
        as_first_released(tmp_path, "card1", f".{form}")
    (first,) = logs(tmp_path).values()
    assert not annotate("card1", form) and annotate("card2", form)
    assert first in logs(tmp_path).values() and logs(tmp_path).keys() == {f"C1.ts.{form}", f"C1.ts.2.{form}"}
    assert not annotate("card1", form) and not annotate("card2", form)


@pytest.mark.parametrize("released", [False, True])
def test_another_card_in_the_same_reader_keeps_the_first_log(released, tmp_path):
    annotate("card1")
    if released:
        as_first_released(tmp_path, "card1")
    first = logs(tmp_path)["C1.ts.jsonl"]
    os.rename("card1", "ejected"), os.rename("card2", "card1")
    assert annotate("card1") and logs(tmp_path)["C1.ts.2.jsonl"] == first
    os.rename("card1", "card2"), os.rename("ejected", "card1")
    assert not annotate("card1")


def test_new_settings_growth_and_a_move_replace_a_recording_s_own_log(recordings, tmp_path):
    annotate("card1")
    as_first_released(tmp_path, "card1")
    assert annotate("card1", pad=1)
    with open("card1/C1.ts", "ab") as file:
        file.write(recordings[1].read_bytes())
    assert annotate("card1", pad=1)
    os.rename("card1", "moved")
    assert annotate("moved", pad=1)
    (log,) = logs(tmp_path).values()
    assert parse_log(log)[0]["source"] == os.path.join("moved", "C1.ts")


@pytest.mark.parametrize("form", [form for form in FORMATS if form not in ("mot", "otio", "edl")])
def test_a_cut_log_is_made_again(form, tmp_path):
    annotate("card1", form)
    (log,) = (tmp_path / "logs").glob("C1*")
    size = log.stat().st_size
    for cut in 0, 5, size - 9:
        os.truncate(log, cut)
        assert annotate("card1", form) and log.stat().st_size == size
    assert not annotate("card1", form) and len(logs(tmp_path)) == 1


@pytest.mark.parametrize("form", ["otio", "edl"])
def test_a_changed_timeline_may_be_an_editor_s_work_so_it_is_made_again_beside_it(form, tmp_path):
    pytest.importorskip("opentimelineio")
    annotate("card1", form)
    ((name, whole),) = logs(tmp_path).items()
    (tmp_path / "logs" / name).write_text(whole[:-9])
    assert annotate("card1", form) and not annotate("card1", form)
    assert logs(tmp_path) == {name: whole[:-9], f"C1.ts.2.{form}": whole}


def test_a_cut_log_of_the_first_release_is_made_again(tmp_path):
    annotate("card1")
    as_first_released(tmp_path, "card1")
    (log := tmp_path / "logs/C1.ts.jsonl").write_text("".join(log.read_text().splitlines(True)[:-1]))
    assert annotate("card1") and parse_log(log.read_text())[-1]["complete"]


def test_a_file_of_the_user_s_keeps_its_name(tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/C1.ts.txt").write_text("my notes")
    assert annotate("card1", "text") and not annotate("card1", "text")
    assert logs(tmp_path)["C1.ts.txt"] == "my notes" and "motion" in logs(tmp_path)["C1.ts.2.txt"]


def test_a_file_that_has_become_unreadable_keeps_its_log_and_scores(tmp_path):
    annotate("card1", scores=(scores := tmp_path / "all.csv"))
    before = logs(tmp_path), scores.read_text()
    (tmp_path / "card1/C1.ts").write_text("gone")
    assert annotate("card1", scores=scores) and (logs(tmp_path), scores.read_text()) == before


def test_files_that_are_done_get_the_clips_that_are_asked_for_later(tmp_path):
    annotate("card1")
    assert annotate("card1", clips=tmp_path / "clips")
    assert not annotate("card1", clips=tmp_path / "clips")
    assert sorted(name[-3:] for name in os.listdir("clips")) == ["jpg", "mp4"]
