import json
import threading
from dataclasses import dataclass
from importlib.resources import files

import av
import jsonschema
import numpy as np
import pytest

import streamer
from streamer.model.concept import CalibratedClassifier, Concept
from streamer.model.model import Model
from streamer.model.scorers import Linear
from tests.support import concepts_in, eventually, ffmpeg, of_type, real_data, spans_in

SCHEMA = json.loads(files("streamer.events").joinpath("schema.json").read_text())


@dataclass(frozen=True, kw_only=True)
class Loudness(streamer.View, kind="test-loudness"):
    medium = "sound"

    def describe(self, second):
        return np.abs(second.sound).max().reshape(1, 1)


def beep_model(name="beep", bias=-5.0):
    voter = CalibratedClassifier(("loudness",), "sound", Linear(np.array([100], np.float32), bias))
    return Model("beeps", {"loudness": Loudness()}, {name: Concept({"loudness": voter})})


def without_run(records):
    return [{key: value for key, value in record.items() if key != "run"} for record in records]


def test_the_log_follows_its_schema_and_repeats_exactly(base_clip, general):
    records = list(streamer.annotate(base_clip, scores=True))
    for record in records:
        jsonschema.validate(record, SCHEMA)
    assert [records[0]["type"], records[-1]["type"]] == ["source", "summary"]
    assert {"chinese_building", "flower"} <= concepts_in(records)
    assert records[-1]["events"] == len(of_type(records, "start")) == len(of_type(records, "end"))
    assert without_run(records) == without_run(streamer.annotate(base_clip, scores=True))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(of_type(records, "start")[0] | {"type": "end"}, SCHEMA)


@pytest.mark.parametrize("seconds", [0.5, 2, 3, 3.5, 7.3])
def test_score_rows_cover_the_source_once(seconds, tmp_path):
    path = ffmpeg(f"-f lavfi -i sine=d={seconds}", tmp_path / "x.wav")
    rows = of_type(streamer.annotate(path, model=beep_model(), scores=True), "scores")
    edges = [0, *range(2, int(np.ceil(seconds)) - 1), seconds]
    assert [row["start"] for row in rows] == edges[:-1] and [row["end"] for row in rows] == pytest.approx(edges[1:])


def test_a_custom_view_is_saved_and_fires_at_the_right_time(tmp_path):
    path = ffmpeg("-f lavfi -i \"aevalsrc='0.3*sin(6000*t)*between(t,13.1,16.9):d=40'\"", tmp_path / "x.wav")
    streamer.save_model(beep_model(), tmp_path / "beep.model")
    (event,) = of_type(streamer.annotate(path, model=tmp_path / "beep.model"), "end")
    assert (event["start"], event["end"], event["detected"], event["reason"]) == (9, 21, [12, 18], "ended")
    assert event["views"].keys() == {"sound"}


def test_a_later_model_wins_and_thresholds_apply(base_clip):
    deaf = beep_model(bias=-500.0)
    assert concepts_in(streamer.annotate(base_clip, model=[deaf, beep_model()])) == {"beep"}
    assert not concepts_in(streamer.annotate(base_clip, model=[beep_model(), deaf]))
    models = [beep_model("smoke_alarm"), beep_model("other")]
    assert concepts_in(streamer.annotate(base_clip, model=models, concepts="Smoke alarm")) == {"smoke_alarm"}
    header = next(streamer.annotate(base_clip, model=models, threshold={"": 0.9, "OTHER": 0.2}))
    assert header["settings"]["thresholds"] == {"smoke_alarm": 0.9, "other": 0.2}


def test_duration_stops_open_events(base_clip):
    records = list(streamer.annotate(base_clip, model=beep_model(), duration=5.5))
    assert [(end["end"], end["reason"]) for end in of_type(records, "end")] == [(5.5, "stopped")]
    assert (records[-1]["seconds"], records[-1]["complete"]) == (5.5, True)


def test_a_recording_time_gives_clock_times(base_clip, tmp_path):
    path = ffmpeg(f"-i {base_clip} -c copy -metadata creation_time=2026-05-01T10:00:00Z", tmp_path / "x.mp4")
    (event,) = of_type(streamer.annotate(path, model=beep_model(), pad=30), "end")
    assert (event["start_utc"], event["end_utc"]) == ("2026-05-01T10:00:00.000Z", "2026-05-01T10:00:12.000Z")


