import json
import pickle
from importlib.resources import files

import jsonschema
import pytest
from msgspec.structs import replace

from streamer.events import records
from streamer.events.records import from_dict, to_dict

SCHEMA = json.loads(files("streamer.events").joinpath("schema.json").read_text())
BOX = [0.1, 0.2, 0.5, 1.0]
EVENT = records.Event(id=1, concept="dog", start=1, end=9, detected=[4, 6], peak=4.5)
HEADER = records.Header(live=False, run="R", settings={"pad": 3, "gap": 3, "thresholds": {"dog": 0.5}})
STORED = [
    HEADER,
    replace(HEADER, timebase=records.Timebase("30000/1001", 0.5, "01:00:00;00")),
    replace(HEADER, models=[{"name": "general"}], sound=False, picture=True, duration=9.5, still=False),
    records.EventStart(id=1, concept="dog", start=0),
    records.EventStart(id=1, concept="dog", start=1, score=0.7, region=BOX, run="R"),
    EVENT,
    replace(EVENT, snapshot="clips/a.jpg", clip="clips/a.mp4", clip_start=1),
    replace(EVENT, views={"sound": 0.9}, region=BOX, reason="gap", end_utc="2024-05-17T10:00:09.000Z"),
    records.GapRecord(start=2, end=30, reason="disconnected"),
    records.Utterance(start=1, end=2, text="hello", words=[records.Word("hello", 1, 2)]),
    records.Shot(id=1, start=0, end=2.002),
    records.Shot(id=2, start=2.002, end=5, transition="fade", during=[1.5, 2.5]),
    records.Status(),
    records.Status(sound_level=-30.5, dropped={"frames": 2}, open=[records.OpenEvent(1, "dog", 1, [4, 6])]),
    records.Enter(track=1, concept="person", time=1.5, box=BOX, zone="porch", score=0.9),
    records.Cross(track=1, concept="person", time=2, box=BOX, line="gate", direction="in"),
    records.Linger(track=1, concept="person", time=16.5, box=BOX, zone="porch"),
    records.Leave(track=1, concept="person", time=20, box=BOX, stayed=18.5, moved=True, path=[[1.5, *BOX]]),
    records.Error(message="no such file"),
    records.Summary(seconds=0, complete=True),
    records.Summary(seconds=9, analysed=7, complete=False, problem="cut short", gaps=1, undelivered={"mqtt": 3}),
    records.Scores(start=0, end=2, scores={"dog": 0.25}, regions={"dog": BOX}),
]
TRANSIENT = [
    records.LatestWindow(start=0, end=3, scores={"dog": 0.25}, events=[EVENT]),
    records.Tracks(time=0, objects=[], counts=records.Counts(present={"person": 1})),
    records.Progress(start=0, end=1, sound_level=None),
    records.Snapshot(start=0, jpeg=b"\xff\xd8"),
    records.AlertPicture(time=0, jpeg=b"\xff\xd8"),
    records.Thumbnail(start=0, jpeg=b"\xff\xd8"),
    records.Embedding(start=0, end=1, vector=b"\x7f\x00"),
    records.Subtitle(start=0, end=1, text="hello"),
]


def kind_of(record):
    return type(record).__name__


def test_there_is_an_example_of_every_kind():
    kinds = {one for one in vars(records).values() if isinstance(one, type) and issubclass(one, records.Record)}
    assert set(map(type, STORED + TRANSIENT)) == kinds - {records.Record, records.ObjectEvent}
    assert set(map(type, STORED)) == {*records.LOGGED, records.Scores}


@pytest.mark.parametrize("record", STORED + TRANSIENT, ids=kind_of)
def test_a_record_can_leave_a_worker(record):
    record = replace(record, source="a.mp4")
    assert pickle.loads(pickle.dumps(record)) == record


@pytest.mark.parametrize("record", STORED, ids=kind_of)
def test_a_record_follows_the_schema_and_is_read_back_whole(record):
    record = replace(record, source="a.mp4", start_utc="2024-05-17T10:00:01.000Z")
    fields = json.loads(json.dumps(to_dict(record)))
    jsonschema.validate(fields, SCHEMA)
    assert fields["type"] in SCHEMA["$defs"] and from_dict(fields) == record


def test_unknown_types_and_fields_are_ignored_and_damage_is_not():
    assert from_dict({"type": "track", "source": "a.mp4"}) is None
    assert from_dict(to_dict(EVENT) | {"colour": "brown"}) == EVENT
    with pytest.raises(ValueError, match="start"):
        from_dict(to_dict(EVENT) | {"start": "soon"})
