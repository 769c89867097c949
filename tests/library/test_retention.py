import os
import shutil
import time

import numpy as np
import pytest

import streamer
from streamer.events.records import Subtitle
from streamer.storage.library.clip_rows import ClipFile, add_clips
from streamer.storage.library.filters import Filters
from streamer.storage.library.retention import DAY, Retention
from streamer.storage.library.search.pictures import PictureIndex
from tests.library.made import Camera, unit


def ten_days(store):
    """An event at the start of each day, with a clip of 100 kB, a subtitle and 300 embeddings."""
    camera, clips = Camera(store, origin=time.time() - 10 * DAY), []
    for start in range(0, 10 * DAY, DAY):
        clips.append(camera.event("dog", start, start + 10, clip_bytes=100_000))
        camera.write(Subtitle(start=start + 2, end=start + 4, text="good dog"))
        camera.sees(unit(np.random.default_rng(start).normal(size=(300, 768))), start)
    camera.reach(10 * DAY)
    return clips


def days_of(store):
    return [int(event["start"] // DAY) for event in store.events(oldest_first=True)]


def test_nothing_is_deleted_unless_asked(store):
    clips = ten_days(store)
    Retention(store, None, None).enforce()
    assert len(days_of(store)) == 10 and all(map(os.path.isfile, clips))


def test_by_age_it_keeps_what_is_starred_and_what_is_not_its_own(store, tmp_path):
    clips = ten_days(store)
    users = [tmp_path / "theirs.mp4", store.folder / "clips" / "copied here.mp4"]
    for path in users:
        path.write_bytes(b"theirs")
    add_clips(store, [ClipFile("porch", "R1", path, 0, 10) for path in users], own=False)
    starred = store.events(oldest_first=True)[2]
    store.star(starred["id"])
    Retention(store, 3.5, None).enforce()
    assert days_of(store) == [2, 7, 8, 9] and all(map(os.path.isfile, users))
    kept = {file for day in (2, 7, 8, 9) for file in (clips[day], clips[day].with_suffix(".jpg"))}
    assert set((store.folder / "clips").iterdir()) == {*kept, users[1]}
    assert store.thumbnail(1, starred["still"]) and store.footage(1, starred["start"], starred["end"])
    with store.reading() as sql:
        places, _ = PictureIndex().nearest(sql, unit(np.ones(768)), None, 906)
        assert len(places) == 906 == sql.execute("SELECT count(*) FROM embeddings").fetchone()[0]
        assert sql.execute("SELECT count(*) FROM terms WHERE terms MATCH 'dog'").fetchone()[0] == 4
    ((since, _),) = store.coverage(Filters())["porch"]
    assert abs(time.time() - since - 3.5 * DAY) < 60


def test_an_event_that_loses_its_star_goes_too(store):
    clips, retention = ten_days(store), Retention(store, 3.5, None)
    store.star(1)
    retention.enforce()
    store.star(1, False)
    retention.enforce()
    assert days_of(store) == [7, 8, 9] and not clips[0].exists()


def test_by_size_it_deletes_the_oldest_and_no_more_and_the_folder_shrinks(store):
    ten_days(store)
    Retention(store, None, 2_000_000).enforce()
    used = sum(path.stat().st_size for path in store.folder.rglob("*") if path.is_file())
    assert 1_500_000 < used < 2_050_000
    assert days_of(store) == list(range(10))[-len(days_of(store)) :]


def test_a_cap_that_stars_exceed_is_warned_of(store, caplog):
    ten_days(store)
    for event in store.events():
        store.star(event["id"])
    Retention(store, None, 1000).enforce()
    assert len(days_of(store)) == 10 and "stays over --library-cap" in caplog.text


def test_a_camera_of_which_nothing_is_left_is_forgotten(store):
    old = Camera(store, "old", origin=time.time() - 100 * DAY)
    old.event("dog", 0, 5)
    old.stop(10)
    ten_days(store)
    Retention(store, 30, None).enforce()
    assert [source["name"] for source in store.sources()] == ["porch"] and len(days_of(store)) == 10


def test_a_clock_that_was_set_late_does_not_make_the_whole_run_old(store):
    camera = Camera(store, origin=1000.0)
    camera.event("dog", 0, 5)
    camera.reach(30)
    camera.origin = time.time() - 1000
    camera.event("cat", 100, 110)
    Retention(store, 30, None).enforce()
    assert store.concepts() == ["cat"]


@pytest.mark.parametrize("limit", [{"library_days": 3.5}, {"library_cap": "2MB"}])
def test_a_run_enforces_its_limits_but_not_on_files(store, originals, model, tmp_path, limit):
    ten_days(store)
    os.utime(old := shutil.copy(originals / "red.ts", tmp_path), (1e9, 1e9))
    for _ in range(2):
        list(streamer.annotate(old, model=model, library=store.folder, no_embeddings=True, **limit))
        old = originals / "tone.wav"
    concepts = [event["concept"] for event in store.events()]
    assert 3 <= concepts.count("dog") <= 5 and {"red", "tone"} <= set(concepts)
