"""A camera writes to a library while it is read, killed, or out of room."""

import contextlib
import json
import resource
import signal
import sqlite3
import subprocess
import sys
import threading

import av
import pytest

import streamer
from streamer.errors import UsageError
from streamer.library import Library
from streamer.storage.library.filters import Filters
from streamer.storage.library.store import Store
from tests.library.made import Camera
from tests.sources.conftest import clip as clip
from tests.sources.conftest import own_naming_key as own_naming_key
from tests.support import eventually
from tools.cameras import MockCamera

# The command line, with the views of the test's model.
STREAMER = [sys.executable, "-c", "import tests.sources.rig; from streamer.cli import main; main()"]


@pytest.fixture
def url(clip):
    with MockCamera(clip) as camera:
        yield camera.url


@contextlib.contextmanager
def annotating(source, model, *options):
    arguments = ["annotate", source, "--model", model, "--pad", 0, "--gap", 0, *options]
    with subprocess.Popen(
        [*STREAMER, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            yield run
        finally:
            run.kill()


def read_until(run, kind, concept=None):
    return next(one for one in map(json.loads, run.stdout) if one["type"] == kind and one.get("concept") == concept)


def test_after_kill_9_events_are_there_and_play_and_no_password_is(url, model, tmp_path):
    cameras = tmp_path / "cameras.toml"
    address = url.replace("://", "://admin:hunter2@") + "?token=s3cr3t"
    cameras.write_text(f'library = "lib"\nlibrary-days = 30\nno_embeddings = true\n[[camera]]\nurl = "{address}"')
    with annotating(cameras, model) as run:
        logged = read_until(run, "end", "red")
        read_until(run, "start", "tone")
        library = Library(tmp_path / "lib", create=False)
        eventually(lambda: len(library.events()) == 2 and library.footage(library.events()[0]))
        run.send_signal(signal.SIGKILL)
    library.close()
    with Library(tmp_path / "lib") as library:
        red, tone, *_ = library.events()
        assert all(red[name] == logged[name] for name in ("source", "start", "end", "score", "start_utc", "run"))
        assert tone["concept"] == "tone" and library.thumbnail(red).startswith(b"\xff\xd8")
        (part,) = library.footage(red)
    with av.open(part["path"]) as saved:
        assert saved.streams.audio and next(saved.decode(video=0)).to_ndarray(format="rgb24")[..., 0].mean() > 200
    assert sqlite3.connect(tmp_path / "lib/library.db").execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    stored = b"".join(bytes(path) + path.read_bytes() for path in (tmp_path / "lib").rglob("*") if path.is_file())
    assert b"hunter2" not in stored and b"s3cr3t" not in stored and b"127.0.0.1" in stored


@pytest.mark.parametrize("room_returns", [True, False])
def test_annotation_goes_on_without_room_and_the_library_catches_up(url, model, tmp_path, room_returns):
    """A limit on the size of files fails writes as a full disk does."""
    with annotating(url, model, "--library", tmp_path / "lib", "--no-embeddings") as run:
        read_until(run, "source")
        resource.prlimit(run.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        read_until(run, "end", "red")
        assert not Library(tmp_path / "lib").events()
        if room_returns:
            resource.prlimit(run.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        run.send_signal(signal.SIGINT)
        output, messages = run.communicate()
    assert '"summary"' in output and messages.count("annotation goes on") == 1 and "Traceback" not in messages
    assert run.returncode == (not room_returns) and ("missing from the library" in messages) != room_returns
    assert bool(Library(tmp_path / "lib").events(concept="red")) == room_returns


def test_a_log_and_its_clips_can_be_added_later_also_if_it_names_none(url, model, tmp_path):
    log, clips = tmp_path / "events.jsonl", tmp_path / "clips"
    records = list(streamer.annotate(url, model=model, pad=0, gap=0, duration=7, output=log, clips=clips))
    unnamed = [{key: one[key] for key in one.keys() - {"clip", "clip_start", "snapshot"}} for one in records]
    (tmp_path / "old.jsonl").write_text("".join(json.dumps(one) + "\n" for one in unnamed))
    for name, folder in ("events", None), ("old", clips):
        with Library(tmp_path / name) as library:
            assert library.add(tmp_path / f"{name}.jsonl", clips=folder)["logs"] == 1
            (red,) = library.events(concept="red")
            (part,) = library.footage(red)
            assert "_red_" in part["path"] and part["offset"] == red["start"] and abs(part["end"] - red["end"]) < 0.3
            assert library.thumbnail(red).startswith(b"\xff\xd8")


def test_writers_and_readers_share_a_library_from_its_first_moment(tmp_path):
    seen, failures = [], []

    def work(name):
        try:
            with Store(tmp_path, create=True) as store:
                camera = Camera(store, name)
                for start in range(60):
                    camera.event("dog", start, start + 1)
                    seen.append(len(store.events(Filters(sources=[name]))) == start + 1)
        except Exception as error:
            failures.append(error)

    threads = [threading.Thread(target=work, args=[name]) for name in "abcd"]
    for step in threading.Thread.start, threading.Thread.join:
        list(map(step, threads))
    assert not failures and seen == [True] * 240


def test_a_reader_does_not_wait_for_a_writer(store):
    Camera(store).event("dog", 0, 5)
    with store.writing() as sql:
        sql.execute("DELETE FROM events")
        assert len(Library(store.folder).events()) == 1


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ('[[camera]]\nurl = "webcam"\nlibrary = "lib"', {}, "goes at the top"),
        ('library_cap = 5\n[[camera]]\nurl = "webcam"', {}, "a size with its unit"),
        ('library_days = 0\n[[camera]]\nurl = "webcam"', {}, "a number of days"),
        ('[[camera]]\nurl = "webcam"', {"library_days": 3}, "--library-days needs --library"),
    ],
)
def test_wrong_settings_are_refused(tmp_path, text, options, message):
    (tmp_path / "cameras.toml").write_text(text)
    with pytest.raises(UsageError, match=message):
        streamer.annotate(tmp_path / "cameras.toml", **options)
