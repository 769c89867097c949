"""`index` on real files, with a model that sees red and hears a tone."""

import os
import shutil
import signal
import subprocess

import pytest

import streamer
from streamer.config.settings import Settings
from streamer.events.records import Header, Summary
from streamer.indexing.options import added_to
from streamer.library import Library
from streamer.storage.library.file_rows import FileVersion
from streamer.storage.library.recipes import Recipes
from streamer.storage.library.recorder import Recorder
from streamer.storage.library.store import Store
from tests.library.made import Camera
from tests.support import STREAMER, cli, eventually, ffmpeg

SUBTITLES = "1\n00:00:02,000 --> 00:00:04,000\n{}\n"


@pytest.fixture
def videos(originals, tmp_path):
    return shutil.copytree(originals, tmp_path / "videos")


@pytest.fixture
def library(tmp_path):
    with Library(tmp_path / "lib") as opened:
        yield opened


@pytest.fixture
def add(library, videos, model):
    def add(sources=videos, **options):
        outcome = library.add(sources, **{"model": model, "no_embeddings": True, "pad": 0} | options)
        return {name: count for name, count in outcome.items() if count}

    return add


def found(library):
    return sorted((os.path.basename(event["source"]), event["concept"]) for event in library.events())


BOTH = [("red.ts", "red"), ("tone.wav", "tone")]


def test_only_what_is_new_or_changed_is_read(library, add, videos):
    assert add() == {"added": 2} and found(library) == BOTH
    assert add() == add(jobs=1) == {"unchanged": 2}
    shutil.copy2(videos / "tone.wav", videos / "copy.wav")
    ffmpeg("-f lavfi -i color=blue:s=160x120:r=5:d=12", videos / "red.ts")
    assert add() == {"added": 1, "updated": 1, "unchanged": 1}
    assert found(library) == [("copy.wav", "tone"), ("tone.wav", "tone")]
    assert add(concepts="red", reset=True, jobs=1)["updated"] == 3 and found(library) == []


def test_a_file_keeps_what_earlier_options_found(library, add, videos):
    def plain():
        return add(model=(), pad=None)

    assert add(concepts="red", threshold="red=0.6", ignore="0,0 0.1,0 0,0.1") == {"added": 2}
    assert plain() == add(fast=True) == add(duration=1) == add(concepts="none") == {"unchanged": 2}
    assert found(library) == BOTH[:1]
    assert add(concepts="tone") == {"updated": 2} and found(library) == BOTH
    (videos / "red.ts").rename(videos / "moved.ts")
    os.utime(videos / "tone.wav", (1, 1))
    assert plain() == {"moved": 1, "updated": 1, "unchanged": 1}
    assert found(library) == [("moved.ts", "red"), ("tone.wav", "tone")]


@pytest.mark.parametrize(
    ("earlier", "given", "both"),
    [
        ({"objects": "person", "zone": "a=0,0 1,0 1,1", "line": "b=0,0 1,1", "linger": 5}, {}, None),
        ({"objects": "person,car"}, {"objects": "car"}, None),
        ({"find": "a fox"}, {"find": "a fox"}, None),
        ({}, {"model": "general"}, None),
        ({"objects": "person"}, {"objects": "car"}, {"objects": "person,car"}),
        ({}, {"find": "a fox"}, {"find": "a fox", "model": "general"}),
        ({"concepts": "dog"}, {"sounds": "siren"}, {"sounds": "siren"}),
        ({"fast": True, "duration": 5, "pad": 1}, {"pad": 2}, {"pad": 2}),
    ],
)
def test_options_add_up(videos, earlier, given, both):
    remembered = Recipes(Settings(**earlier)).version_of(videos / "red.ts").options
    wanted = Recipes(Settings(**both or earlier)).version_of(videos / "red.ts")
    assert Recipes(added_to(remembered, Settings(**given))).version_of(videos / "red.ts") == wanted


def test_renames_are_followed_with_their_stars(library, add, videos):
    add()
    ids = {event["concept"]: event["id"] for event in library.events()}
    library.star(ids["red"])
    (videos / "red.ts").rename(videos / "swap")
    (videos / "tone.wav").rename(videos / "red.ts")
    (videos / "swap").rename(videos / "tone.wav")
    assert add() == {"moved": 2, "unchanged": 2} and found(library) == [("red.ts", "tone"), ("tone.wav", "red")]
    odd = videos / os.fsdecode(b"caf\xe9 100%.ts")
    (videos / "tone.wav").rename(odd)
    assert add() == {"moved": 1, "unchanged": 2} and add() == {"unchanged": 2}
    (starred,) = library.events(starred=True)
    assert starred["id"] == ids["red"] and library.footage(starred)[0]["path"] == str(odd)


def test_an_unplugged_disk_loses_nothing_wherever_it_comes_back(library, add, videos, tmp_path):
    add()
    videos.rename(away := tmp_path / "away")
    assert add() == {"gone": 2, "failed": 1} and all(source["gone"] for source in library.sources())
    assert found(library) == BOTH and library.search("red")[0]["gone"]
    away.rename(videos)
    assert add() == {"unchanged": 2} and not any(source["gone"] for source in library.sources())
    elsewhere = shutil.copytree(videos, tmp_path / "elsewhere", copy_function=shutil.copy)  # with new times
    shutil.rmtree(videos)
    assert add(elsewhere) == {"moved": 2, "unchanged": 2} and found(library) == BOTH


