"""Libraries of every format keep opening. Those in saved/ are never made again."""

import gzip
import json
import sqlite3
from pathlib import Path

import pytest

from streamer.errors import StreamerError, UsageError
from streamer.library import Library
from streamer.storage.library import database
from streamer.storage.library.filters import Filters
from streamer.storage.library.search.pictures import PictureIndex
from streamer.storage.library.search.text import WordQuery
from streamer.storage.library.store import Store
from tests.library.made import Camera, marked

SAVED = Path(__file__).with_name("saved")


@pytest.fixture(params=[1, 2])
def saved(tmp_path, request):
    (tmp_path / "library.db").write_bytes(gzip.decompress((SAVED / f"format-{request.param}.db.gz").read_bytes()))
    return tmp_path


def assert_whole(folder):
    """A later release may give more fields."""
    expected = json.loads((SAVED / "format-1.json").read_text("utf-8"))
    with Store(folder) as store:
        for event, was in zip(store.events(oldest_first=True), expected["events"], strict=True):
            assert event.items() >= was.items()
        assert store.tracks(1, 0, 1000) == expected["tracks"] and store.coverage(Filters()) == expected["coverage"]
        assert store.thumbnail(1, store.events(Filters(starred=True))[0]["still"]) == b"dog at 10"
        (folder / "clips").mkdir(exist_ok=True)
        (folder / "clips/porch-R1-1.mp4").touch()
        assert store.footage(1, 10, 20) == [(folder / "clips/porch-R1-1.mp4", 10, 20)]
        with store.reading() as sql:
            for number in 5, 1030:  # one in a block, and one that is not indexed yet
                assert PictureIndex().nearest(sql, marked(number), None, 1)[0].tolist() == [
                    [1, 2 * number, 2 * number + 2]
                ]
            for text, start in ("lighthouse keeper", 40), ("東京", 60):
                assert [match.start for match in WordQuery(sql, text).matches(None, 5)] == [start]


def test_each_format_opens_whole_and_takes_more(saved):
    assert_whole(saved)
    with Store(saved) as store:
        Camera(store, run="R2").event("fox", 0, 5)
        assert "fox" in store.concepts()


def test_a_new_library_has_the_tables_of_an_upgraded_one(saved, store):
    with Store(saved) as upgraded, upgraded.reading() as one, store.reading() as other:
        tables = [
            [row[:] for row in sql.execute("SELECT name, sql FROM sqlite_master ORDER BY 1")] for sql in (one, other)
        ]
    assert tables[0] == tables[1]


def test_a_migration_happens_wholly_or_not_at_all(saved, monkeypatch):
    released, step = database.MIGRATIONS, "ALTER TABLE events ADD note TEXT; UPDATE events SET note = concept"
    monkeypatch.setattr(database, "MIGRATIONS", [*released, step, "DELETE FROM words; DROP TABLE nothing_such"])
    with pytest.raises(StreamerError, match="nothing_such"):
        Store(saved)
    monkeypatch.setattr(database, "MIGRATIONS", [*released, step])
    assert_whole(saved)
    with Store(saved) as store, store.reading() as sql:
        assert sql.execute("SELECT min(note = concept) FROM events").fetchone()[0] == 1
    monkeypatch.undo()
    with pytest.raises(UsageError, match="newer release"):
        Store(saved)


def test_what_is_no_library_is_left_alone(tmp_path):
    with sqlite3.connect(path := tmp_path / "library.db") as other:
        other.execute("CREATE TABLE songs (title)")
    for content, message in (path.read_bytes(), "another program's"), (b"plain text" * 100, "not a database"):
        path.write_bytes(content)
        with pytest.raises(StreamerError, match=message):
            Library(tmp_path)
        assert path.read_bytes() == content
    with pytest.raises(UsageError, match="is a file"):
        Library(path)
