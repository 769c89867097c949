import json
import pickle

import pytest

from streamer.errors import StreamerError
from streamer.events.records import Counts, Cross, Enter, Leave, Progress, Snapshot, TrackedObject, Tracks
from streamer.media.ring_buffer import PacketRingBuffer
from streamer.web.live import source_state
from streamer.web.live.footage import Footage
from streamer.web.recording import Recording
from streamer.web.report.logs import read_recordings
from tests.web.support import header, write_log

CAR = {"source": "a", "track": 1, "concept": "car"}


def in_view(time, *tracks):
    box = [time % 1, 0, 1, 1]
    return Tracks(time=time, objects=[TrackedObject(track, "car", box, []) for track in tracks], counts=Counts())


def tracks_of(*records):
    recording = Recording("a")
    for record in records:
        recording.add(record)
    return json.loads(json.dumps(recording.for_page()["tracks"]))


def test_a_snapshot_gets_the_boxes_of_its_own_moment_and_they_stay_while_nothing_moves():
    ahead = [in_view(time, 1) for time in (0.25, 0.5, 0.75, 1.25)]
    shown = tracks_of(header("a", live=True), *ahead, *(Snapshot(start=second, jpeg=b"") for second in (0, 1, 900)))
    assert {second: one["box"][0] for second, (one,) in shown["inView"].items()} == {"0": 0.5, "1": 0.25, "900": 0.25}


def test_a_files_open_track_has_its_path_so_far():
    (visit,) = tracks_of(header("a"), Enter(**CAR, time=0), in_view(0.25, 1), in_view(0.5, 1))["visits"]
    assert "end" not in visit and visit["path"] == [[0.25, 0.25, 0, 1, 1], [0.5, 0.5, 0, 1, 1]]


def test_a_camera_holds_no_more_after_a_long_time_and_keeps_what_is_parked(monkeypatch):
    monkeypatch.setattr(source_state, "RECENT_EVENTS", 20)
    state, sizes = source_state.SourceState(Recording("a"), Footage(PacketRingBuffer("a"))), []
    state.add(header("a", live=True))
    state.add(Enter(**CAR, time=0))
    for time in range(1500):
        passing = CAR | {"track": time + 2, "time": time}
        for record in (
            Enter(**passing),
            Enter(**CAR, time=time, zone="bay"),
            Cross(**CAR, time=time, line="gate", direction="in"),
            Leave(**CAR, time=time, zone="bay", stayed=0),
            in_view(time, 1, time + 2),
            Snapshot(start=time, jpeg=b"still"),
            Leave(**passing, stayed=0, path=[[time, 0, 0, 1, 1]]),
            Progress(start=time, end=time + 1, sound_level=None),
        ):
            state.add(record)
        if time in (499, 1499):
            sizes.append(len(pickle.dumps(state.recording)))
    assert sizes[1] < 1.02 * sizes[0]
    parked, *others = state.detail()["tracks"]["visits"]
    assert (parked["track"], parked["crossings"][0]["count"], len(others)) == (1, 1500, 20)
    assert parked["still"] in state.recording.stills


def test_a_rotated_log_shows_a_visit_that_began_before_it():
    (visit,) = tracks_of(Leave(**CAR, time=90, zone="bay", stayed=20), Leave(**CAR, time=100, stayed=60))["visits"]
    assert (visit["start"], visit["end"], visit["stays"]) == (40, 100, [{"zone": "bay", "start": 70, "end": 90}])


def test_ignored_rectangles_are_drawn_and_damaged_shapes_are_blamed_on_their_log(tmp_path):
    (shape,) = tracks_of(header("a", settings={"ignore": [[0, 0, 1, 0.1]]}))["shapes"]
    assert shape["points"] == [[0, 0], [1, 0], [1, 0.1], [0, 0.1]]
    with pytest.raises(StreamerError, match=r"a\.jsonl: a record is damaged"):
        read_recordings(write_log(tmp_path / "a.jsonl", [header("a", settings={"zone": {"bay": [[0, 0]]}})]))
