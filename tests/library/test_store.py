"""What is written is what is read: events, visits, clips, and the queries by time."""

import random
import time
from collections import Counter
from datetime import UTC, date, datetime, timedelta

import pytest

from streamer.errors import UsageError
from streamer.events.records import Cross, Enter, EventStart, GapRecord, Header, OpenEvent, Status
from streamer.storage.library.filters import Filters, parse_time
from streamer.storage.library.store import Store
from tests.library.made import BOX, NOON, Camera


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    """Two cameras' events, from moments to hours long and many at the same time; and the same as plain tuples."""
    store, rng, events = Store(tmp_path_factory.mktemp("busy"), create=True), random.Random(0), []
    for name in "porch", "yard":
        camera = Camera(store, name)
        for concept in "dog", "dog:heard", "car":
            for start in rng.sample(range(0, 20_000, 50), 80):
                end = start + rng.choice([1, 30, 899, 900, 901, 9000])
                camera.event(concept, start, end)
                events.append((name, concept, NOON + start, NOON + end))
    return store, events


def chosen(events, filters):
    return [
        (name, concept, at, until)
        for name, concept, at, until in events
        if at < filters.until and until > filters.since
        if name in (filters.sources or [name]) and concept.partition(":")[0] in (filters.concepts or ["dog", "car"])
    ]


def some_filters(seed):
    rng = random.Random(seed)
    since = NOON + rng.randrange(0, 20_000, 50)
    return Filters(since, since + rng.choice([50, 3600, 10_000]), rng.choice([[], ["yard"]]), rng.choice([[], ["dog"]]))


@pytest.mark.parametrize("seed", range(12))
def test_pages_hold_each_overlapping_event_once_and_in_order(busy, seed):
    (store, events), filters, found = busy, some_filters(seed), []
    while page := store.events(filters, 7, found[-1]["cursor"] if found else None, oldest_first=seed % 2):
        found += page
    assert Counter((e["source"], e["concept"], e["at"], e["until"]) for e in found) == Counter(chosen(events, filters))
    assert [e["at"] for e in found] == sorted((e["at"] for e in found), reverse=not seed % 2)


