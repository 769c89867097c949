import base64
import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.errors import StreamerError
from streamer.events.records import OPEN, EventStart, LatestWindow, OpenEvent, Status, Utterance, to_dict
from streamer.web.recording import Recording
from streamer.web.report.logs import add_scores, read_recordings
from tests.support import ffmpeg
from tests.web.support import event, header, scores, summary, write_log


def recording_of(records):
    recording = Recording("a")
    for record in records:
        recording.add(record)
    return recording


def curve(recording, concept):
    return list(base64.b64decode(recording.for_page()["curves"][concept]))


def test_doubts_are_weak_events_and_near_misses_closest_first():
    dog = {5: 0.99, 10: 0.3, 20: 0.25, 21: 0.48, 22: 0.3, 30: 0.6, 31: 0.45, 36: 0.1}
    seconds = [scores("a", second, dog=dog.get(second, 0.0)) for second in range(40)]
    recording = recording_of([header("a"), *seconds, event("a", "dog", 5, 6, 0.99), event("a", "dog", 30, 31, 0.6)])
    doubts = [(doubt["detected"], doubt.get("missed", False)) for doubt in recording.most_uncertain()]
    assert doubts == [([20, 23], True), ([30, 31], False), ([9, 12], True), ([5, 6], False)]


def test_seconds_without_scores_are_not_shown_as_zero():
    recording = recording_of([header("a"), scores("a", 100, dog=1.0), scores("a", 103, dog=0.0)])
    assert (recording.for_page()["curvesFrom"], curve(recording, "dog")) == (100, [250, 255, 255, 0])


def test_a_stream_keeps_only_its_recent_past_and_its_events_stills():
    recording = recording_of([header("a", live=True)])
    for second in range(2000):
        recording.add(scores("a", second, dog=0.5))
        recording.stills[second] = b"still"
        if second % 100 == 0:
            recording.add(event("a", "dog", second, second + 1))
        recording.evict(before=second - 9, events=3)
    assert sorted(recording.stills) == [1700, 1800, 1900, *range(1990, 2000)]
    assert (len(recording.events), len(curve(recording, "dog")), recording.for_page()["curvesFrom"]) == (3, 10, 1990)


def test_late_word_of_an_open_event_does_not_reopen_it():
    ended = event("a", "dog", 5, 9)
    recording = recording_of([ended])
    recording.add(LatestWindow(start=5, end=6, scores={}, events=[event("a", "dog", 5, 6, reason=OPEN)]))
    assert [(one.get("open"), one["detected"]) for one in recording.for_page()["events"]] == [(None, [5, 9])]


def test_a_killed_run_shows_its_open_event_and_the_next_run_apart(tmp_path):
    began = EventStart(source="porch", id=1, concept="dog", start=2.0, score=0.7)
    status = Status(source="porch", start=45, end=50, open=[OpenEvent(1, "dog", 2.0, [5, 48])])
    again = [header("porch", live=True, run="B"), event("porch", "cat", 1, 2), summary("porch", 9)]
    killed, whole = read_recordings(
        write_log(tmp_path / "a.jsonl", [header("porch", live=True), began, status, *again])
    )
    assert [(one["end"], one["score"], one["open"]) for one in killed.for_page()["events"]] == [(48, 0.7, True)]
    assert (killed.problem, whole.problem, len(whole.events)) == ("the log ends before the source does", None, 1)


def test_a_log_finds_its_video_and_not_another_of_the_same_name(tmp_path, monkeypatch):
    (tmp_path / "logs").mkdir()
    right = ffmpeg("-f lavfi -i color=s=32x32:d=5", tmp_path / "a.mp4")
    ffmpeg("-f lavfi -i color=s=32x32:d=2", tmp_path / "logs/a.mp4")
    monkeypatch.chdir(tmp_path / "logs")
    log = write_log(tmp_path / "logs/a.jsonl", [header("a.mp4", duration=5.0), summary("a.mp4", 5)])
    assert read_recordings(log)[0].media == right


@pytest.mark.parametrize(
    "rows", ["source,start,end,dog\na,0,1.5,0.5\n", "\ufeffSource; Start;End;Dog\r\n \r\na;0;1,5;0,5"]
)
def test_scores_are_read_as_written_and_as_a_spreadsheet_saves_them(tmp_path, rows):
    (tmp_path / "scores.csv").write_bytes(rows.encode())
    add_scores([recording := Recording("a")], tmp_path / "scores.csv")
    assert curve(recording, "dog") == [125, 125]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("path,labels\n", "line 1.*does not begin with source,start,end"),
        ("source,start,end,dog\na,0,1,high\n", "line 2.*'high'"),
        ("source,start,end,dog\na,0,1,7\n", "line 2.*from 0 to 1"),
        ("source,start,end,dog\na,0,1e9,1\n", "limit of 31 days"),
    ],
)
def test_wrong_scores_are_refused_with_the_cause(tmp_path, rows, cause):
    (tmp_path / "scores.csv").write_text(rows)
    with pytest.raises(StreamerError, match=cause):
        add_scores([Recording("a")], tmp_path / "scores.csv")


SOUND_LOG = [
    header("a", start_utc="2026-01-01T00:00:00.000Z"),
    scores("a", 0, dog=0.4),
    event("a", "dog", 1, 2, region=[0, 0, 1, 1]),
    Utterance(source="a", start=1, end=2, text="hello"),
    summary("a", 5),
]
FIELDS = [(number, field) for number, record in enumerate(SOUND_LOG) for field in to_dict(record)]


@given(
    st.sampled_from(FIELDS), st.sampled_from([None, "x", -1, 1e300, 10**400, float("nan"), [], ["x"], {}, {"a": []}])
)
def test_a_damaged_log_gives_a_message_or_a_page(tmp_path_factory, place, value):
    records = list(map(to_dict, SOUND_LOG))
    records[place[0]][place[1]] = value
    path = tmp_path_factory.getbasetemp() / "damaged.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    with contextlib.suppress(StreamerError):
        for recording in read_recordings(path):
            assert json.dumps(recording.for_page(), allow_nan=False)
