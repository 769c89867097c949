import random

import pytest

from streamer.events.records import Counts, Cross, Event, GapRecord, Linger, Progress, TrackedObject, Tracks
from streamer.objects.track import LONGEST_PATIENCE
from streamer.outputs import clips as clips_module
from streamer.outputs.track_clips import TrackClips
from tests.outputs.made import (
    BOX,
    RUN,
    SQUARE,
    UPRIGHT,
    dispatching,
    end,
    enter,
    leave,
    ramp,
    start,
    status,
    summary,
    tracking,
)
from tests.outputs.test_clips import assert_shows, stream


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return ramp(tmp_path_factory.mktemp("ramp") / "ramp.mp4")


def seen(time, shift=0.0, box=BOX):
    objects = [TrackedObject(1, "person", [box[0] + shift, box[1], box[2] + shift, box[3]], [])]
    return Tracks(source="porch", time=time, objects=objects, counts=Counts())


def cross(track, time):
    return Cross(source="porch", track=track, concept="person", time=time, line="gate", direction="in")


def progress(time):
    return Progress(source="porch", start=time - 1, end=time, sound_level=None)


def spans(script, seconds, **places):
    """The clips for records that are given at the times of `script`. A file's and a camera's must agree."""
    found = []
    for ticks in ([], [(time, progress(time)) for time in range(1, seconds)]):
        clips = TrackClips(tracking("porch", **places))
        records = [*(record for _, record in sorted(script + ticks, key=lambda one: one[0])), summary("porch", seconds)]
        events = [event for record in records for event in clips.add(record) if isinstance(event, Event)]
        found.append(sorted((event.start, event.end) for event in events))
        assert not clips.open()
    assert found[0] == found[1]
    return found[0]


def test_a_car_that_parks_for_hours_gives_its_arrival_and_its_departure():
    jitter = random.Random(0)
    script = [(11, enter("porch", 1, 10)), (12, seen(12, 0.1)), (15, seen(15, 0.2))]
    script += [(time, seen(time, 0.2 + jitter.uniform(-0.02, 0.02))) for time in range(60, 20_000, 60)]
    script += [(5000.5, seen(5000.5, 0.2, [0.55, 0.4, 0.6, 0.8]))]  # something covers most of it
    script += [(20_000, seen(20_000, 0.3)), (20_006, leave("porch", 1, 10, 20_004))]
    assert spans(script, 21_000) == [(7, 35), (19_997, 20_007)]


def test_what_keeps_moving_is_recorded_throughout_and_what_stays_to_the_end_is_not():
    script = [(11, enter("porch", 1, 10)), *((time, seen(time, time % 20 / 100)) for time in range(20, 301, 10))]
    assert spans([*script, (900, leave("porch", 1, 10, 900, reason="stopped"))], 900) == [(7, 320)]


def test_with_zones_and_lines_only_what_happens_there_is_recorded():
    script = [(1, enter("porch", 1, 1)), (5, seen(5, 0.2)), (21, enter("porch", 1, 20, "step"))]
    script += [(61, Linger(source="porch", track=1, concept="person", time=60, zone="step"))]
    script += [(101, leave("porch", 1, 20, 100, "step")), (105, cross(1, 104)), (130, seen(130))]
    script += [(141, leave("porch", 1, 1, 140)), (150, enter("porch", 2, 150)), (160, leave("porch", 2, 150, 159))]
    assert spans(script, 200, zone={"step": SQUARE}, line={"gate": UPRIGHT}) == [(17, 40), (57, 80), (97, 107)]


def test_a_clip_keeps_to_one_side_of_a_gap():
    script = [(6, enter("porch", 1, 5)), (10, leave("porch", 1, 5, 10, reason="gap"))]
    script += [(11, GapRecord(source="porch", start=10, end=11, reason="lost"))]
    script += [(12, enter("porch", 2, 11)), (16, leave("porch", 2, 11, 15))]
    assert spans(script, 30) == [(2, 10), (11, 18)]


def test_the_buffer_holds_the_moment_of_the_latest_leave(tmp_path):
    with dispatching(cameras=["porch"], clips=tmp_path) as (outputs, buffers):
        outputs.send(tracking("porch", live=True))
    assert buffers["porch"].keep > LONGEST_PATIENCE + 10


def test_a_camera_s_late_records_give_a_whole_clip(video, tmp_path):
    script = [(9, enter("porch", 7, 7.0, time_utc="2027-01-02T08:44:24.000Z")), (9.5, leave("porch", 7, 7.0, 8.0))]
    script += [(10, progress(10)), (13, progress(12))]
    (clip,) = stream(video, tmp_path, script, first=tracking("porch", live=True))
    assert clip.name == f"porch_20270102T084421Z_person-track7_{RUN}-1.mp4"
    assert_shows(clip, 4, 11)


def test_a_long_visit_is_saved_in_parts(video, tmp_path, monkeypatch):
    monkeypatch.setattr(clips_module, "PART_SECONDS", 5)
    script = [(4, enter("porch", 1, 4.0)), (7, seen(7, 0.2)), (8, status("porch", end=8)), (13, summary("porch", 11))]
    first, second = stream(video, tmp_path, script, first=tracking("porch", live=True))
    assert_shows(first, 1, 7)
    assert_shows(second, 7, 11)


def test_tracks_take_the_place_of_their_class_s_events_but_barks_are_kept(video, tmp_path):
    concepts = ["car", "dog", "siren"]
    script = [(3, start("porch", number, concept, 1.0)) for number, concept in enumerate(concepts)]
    script += [(8, end("porch", number, concept, 1.0, 5.0)) for number, concept in enumerate(concepts)]
    clips = stream(video, tmp_path, script, first=tracking("porch", live=True, objects=["car", "dog"]))
    assert sorted(clip.name.split("_")[2] for clip in clips) == ["dog", "siren"]