def test_one_bad_source_raises_and_one_among_several_does_not(base_clip, tmp_path):
    with pytest.raises(streamer.SourceError, match=r"gone\.mp4: no such file"):
        list(streamer.annotate(tmp_path / "gone.mp4", model=beep_model()))
    records = list(streamer.annotate([tmp_path / "gone.mp4", base_clip, base_clip], model=beep_model()))
    assert (len(of_type(records, "error")), len(of_type(records, "summary"))) == (1, 1)


def test_leaving_early_ends_the_reading_thread(tmp_path):
    path = ffmpeg("-f lavfi -i sine=d=300:r=8000", tmp_path / "x.wav")
    before = set(threading.enumerate())
    records = streamer.annotate(path, model=beep_model())
    next(records)
    assert set(threading.enumerate()) > before
    records.close()
    eventually(lambda: set(threading.enumerate()) <= before)


def decoded(path):
    with av.open(path) as container:
        frames = [(frame.to_ndarray(format="rgb24"), frame.time) for frame in container.decode(video=0)]
    with av.open(path) as container:
        return frames, np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])


def pushed(frames, sound, chunk, sound_lead=0.0):
    annotator, records, sent = streamer.Annotator(sample_rate=44100, scores=True), [], 0
    for frame, time in [*frames, (None, np.inf)]:
        while sent < len(sound) and sent / 44100 <= time + sound_lead:
            records += annotator.push_sound(sound[sent : (sent := sent + chunk)]).records
        records += (annotator.close() if frame is None else annotator.push_frame(frame, time)).records
    return without_run(records)


def test_chunk_size_never_changes_a_result(base_clip, general):
    frames, sound = decoded(base_clip)
    sound = sound + np.random.default_rng(0).normal(0, 0.02, len(sound)).astype(np.float32)
    reference = pushed(frames, sound, 1024)
    for chunk, lead in [(333, 0.0), (44100, -5.0), (10**7, 0.0)]:
        assert pushed(frames, sound, chunk, lead) == reference
    found, from_file = spans_in(reference), spans_in(streamer.annotate(base_clip))
    for concept in ("chinese_building", "flower"):
        np.testing.assert_allclose(found[concept], from_file[concept], atol=1)


def test_each_frame_is_answered_at_the_stated_lag(base_clip, general):
    annotator = streamer.Annotator(pad=0)
    updates = {time: annotator.push_frame(frame[..., ::-1], time, order="bgr") for frame, time in decoded(base_clip)[0]}
    assert all(update.time is None for time, update in updates.items() if time < 3)
    assert all(1.49 < time - update.time < 2.5 for time, update in updates.items() if time >= 3)
    assert updates[4].active == {"chinese_building"} and updates[11].active == {"flower"}
    assert updates[11].scores["flower"] > updates[4].scores["flower"]


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda a: a.push_frame(np.zeros((9, 9, 3)), 0), "uint8"),
        (lambda a: a.push_frame(np.zeros((9, 9, 4), np.uint8), 0), "height, width, 3"),
        (lambda a: [a.push_frame(np.zeros((9, 9), np.uint8), time) for time in (1, 0)], "in order"),
        (lambda a: a.push_frame(np.zeros((9, 9), np.uint8), float("nan")), "seconds from the start"),
        (lambda a: a.push_sound(np.zeros(9)), "sample_rate"),
        (lambda a: a.push_frame(None, 0), "NumPy array, not NoneType"),
        (lambda a: a.push_frame(np.zeros((9, 9), np.uint8), None), "seconds from the start"),
        (lambda a: a.push_frame(np.zeros((9, 9, 3), np.uint8), 0, order="yuv"), "'rgb' or 'bgr'"),
        (lambda a: streamer.Annotator(sample_rate=0), "sample_rate is in Hz"),
        (lambda a: streamer.Annotator(sample_rate="high"), "sample_rate is in Hz"),
        (lambda a: streamer.Annotator(treshold=0.5), "did you mean 'threshold'"),
        (lambda a: streamer.annotate("x.mp4", concept="dog"), "did you mean 'concepts'"),
        (lambda a: streamer.evaluate("x.csv", pads=1), "did you mean 'pad'"),
        (lambda a: streamer.train("x.csv", view="text"), "did you mean 'views'"),
        (lambda a: streamer.annotate(None), "a source is"),
        (lambda a: streamer.annotate("x.mp4", threshold="high"), "threshold must be"),
        (lambda a: streamer.annotate("x.mp4", concepts=3), "concepts must be"),
        (lambda a: streamer.annotate("x.mp4", model=3), "model must be"),
        (lambda a: streamer.annotate("x.mp4", pad=float("nan")), "pad must be"),
        (lambda a: streamer.annotate("x.mp4", jobs=0), "jobs must be"),
        (lambda a: [a.close(), a.close()], "closed"),
    ],
)
def test_misuse_of_an_annotator_names_the_cause(misuse, message):
    with pytest.raises(streamer.UsageError, match=message):
        misuse(streamer.Annotator(model=beep_model()))


