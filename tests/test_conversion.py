"""A log gives the exports that its run would have."""

import json
import re
import shutil

import pytest

import streamer
from streamer.errors import StreamerError, UsageError
from streamer.events.records import to_dict
from streamer.outputs.formats import FORMATS
from streamer.outputs.log import to_json
from tests.objects.stage import ColourDetector
from tests.outputs.made import duration, end, header, log_of, ramp, start
from tests.outputs.test_objects import SETTINGS
from tests.outputs.test_objects import video as video
from tests.support import cli, of_type, parse_log

otio = pytest.importorskip("opentimelineio")


@pytest.fixture(autouse=True)
def workplace(monkeypatch, tmp_path):
    monkeypatch.setattr("streamer.analyzers.objects.open_detector", lambda _: ColourDetector())
    monkeypatch.chdir(tmp_path)


def annotate(**outputs):
    return list(streamer.annotate("a.mp4", **SETTINGS | {"concepts": "motion", "shots": True} | outputs))


def write(path, records):
    path.write_text("".join(to_json(to_dict(record)) + "\n" for record in records))
    return path


def test_every_format_is_as_annotate_writes_it(video, tmp_path):
    shutil.copy(video, "a.mp4")
    assert {"end", "leave", "shot"} <= {record["type"] for record in annotate(output="log.jsonl")}
    streamer.convert("log.jsonl", "log.json")
    for form in FORMATS.values():
        annotate(output=f"direct{form.suffix}")
        streamer.convert("log.json", f"converted{form.suffix}")
        direct, converted = ((tmp_path / f"{way}{form.suffix}").read_text() for way in ("direct", "converted"))
        assert len(direct) > 100 and re.sub('"run":"\\w+"', "", direct) == re.sub('"run":"\\w+"', "", converted)


def test_the_command_makes_an_overlay_and_clips_from_another_folder(tmp_path):
    (tmp_path / "shoot").mkdir()
    ramp(tmp_path / "shoot/a.mp4")
    write(tmp_path / "shoot/a.jsonl", log_of("a.mp4", [("dog", 4.0, 9.0)], duration=12.0))
    result = cli("convert", "shoot", "--overlay", "drawn.mp4", "--clips", "clips")
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
    assert list(map(duration, ["drawn.mp4", *(tmp_path / "clips").iterdir()])) == pytest.approx([12, 5], abs=0.2)
    assert cli("convert", "shoot/a.jsonl", "--format", "csv").stdout.splitlines()[1].startswith("a.mp4,1,dog,4.0,9.0")
    assert cli("convert", "shoot/a.jsonl").returncode == 2


def test_a_log_without_a_timebase_takes_its_file_s_and_one_with_it_needs_no_file(tmp_path):
    video = ramp(tmp_path / "a.mov", "-r 50 -timecode 01:00:00:00")
    old = write(tmp_path / "old.jsonl", log_of("a.mov", [("dog", 4.0, 9.0)]))
    streamer.convert(old, "old.edl")
    assert "01:00:04:00 01:00:09:00" in (tmp_path / "old.edl").read_text()
    list(streamer.annotate("a.mov", concepts="none", shots=True, output="new.jsonl"))
    video.unlink()
    streamer.convert("new.jsonl", "new.edl")
    assert "01:00:00:00 01:00:12:00" in (tmp_path / "new.edl").read_text()
    for log, output in [(old, "old.edl"), ("new.jsonl", "a.frames.csv")]:
        with pytest.raises(StreamerError, match=r"needs a\.mov, which is not here"):
            streamer.convert(log, output)


def test_a_camera_s_log_has_sources_and_runs_to_choose_from_and_clips_for_a_timeline(tmp_path):
    (tmp_path / "clips").mkdir()
    records = []
    for name, run in [("porch", "A"), ("yard", "A"), ("porch", "B")]:
        event = end(name, 1, f"dog_{name}_{run}".lower(), 1.0, 13.0)
        event.clip, event.clip_start = f"clips/{name}{run}.mp4", 1.0
        records += [header(name, live=True, run=run), start(name, 1, event.concept, 1.0), event]
    log = write(tmp_path / "events.jsonl", records)
    with pytest.raises(UsageError, match="choose with --source from porch, yard"):
        streamer.convert(log, "a.srt")
    with pytest.raises(UsageError, match="choose with --run from A, B"):
        streamer.convert(log, "a.srt", source="porch")
    streamer.convert(log, "a.srt", source="porch", run="B")
    assert re.findall(r"dog\w+", (tmp_path / "a.srt").read_text()) == ["dog_porch_b"]
    with pytest.raises(StreamerError, match="made of its --clips"):
        streamer.convert(log, "a.otio")
    assert not (tmp_path / "a.otio").exists()
    shutil.copy(ramp(tmp_path / "clips/porchA.mp4"), "clips/porchB.mp4")
    streamer.convert(log, "a.otio", source="porch")
    clips = otio.adapters.read_from_file("a.otio").video_tracks()[0]
    assert [(clip.name, clip.duration().value) for clip in clips] == [("porchA", 300), ("porchB", 300)]


def test_a_log_that_was_cut_short_converts_as_far_as_it_goes_and_only_chooses(tmp_path, caplog):
    log = write(tmp_path / "a.jsonl", log_of("a.mp4", [("dog", 1.0, 3.0), ("car", 4.0, 9.0)]))
    log.write_text(log.read_text()[: log.read_text().rindex('"peak"')])
    streamer.convert(log, "b.jsonl")
    records = parse_log((tmp_path / "b.jsonl").read_text())
    assert len(of_type(records, "end")) == 1 and not records[-1]["complete"] and "the log ends before" in caplog.text
    streamer.convert(log, "c.json", only="shots")
    assert [record["type"] for record in json.loads((tmp_path / "c.json").read_text())] == ["source", "summary"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "holds no source"),
        ("a,b\n1,2\n", {}, "line 1: not a record"),
        ('{"type":"gap","source":"a","start":1,"end":2,"reason":""}\n', {}, "`source` record of a is missing"),
        ('LOG{"type":"end","source":"a.mp4"}\n', {}, "a record is damaged"),
        ("LOG", {"output": "a.jsonl"}, "is an input"),
        ("LOG", {"output": "notes.txt"}, "would be overwritten"),
        ("LOG", {"output": "new.mp4"}, "media file"),
        ("LOG", {"format": "mot"}, "--objects"),
        ("LOG", {"only": "shot"}, "did you mean 'shots'"),
        ("LOG", {"source": "b.mp4"}, "did you mean 'a.mp4'"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_lost(text, options, message, tmp_path):
    log = write(tmp_path / "a.jsonl", log_of("a.mp4", [("dog", 1.0, 3.0)]))
    streamer.convert(log, "out.csv")
    log.write_text(text.replace("LOG", log.read_text()))
    (tmp_path / "notes.txt").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(StreamerError, match=message):
        streamer.convert(log, **{"output": "out.csv"} | options)
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}
