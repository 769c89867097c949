"""A running camera goes on with another model."""

import threading

import pytest

from streamer.config.settings import Settings
from streamer.events.records import LOGGED, Event, EventStart, GapRecord, Header, Scores
from streamer.pipeline.job import Job
from streamer.pipeline.pipeline import Pipeline
from tests.support import ffmpeg, photo
from tools.cameras import CAMERA_CODECS, MockCamera, Play


@pytest.fixture(scope="module")
def flower(tmp_path_factory):
    clip = tmp_path_factory.mktemp("switching") / "flower.mkv"
    return ffmpeg(f"-loop 1 -t 4 -i '{photo('flower')}' -s 240x160 -r 10 -g 10 {CAMERA_CODECS}", clip)


def switched(clip, first, second):
    """The records of a camera that changes from one list of concepts to the other, by their type."""
    stop, seen, headers, scored = threading.Event(), [], 0, 0
    with MockCamera(clip, Play(speed=2)) as camera:
        job = Job([camera.url], Settings(concepts=first))
        (pipeline,) = job.cameras.values()
        for record in job.records((*LOGGED, Scores), stop):
            seen.append(record)
            headers += isinstance(record, Header)
            scored += isinstance(record, Scores) and headers == 2
            if isinstance(record, EventStart) and pipeline.in_use is pipeline:
                pipeline.in_use = Pipeline(Settings(concepts=second), pipeline.run)
            if scored == 2:
                stop.set()
    return {kind: [one for one in seen if type(one) is kind] for kind in (Header, Event, GapRecord, Scores)}


def test_an_event_that_both_models_find_stays_one_event(general, flower):
    records = switched(flower, ["flower"], ["flower", "chinese_building"])
    old, new = records[Header]
    assert old.run == new.run and new.start_utc and set(new.thresholds) == {"flower", "chinese_building"}
    assert [event.concept for event in records[Event]] == ["flower"] and not records[GapRecord]
    assert "chinese_building" in records[Scores][-1].scores


def test_a_model_that_needs_more_decoded_gets_it_and_a_dropped_concept_ends(general, flower):
    records = switched(flower, ["flower"], ["motion"])
    assert [gap.reason for gap in records[GapRecord]] == ["the model changed"]
    assert [event.concept for event in records[Event]] == ["flower"]
    assert list(records[Scores][-1].scores) == ["motion"]
