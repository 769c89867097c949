"""A tracked visitor in every output, through the whole pipeline."""

import contextlib
import csv
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

import streamer
from streamer.outputs.formats import FORMATS
from streamer.outputs.rows import EVENT_COLUMNS
from streamer.outputs.tables import SCORES, ScoresCsv
from streamer.speech.subtitles import OWN_WEBVTT_HEADER
from tests.objects.stage import HEIGHT, RED, WIDTH, Actor, ColourDetector, draw, walk
from tests.outputs.made import INSTALLED_FORMATS, duration, enter, exported, leave, played, summary, tracking
from tests.outputs.receiver import receiver
from tests.support import ffmpeg, free_port, of_type

# It is in the zone from 3 s to 5 s, and crosses the line leftwards at 4 s.
VISITOR = Actor(RED, walk((1, 0.8, 0.9), (7, 0.2, 0.9)))
PORCH, GATE = "0.4,0.7 0.6,0.7 0.6,1 0.4,1", "0.5,0.3 0.5,1"
SETTINGS = {"concepts": "none", "objects": "person", "zone": {"porch": PORCH}, "line": {"gate": GATE}, "linger": 1}


@pytest.fixture(autouse=True)
def detector(monkeypatch):
    monkeypatch.setattr("streamer.analyzers.objects.open_detector", lambda _: ColourDetector())


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    raw = tmp_path_factory.mktemp("visit") / "frames.rgb"
    raw.write_bytes(b"".join(draw([VISITOR], frame / 10).tobytes() for frame in range(100)))
    options = f"-f rawvideo -pix_fmt rgb24 -s {WIDTH}x{HEIGHT} -r 10 -i {raw} -pix_fmt yuv420p -crf 12 -g 10"
    return ffmpeg(options, raw.with_name("visit.mp4"))


@pytest.fixture(params=["file", "cameras file"])
def source(request, video, tmp_path):
    if request.param == "file":
        return video
    (tmp_path / "cameras.toml").write_text(f'[camera.door]\nurl = "{video}"\n')
    return tmp_path / "cameras.toml"


def annotate(source, **more):
    return list(streamer.annotate(str(source), **SETTINGS | more))


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.mark.parametrize("form", INSTALLED_FORMATS)
def test_every_format_is_written_and_known_again(form, source, video, tmp_path):
    output = tmp_path / f"out{FORMATS[form].suffix}"
    annotate(source, output=output)
    assert FORMATS[form].kind.recognises(output)
    expected = {
        "text": "person 1 crossed gate (in)",
        "vtt": "person 1 in porch",
        "edl": "PERSON 1 CROSSED GATE",
        "frames": ",person:1\n",
    }
    expected |= {"label-studio": json.dumps(str(video)), "mot": "\n40,1,"}
    assert expected.get(form, "cross") in output.read_text()


@pytest.mark.parametrize("form", INSTALLED_FORMATS)
@pytest.mark.parametrize("objects", ["person", "dog"])
def test_an_archive_resumes_whether_or_not_anything_came(form, objects, video, tmp_path, monkeypatch):
    (pool := ThreadPoolExecutor(1)).size = 1  # a worker process would not have the drawn scene's detector
    monkeypatch.setattr("streamer.workers.executor", lambda *_: contextlib.nullcontext(pool))
    options = {"objects": objects, "duration": 3, "output": tmp_path, "format": form}
    assert bool(of_type(annotate(video, **options), "enter")) == (objects == "person")
    assert not annotate(video, **options)


def test_scores_without_concepts_are_known_again(tmp_path):
    with (tmp_path / "scores.csv").open("w") as stream:
        ScoresCsv(stream, [])
    assert SCORES.recognises(tmp_path / "scores.csv")
    (tmp_path / "mine.csv").write_text("source,start,end\na.mp4,1,2\n")
    assert not SCORES.recognises(tmp_path / "mine.csv")


def test_the_table_has_visits_and_moments_after_the_released_columns(video, tmp_path):
    records = annotate(video, output=tmp_path / "out.csv")
    rows, table = rows_of(tmp_path / "out.csv"), streamer.events_dataframe(records)
    assert list(rows[0]) == list(table.columns) == [*EVENT_COLUMNS, "type", "track", "zone", "line", "direction"]
    spans = {(row["type"], row["zone"], row["direction"]): (float(row["start"]), float(row["end"])) for row in rows}
    expected = {("visit", "", ""): (1, 7), ("visit", "porch", ""): (3, 5), ("cross", "", "in"): (4, 4)}
    expected["linger", "porch", ""] = (4, 4)
    assert spans == {key: pytest.approx(span, abs=0.5) for key, span in expected.items()}
    assert list(table.score) == [float(row["score"]) for row in rows]


