import csv

import pytest

import streamer
from tests.support import ffmpeg, of_type
from tests.test_api import beep_model


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A folder with the log and CSV of two beeps, and their records."""
    folder = tmp_path_factory.mktemp("frames")
    path = ffmpeg("-f lavfi -i \"aevalsrc='0.3*sin(6000*t)*between(mod(t,20),8.1,11.9):d=40'\"", folder / "x.wav")
    list(streamer.annotate(path, model=beep_model(), output=folder / "events.csv"))
    return folder, list(streamer.annotate(path, model=beep_model(), scores=True, output=folder / "log.jsonl"))


def test_events_are_the_rows_of_the_csv(run):
    folder, records = run
    table = streamer.events_dataframe(iter(records))
    rows = list(csv.DictReader((folder / "events.csv").read_text().splitlines()))
    assert list(table.columns) == list(rows[0]) and list(table.concept) == ["beep", "beep"]
    for column in ("start", "end", "detected_start", "detected_end", "peak", "score", "sound"):
        assert list(table[column]) == [float(row[column]) for row in rows]


@pytest.mark.parametrize("given_as", [str, lambda path: path], ids=["text", "path"])
def test_events_from_a_log(run, given_as):
    folder, records = run
    assert streamer.events_dataframe(given_as(folder / "log.jsonl")).equals(streamer.events_dataframe(records))


def test_scores_have_a_column_for_each_concept(run):
    table, rows = streamer.scores_dataframe(run[1]), of_type(run[1], "scores")
    assert list(table.columns) == ["source", "start", "end", "beep"] and len(table) == len(rows) > 30
    assert list(table.beep) == [row["scores"]["beep"] for row in rows]
    assert (table.start.iloc[0], table.end.iloc[-1]) == (0, 40)


def test_empty_tables_keep_their_columns(run):
    folder, records = run
    events = streamer.events_dataframe(record for record in records if record["type"] != "end")
    assert events.empty and list(events.columns) == list(streamer.events_dataframe(records).columns)
    scores = streamer.scores_dataframe(folder / "log.jsonl")  # a log holds no scores
    assert scores.empty and list(scores.columns) == ["source", "start", "end"]
