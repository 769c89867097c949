import numpy as np
import pytest
from sklearn.metrics import average_precision_score

import streamer
from streamer.model.concept import CalibratedClassifier, Concept
from streamer.model.model import Model
from streamer.model.scorers import Linear
from streamer.training.features import extract_features
from streamer.training.replay import replay, views_to_replay
from streamer.training.table import LabelsError
from tests.support import cli, ffmpeg, of_type, photo
from tests.training.made import BANDS, folders, sound, table


def listening_to(band):
    return Concept(
        {"bands": CalibratedClassifier(("bands",), "sound", Linear(np.eye(20, dtype=np.float32)[band] * 20, -11.0))}
    )


MODEL = Model("tones", BANDS, {"hum": listening_to(1), "beep": listening_to(12)})


def test_events_are_counted_against_the_spans(tmp_path):
    """One found, one false, one missed, and one in time that has no labels."""
    sound(tmp_path / "a.wav", [*["low"] * 5, *[""] * 15, *["low+mid"] * 5, *[""] * 25, *["low"] * 5])
    lines = "a.wav,none,5,35", "a.wav,hum,0,5", "a.wav,hum,35,40"
    report = streamer.evaluate(table(tmp_path / "l.csv", "path,labels,start,end", *lines), MODEL)
    assert report["concepts"].keys() == {"hum"}
    assert (report["event_precision"], report["event_recall"], report["accuracy"]) == (0.5, 0.5, None)
    assert report["false_events_per_hour"] == pytest.approx(3600 / 40)
    windows = of_type(list(streamer.annotate(tmp_path / "a.wav", model=MODEL, scores=True)), "scores")
    labelled = [(not 5 <= w["start"] < 35, w["scores"]["hum"]) for w in windows if w["start"] < 40]
    assert report["mean_ap"] == pytest.approx(average_precision_score(*zip(*labelled, strict=True)), abs=0.01)


def test_accuracy_is_per_file_and_only_the_test_split_counts(tmp_path):
    folders(tmp_path, count=3, hum="low", beep="high", none="")
    lines = ["hum/0.wav,hum,test", "hum/1.wav,beep,test", "beep/0.wav,beep,test", "none/0.wav,none,test"]
    report = streamer.evaluate(table(tmp_path / "l.csv", "path,labels,split", *lines, "hum/2.wav,beep,train"), MODEL)
    assert (report["accuracy"], report["files"]) == (0.75, 4)


def test_labels_that_the_model_does_not_know(tmp_path):
    with pytest.raises(LabelsError, match="did you mean 'hum'"):
        streamer.evaluate(folders(tmp_path, count=1, humm="low"), MODEL)


def test_cached_features_give_the_scores_of_annotation_with_its_cascade_and_detector(tmp_path, general):
    moving = f"-f lavfi -i color=gray:s=480x320:r=10:d=6 -i '{photo('flower')}' -f lavfi -i sine=d=6"
    clip = ffmpeg(f"{moving} -filter_complex '[1]scale=110:80[s];[0][s]overlay=20+50*t:100'", tmp_path / "a.mp4")
    model = streamer.load_model(general)
    [described] = extract_features([clip], views_to_replay(model))
    replayed = [window for window, _ in replay(model, described)]
    annotated = of_type(list(streamer.annotate(clip, scores=True, every_frame=True)), "scores")
    for window, record in zip(replayed, annotated, strict=True):
        scores = {name: score.probability for name, score in window.scores.items()}
        assert scores == pytest.approx(record["scores"], abs=0.01)


def test_one_recording_is_split_by_time_and_its_figures_come_with_counts(tmp_path):
    quiet, low = [""] * 10, ["low"] * 5
    sound(tmp_path / "a.wav", [*low, *quiet, *low, *quiet, *low, *quiet, *quiet, *low, *quiet])
    spans = "hum,0,5,", "none,6,14,", "hum,15,20,", "hum,30,35,test", "none,40,70,test"
    labels = table(tmp_path / "l.csv", "path,labels,start,end,split", *(f"a.wav,{span}" for span in spans))
    report = streamer.evaluate(labels, streamer.train(labels, views=BANDS))
    assert (report["recalled"], report["false_events"], report["seconds"]) == (1, 1, 35)
    # The tabulated 95% limits for a Poisson count of one.
    assert report["false_events_per_hour_interval"] == pytest.approx([0.0253 * 3600 / 35, 5.572 * 3600 / 35], rel=1e-3)


def test_the_commands_print_how_little_a_figure_rests_on(tmp_path):
    clips, model = folders(tmp_path / "clips", hum="low", none=""), tmp_path / "m.model"
    assert "(4 with, 4 without)" in cli("train", clips, "-o", model, "--views", "audio_words").stdout
    printed = cli("evaluate", clips, "--model", model).stdout
    assert "(4 of 4)" in printed and "(0 in 24 s; 95% interval 0.0 to 553.3)" in printed