def test_object_records_as_a_flat_table(video, tmp_path):
    records = annotate(video, output=tmp_path / "log.jsonl")
    table, (cross,) = streamer.objects_dataframe(tmp_path / "log.jsonl"), of_type(records, "cross")
    assert sorted(table.type) == ["cross", "enter", "enter", "leave", "leave", "linger"]
    row = table[table.type == "cross"].iloc[0]
    assert [row.time, row.line, row.left, row.top, row.right, row.bottom] == [cross["time"], "gate", *cross["box"]]
    assert list(streamer.objects_dataframe([]).columns) == list(table.columns)


def test_a_visit_s_clock_times():
    record = leave("porch", 1, 2.0, 12.5, time_utc="2027-01-02T00:00:05.000Z")
    (row,) = csv.DictReader(exported("csv", [record]).splitlines())
    assert (row["start_utc"], row["end_utc"]) == ("2027-01-01T23:59:54.500Z", "2027-01-02T00:00:05.000Z")


@pytest.mark.parametrize("live", [False, True])
def test_cues_keep_their_times_when_records_come_late(live):
    records = [tracking("a", live=live), enter("a", 1, 5.0), leave("a", 1, 5.0, 6.0), enter("a", 2, 3.0)]
    text = exported("vtt", [*records, leave("a", 2, 3.0, 9.0), summary("a", 10)])
    cues = "00:00:03.000 --> 00:00:09.000\nperson 2\n\n00:00:05.000 --> 00:00:06.000\nperson 1\n\n"
    assert text == f"{OWN_WEBVTT_HEADER}\n\n{cues}"


def test_the_overlay_and_clips_show_the_visit(source, tmp_path):
    annotate(source, overlay=tmp_path / "out.mp4", clips=tmp_path / "clips", pad=1)
    (clip,) = (tmp_path / "clips").glob("*.mp4")
    assert clip.name.endswith("_person-track1.mp4") and duration(clip) == pytest.approx(4, abs=0.5)
    pixels = played(tmp_path / "out.mp4", "-pix_fmt rgb24 -f rawvideo")
    frames = np.frombuffer(pixels, np.uint8).reshape(-1, HEIGHT, WIDTH, 3).astype(int)
    blue = frames[..., 2] - frames[..., 0] > 40  # the colour of the first track, and of the line
    for frame in (20, 25, 55, 60):
        columns = np.flatnonzero(blue[frame, 150]) / WIDTH
        columns = columns[abs(columns - 0.5) > 0.02]
        assert (columns.min(), columns.max()) == pytest.approx(VISITOR.box(frame / 10)[::2], abs=0.025)
    arrow = np.flatnonzero(blue[0, round(0.65 * HEIGHT)]) / WIDTH
    assert arrow.min() < 0.42 and arrow.max() < 0.52  # the way that was counted as "in"
    counts = frames[:, :50, 200:].astype(np.uint8)
    change = [(cv2.absdiff(counts[one], counts[other]) > 90).sum() for one, other in ((80, 95), (15, 95))]
    assert change[0] == 0 < change[1]


def test_a_recording_is_never_replaced_by_its_overlay(video, tmp_path):
    (tmp_path / "cameras.toml").write_text(f'[camera.door]\nurl = "{shutil.copy(video, tmp_path)}"\n')
    with pytest.raises(streamer.UsageError, match="is an input"):
        annotate(tmp_path / "cameras.toml", overlay=tmp_path / video.name, force=True)


def test_a_webhook_and_a_broker_get_every_record(source, broker):
    with receiver(port := free_port()) as accepted:
        records = annotate(source, webhook=f"http://127.0.0.1:{port}/", mqtt=broker.url)
    assert [record for _, record in accepted] == [record | {"run": records[0]["run"]} for record in records]
    broker.wait_for("streamer/files/availability", "offline")
    assert broker.records("streamer/files/events") == [record for _, record in accepted]
    assert broker.payloads("streamer/files/zone/porch/occupancy") == ["OFF", "ON", "OFF"]
    assert broker.retained()["streamer/files/line/gate/in"] == "1"


def test_label_studio_gets_the_track_as_a_moving_box(video, tmp_path):
    annotate(video, output=tmp_path / "a.label-studio.json")
    (task,) = json.loads((tmp_path / "a.label-studio.json").read_text())
    (region,) = task["predictions"][0]["result"]
    keys = region["value"]["sequence"]
    assert region["value"] == {"framesCount": 100, "duration": 10, "sequence": keys, "labels": ["person"]}
    assert [key["enabled"] for key in keys] == [True] * (len(keys) - 1) + [False]
    for frame in (21, 41, 61):
        x, y, width, height = (
            np.interp(frame, [key["frame"] for key in keys], [key[name] / 100 for key in keys])
            for name in ("x", "y", "width", "height")
        )
        assert [x, y, x + width, y + height] == pytest.approx(VISITOR.box((frame - 1) / 10), abs=0.03)