@pytest.mark.parametrize("seed", range(12))
def test_counts_and_timeline_agree_with_the_events(busy, seed):
    (store, events), filters = busy, some_filters(seed)
    wanted = chosen(events, filters)
    counted = {(r["source"], r["concept"], n): c for r in store.counts(filters) for n, c in enumerate(r["counts"]) if c}
    assert counted == Counter((*e[:2], (e[2] - filters.since) // 3600) for e in wanted if e[2] >= filters.since)
    lanes = {(row["source"], row["concept"]): row["spans"] for row in store.timeline(filters, resolution=1)}
    assert sum(span[2] for spans in lanes.values() for span in spans) == len(wanted)
    for moment in range(int(filters.since), int(filters.until), 37):
        shown = {lane for lane, spans in lanes.items() if any(a < moment + 0.5 < b for a, b, _ in spans)}
        assert shown == {event[:2] for event in wanted if event[2] < moment + 0.5 < event[3]}


def test_a_visit_has_its_zones_crossings_and_path(store):
    camera = Camera(store)
    camera.visit(1, "person", 10, 30, [("Front door", 12, 20)])
    camera.visit(2, "car", 15, 25)
    camera.write(Cross(track=2, concept="car", time=18, line="gate", direction="in"))
    (person,) = store.events(Filters(zones=["front_door"]))
    assert (person["track"], person["start"], person["end"], person["zones"]) == (1, 10, 30, ["Front door"])
    assert store.events(Filters(concepts=["Car"]))[0]["crossings"] == [{"line": "gate", "direction": "in", "time": 18}]
    (track,) = store.tracks(person["recording"], 26, 40)
    assert track["path"] == [[10, *BOX], [30, *BOX]] and track["stays"] == [
        {"zone": "Front door", "start": 12, "end": 20}
    ]
    assert (store.concepts(), store.zones()) == (["car", "person"], ["Front door"])


@pytest.mark.parametrize(("age", "is_open", "reason"), [(20, True, "open"), (500, False, "interrupted")])
def test_an_unfinished_event_reaches_as_far_as_the_last_status(store, age, is_open, reason):
    camera = Camera(store, origin=time.time() - age)
    camera.write(EventStart(id=1, concept="dog", start=2), Enter(track=1, concept="car", time=3, box=BOX))
    camera.write(Status(start=15, end=20, open=[OpenEvent(1, "dog", 2, [5, 19])]))
    found = [(e["concept"], e["end"], e["open"], e["reason"]) for e in store.events()]
    assert found == [("car", 20, is_open, reason), ("dog", 19, is_open, reason)]


def test_a_repeated_header_is_no_new_recording(store):
    camera = Camera(store)
    camera.event("dog", 0, 5)
    camera.write(Header(live=True, run="R1", settings={"thresholds": {"fox": 0.5}}))
    camera.event("fox", 9, 15)
    (recording,) = {event["recording"] for event in store.events()}
    assert store.recording(recording)["header"]["settings"] == {"thresholds": {"fox": 0.5}}
    assert store.recording_of("porch", "R1") == store.recording_of("porch") == recording


def test_coverage_leaves_out_gaps_and_follows_a_step_of_the_clock(store):
    camera = Camera(store)
    camera.reach(100)
    camera.write(Status(start=100, end=130, connected=False), GapRecord(start=98, end=140, reason="lost"))
    camera.reach(200)
    camera.origin += 5000
    camera.reach(300)
    spans = [[at - NOON for at in span] for span in store.coverage(Filters())["porch"]]
    assert spans == [[0, 98], [140, 200], [5200, 5300]]


def test_a_gap_that_comes_after_later_records_splits_the_coverage(store):
    camera = Camera(store)
    camera.reach(500)
    camera.write(GapRecord(start=100, end=140, reason="lost"), GapRecord(start=100, end=140, reason="lost"))
    assert store.coverage(Filters())["porch"] == [[NOON, NOON + 100], [NOON + 140, NOON + 500]]


def test_footage_is_the_fewest_clips_that_exist(store):
    camera = Camera(store)
    spans = ("dog", 10, 20), ("car", 5, 100), ("cat", 95, 130), ("cow", 96, 99)
    dog, car, cat, _ = (camera.event(*span, clip_bytes=1) for span in spans)

    def paths(start, end):
        return [part.path for part in store.footage(1, start, end)]

    assert (paths(10, 20), paths(5, 100), paths(50, 120), paths(200, 210)) == ([dog], [car], [car, cat], [])
    dog.unlink()
    assert paths(10, 20) == [car]
    assert store.thumbnail(1, store.events(Filters(concepts=["dog"]))[0]["still"]) == b"dog at 10"


def test_tracks_reach_back_to_one_that_began_long_before(store):
    camera = Camera(store)
    Camera(store, "yard").visit(1, "cat", 0, 9000)
    for track, start, end in (1, 0, 9000), (2, 100, 200), (3, 4990, 5010), (4, 6000, 9000):
        camera.visit(track, "car", start, end)
    assert [one["track"] for one in store.tracks(1, 5000, 5020)] == [1, 3]


def test_ids_and_cursors_from_outside(store):
    assert store.event(2**70) is None and store.recording(-1) is None and not store.star(2**70)
    for cursor in "x", "nan_1", "1_2_3", "1;DROP TABLE events_1":
        with pytest.raises(UsageError, match="cursor"):
            store.events(after=cursor)
    with pytest.raises(UsageError, match="since and until"):
        store.counts(Filters())


def test_times_as_people_type_them():
    midnight = datetime.combine(date.today(), datetime.min.time())
    yesterday = midnight - timedelta(days=1)
    for typed, meant in {
        "Today": midnight,
        "yesterday 6:30": yesterday.replace(hour=6, minute=30),
        "18:00": midnight.replace(hour=18),
        "2025-06-30": datetime(2025, 6, 30),
        "20250630": datetime(2025, 6, 30),
        "2025-06-30T18:00:00.5Z": datetime(2025, 6, 30, 18, 0, 0, 500_000, UTC),
        datetime(2025, 6, 30, 18, tzinfo=UTC): datetime(2025, 6, 30, 18, tzinfo=UTC),
        NOON: datetime.fromtimestamp(NOON),
    }.items():
        assert parse_time(typed) == meant.timestamp()
    assert parse_time("yesterday", end_of_day=True) == midnight.timestamp()
    for typed, age in {"90m": 5400, "2h": 7200, "3 days ago": 259_200, "1 week": 604_800}.items():
        assert parse_time(typed) == pytest.approx(time.time() - age, abs=30)
    for typed in "", "soon", "2025", "30/06/2025", "3 months", "9" * 400, "nan":
        with pytest.raises(UsageError, match="is not a time"):
            parse_time(typed)