def test_settings_are_taken_as_they_are_meant(base_clip):
    loose = {"threshold": "0.5", "concepts": None, "pad": np.float32(1), "gap": "1,5", "duration": None}
    header = next(streamer.annotate(base_clip, model=beep_model(), **loose))
    assert header["settings"] == {"pad": 1, "gap": 1.5, "thresholds": {"beep": 0.5}}
    streamer.Annotator(model=beep_model()).push_frame(np.zeros((9, 9, 3), np.uint8), 0, order="BGR")


def heard(samples):
    annotator = streamer.Annotator(model=beep_model(), sample_rate=16_000.0, pictures=False)
    for chunk in np.split(samples, 30):
        annotator.push_sound(chunk)
    return annotator.close().records[-1]["sound_level"]


TONE = 0.5 * np.sin(np.arange(48_000))


@pytest.mark.parametrize(("kind", "scale"), [("f4", 1), ("i2", 2**15), ("i4", 2**31), ("i8", 2**63)])
def test_samples_of_any_type_are_heard_at_their_level(kind, scale):
    assert heard((TONE * float(scale)).astype(kind)) == pytest.approx(-9, abs=0.1)


@pytest.mark.parametrize("kind", ["f4", "f8", "i4", "i8"])
def test_16_bit_samples_in_a_wider_type_are_refused(kind):
    with pytest.raises(streamer.UsageError, match="push int16"):
        heard((TONE * 32767).astype(kind))


@pytest.mark.parametrize(
    ("clip", "present"), [("flower.mp4", {"flower"}), ("people-one-by-one.mp4", {"person", "motion"})]
)
def test_real_clips(clip, present, general):
    assert present <= concepts_in(streamer.annotate(real_data(f"clips/{clip}")))


def test_an_exposure_change_is_no_motion(general):
    assert "motion" not in concepts_in(streamer.annotate(real_data("clips/brightness-change.avi")))


def test_dir_lists_the_api():
    assert {"annotate", "Annotator", "train", "evaluate", "load_model", "events_dataframe"} <= set(dir(streamer))
    assert dir(streamer) == sorted(streamer.__all__)
    assert all(getattr(streamer, name).__name__ == name for name in dir(streamer))


def test_a_model_is_shown_in_one_line():
    assert repr(beep_model()) == "<Model 'beeps': beep>"
    (line,) = repr(streamer.load_model("general")).splitlines()
    assert "general" in line and len(line) < 200


def test_concepts_that_need_no_stream_of_the_file_still_get_its_seconds(base_clip, general, tmp_path):
    path = ffmpeg(f"-i {base_clip} -an -c copy", tmp_path / "silent.mp4")
    path.with_suffix(".srt").write_text("1\n00:00:05,000 --> 00:00:06,000\nA horse!\n")
    every, horse, siren = (
        list(streamer.annotate(path, keywords="horse", concepts=concepts)) for concepts in ((), "horse", "siren")
    )
    assert spans_in(horse) == {"horse": spans_in(every)["horse"]}
    assert [(of_type(one, "gap"), one[-1]["analysed"]) for one in (horse, siren)] == [([], 12)] * 2
