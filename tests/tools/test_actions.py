import numpy as np
import pytest
from scipy.special import expit

import streamer
from streamer.model.file import load_model
from streamer.training.labels import Row
from tests.support import concepts_in, ffmpeg, real_data, require_networks
from tools.actions.earning import earned_thresholds
from tools.actions.examples import action_rows, at_other_distances, in_spans


@pytest.fixture(scope="module")
def model():
    model = load_model("actions")
    require_networks(*model.views.values())
    return model


def test_a_class_ships_well_above_its_false_positives_or_not_at_all(tmp_path):
    names = ["archery", "dancing", "waving"]
    rows = [Row(tmp_path / "a.mp4", present={name: None}, complete=True, group=name) for name in names]
    rows += [Row(tmp_path / "b.jpg", complete=True, group=str(number)) for number in range(500)]
    random = np.random.default_rng(0)
    ordinary = expit(random.exponential(0.5, (15 * 500, 3)) + np.array([-2, 0, -9]))
    peaks = np.zeros((len(rows), 3, 2))
    peaks[:3, :, 0], peaks[3:, :, 1] = np.diag([0.99, 0.9, 0.6]), ordinary[:500]  # false only without their sound
    thresholds = earned_thresholds(rows, names, peaks)
    assert thresholds.keys() == {"archery", "waving"}
    assert ordinary[:500, 0].max() < thresholds["archery"]
    assert np.sum(ordinary[:, 0] > thresholds["archery"]) <= 5


@pytest.mark.parametrize(
    "inputs",
    [
        "-f lavfi -i color=black:d=4 -f lavfi -i anoisesrc=d=4",
        "-f lavfi -i testsrc2=d=4 -f lavfi -i sine=d=4",
        "-f lavfi -i smptebars=d=4,noise=alls=30:allf=t",
    ],
)
def test_test_patterns_show_no_action(inputs, model, tmp_path):
    clip = ffmpeg(f"{inputs} -preset ultrafast", tmp_path / "a.mp4")
    assert concepts_in(streamer.annotate(clip, model=model)) == set()


@pytest.mark.parametrize(
    ("clip", "expected"),
    [
        ("weizmann/jack/moshe_jack.mp4", {"jumping_jacks"}),
        ("ucf10/band_marching/g01c1.mp4", {"band_marching"}),
        ("clips/flower.mp4", set()),
    ],
)
def test_held_out_clips(clip, expected, model):
    assert concepts_in(streamer.annotate(real_data(clip), model=model)) == expected


def test_no_group_is_both_trained_on_and_held_out():
    real_data("ucf10")
    rows = action_rows()
    held_out = {row.group for row in rows if row.split == "test"}
    assert len(held_out) > 100
    assert held_out.isdisjoint(row.group for row in rows if row.split != "test")


def test_spans_and_rescaled_copies_stay_in_their_clips_group(tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMER_CACHE", str(tmp_path))
    real_data("everyday")
    dance, wave = (next(row for row in action_rows() if name in row.present) for name in ("dancing", "waving"))
    assert [(row.start, row.end, row.group) for row in in_spans([dance])] == [
        (start, end, dance.group) for start, end in [(0, 3), (3, 6), (6, None)]
    ]
    assert [(row.path.is_file(), row.group) for row in at_other_distances([wave])] == [(True, wave.group)] * 2