def test_prune_forgets_what_is_gone_from_these_folders_but_no_star(library, add, videos, originals):
    add([videos, originals])
    library.star(library.events(source=videos, concept="red")[0]["id"])
    shutil.rmtree(videos)
    assert "gone" not in add(originals, prune=True) and len(found(library)) == 4
    assert add(prune=True)["gone"] == 2 and found(library) == [BOTH[0], *BOTH]


def test_a_star_outlives_reading_again(library, add, videos):
    add()
    library.star(library.events(concept="red")[0]["id"])
    with (videos / "red.ts").open("ab") as growing:
        growing.write(ffmpeg("-f lavfi -i color=blue:s=160x120:r=5:d=4", videos.parent / "more.ts").read_bytes())
    assert add()["updated"] == 1 and found(library) == BOTH and len(library.events(starred=True)) == 1
    add(concepts="tone", reset=True)
    assert found(library) == BOTH
    ffmpeg("-f lavfi -i color=green:s=160x120:r=5:d=4", videos / "red.ts")
    add()
    (starred,) = library.events(starred=True)
    assert library.thumbnail(starred).startswith(b"\xff\xd8") and not library.footage(starred)


def test_subtitles_beside_or_within_are_searched(library, add, videos, caplog):
    add()
    (videos / "red.en.srt").write_text(SUBTITLES.format("The lighthouse keepers"))
    ffmpeg(f"-i {videos}/red.ts -i {videos}/red.en.srt -c:v copy", videos / "within.mkv")
    (videos / "tone.srt").write_bytes(SUBTITLES.format("café").encode("latin-1"))
    assert add() == {"added": 1, "updated": 2} and "not UTF-8" in caplog.text
    hits = library.search("lighthouse keeper")
    assert sorted(os.path.basename(hit["source"]) for hit in hits) == ["red.ts", "within.mkv"]
    assert all((hit["start"], hit["end"], hit["text"]) == (2, 4, "The lighthouse keepers") for hit in hits)


def test_a_damaged_file_fails_alone_and_keeps_what_was_known(library, add, videos):
    add()
    (videos / "red.ts").write_bytes(b"not a video")
    assert add() == {"failed": 1, "unchanged": 1} and found(library) == BOTH


def test_what_annotate_wrote_is_not_read_again(library, add, videos, model, monkeypatch):
    monkeypatch.chdir(videos)
    list(streamer.annotate("red.ts", model=model, pad=0, library=library.folder, no_embeddings=True))
    assert add() == {"added": 1, "unchanged": 1} and found(library) == BOTH


def test_logs_are_taken_once_and_give_way_to_the_file(library, add, videos, model, tmp_path):
    list(streamer.annotate(videos, model=model, output=tmp_path / "logs/all.jsonl"))
    (tmp_path / "logs/notes.jsonl").write_text('{"not": "a log"}\n')
    assert add(tmp_path / "logs") == {"logs": 1} and add(tmp_path / "logs") == {}
    assert add(shutil.copy(tmp_path / "logs/all.jsonl", tmp_path / "copy.jsonl")) == {"logs": 1}
    assert found(library) == BOTH and library.thumbnail(library.events(concept="red")[0]).startswith(b"\xff\xd8")
    assert add() == {"updated": 2} and found(library) == BOTH
    assert add(tmp_path / "logs/notes.jsonl") == {"failed": 1}


def test_on_workers_and_after_a_kill_it_goes_on(tmp_path, base_clip, general):
    (videos := tmp_path / "videos").mkdir()
    for number in range(12):
        shutil.copy(base_clip, videos / f"{number}.mp4")
    arguments = ["index", videos, "--library", tmp_path / "lib", "--no-embeddings", "--fast", "--jobs", "2"]
    with Library(tmp_path / "lib") as library:
        with subprocess.Popen([*STREAMER, *map(str, arguments)]) as first:
            eventually(library.events, 120)
            first.send_signal(signal.SIGKILL)
        result = cli(*arguments)
        assert result.returncode == 0 and "unchanged" in result.stdout
        assert sorted(event["source"] for event in library.events(concept="flower")) == sorted(
            map(str, videos.iterdir())
        )


def test_of_two_runs_on_one_file_a_whole_one_is_kept(library, add, videos):
    slow = Recorder(
        Store(library.folder),
        {"r": FileVersion.of(videos / "red.ts", "slow")},
        {"r": str(videos / "red.ts")},
        embeds=False,
    )
    slow.write([Header(source="r", live=False, run="slow")])
    add()
    slow.write([Summary(source="r", seconds=12, complete=True)])
    assert found(library) == BOTH and add() == {"unchanged": 2}


def test_files_in_the_librarys_folder_are_read_but_not_its_own_clips(library, add, originals):
    Camera(Store(library.folder)).event("dog", 0, 5, clip_bytes=10)
    shutil.copy(originals / "red.ts", library.folder)
    shutil.copy(originals / "tone.wav", library.folder / "clips")
    assert add(library.folder) == {"added": 2}


def test_on_a_cluster(library, add):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        assert add(cluster=cluster.scheduler_address) == {"added": 2} and found(library) == BOTH


def test_a_camera_is_refused_without_its_password(tmp_path):
    result = cli("index", "rtsp://me:hunter2@127.0.0.1:1/cam", "--library", tmp_path / "lib")
    assert result.returncode == 2 and "give --library to annotate" in result.stderr and "hunter2" not in result.stderr
    assert not (tmp_path / "lib").exists()
