"""Models saved by earlier releases keep opening, and keep their scores. Never replace the files in saved/."""

import json
from pathlib import Path

import numpy as np
import pytest

import streamer
from streamer.model.file import FORMAT
from tests.support import of_type, require_networks

SAVED = Path(__file__).parent / "saved"


def scores_of(model):
    """Four seconds of a disc that crosses stripes, under a rising tone in noise."""
    annotator = streamer.Annotator(model=model, sample_rate=16_000, scores=True)
    time = np.arange(64_000) / 16_000
    noise = np.random.RandomState(0).normal(0, 0.01, len(time))
    records = annotator.push_sound(0.2 * np.sin(2 * np.pi * (300 + 100 * time) * time) + noise).records
    y, x = np.mgrid[:240, :320]
    for tenth in range(40):
        frame = np.stack([x // 20 % 2 * 90 + 60, y // 2 + 40, (x + y) // 3], axis=-1).astype(np.uint8)
        frame[np.hypot(x - 40 - 6 * tenth, y - 120 - 50 * np.sin(tenth / 2)) < 25] = (250, 220, 30)
        records += annotator.push_frame(frame, tenth / 10).records
    return of_type(records + annotator.close().records, "scores")[0]["scores"]


@pytest.mark.parametrize("name", ["format-1-listening", *(f"format-{n}" for n in range(1, FORMAT + 1))])
def test_a_saved_model_keeps_its_scores(name):
    model = streamer.load_model(SAVED / f"{name}.model")
    require_networks(*model.views.values())
    expected = json.loads((SAVED / f"{name}.json").read_text())
    assert scores_of(model) == pytest.approx(expected, abs=0.05)
