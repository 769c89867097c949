"""Measures a model's heard concepts through the real pipeline, on recordings that were held out.

python -m tools.general.heard_figures [MODEL]
"""

import collections
import dataclasses
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import av
import numpy as np

import streamer
from streamer.arrays import Array
from streamer.media.second import SAMPLE_RATE
from streamer.model.file import load_model
from streamer.model.model import Model
from streamer.training.calibration import average_precision
from streamer.training.labels import Row
from tools.general.heard import CONCEPTS
from tools.general.recordings import HEARD, group_of, read_samples, rows
from tools.general.wind import in_wind

QUIET = 10 ** (-25 / 20)
WINDS = (0, 10)  # in dB over each clip


def figures(model: Model) -> str:
    """Markdown: a table for the clips of sound, and a line for the soundtracks of ordinary video."""
    model = _listening(model)
    # A recording that both sets hold counts as part of `sounds`.
    clips = rows("sounds", held_out=True)
    groups = set(map(group_of, clips))
    clips += [row for row in rows("esc10", held_out=True) if group_of(row) not in groups]
    with tempfile.TemporaryDirectory() as folder:
        copies = [_as_camera(read_samples(row.path), Path(folder, f"{index}.wav")) for index, row in enumerate(clips)]
        peaks, camera_peaks = _peaks(model, [row.path for row in clips]), _peaks(model, copies)
        wind = _in_wind(model, clips, Path(folder))
    lines = [
        "| Concept | Clips | AP | AP in `sounds` alone | Found | False | As a camera: AP | Found | False |",
        "|---" * 9 + "|",
    ]
    in_sounds = np.array([group_of(row) in groups for row in clips])
    for column, (name, concept) in enumerate(model.concepts.items()):
        truth = np.array([any(label in row.present for label in HEARD[CONCEPTS[name].sound].labels) for row in clips])
        alone = average_precision(peaks[in_sounds, column], truth[in_sounds])
        plain, camera = (_cells(scores[:, column], truth, concept.threshold) for scores in (peaks, camera_peaks))
        cells = [name, truth.sum(), plain[0], "-" if np.isnan(alone) else f"{alone:.2f}", *plain[1:], *camera]
        lines.append(f"| {' | '.join(map(str, cells))} |")
    return "\n".join(
        [f"{len(clips)} clips.", "", *lines, "", wind, *(_events(model, name) for name in ("everyday", "ucf10"))]
    )


def _listening(model: Model) -> Model:
    concepts = {}
    for name in CONCEPTS:
        voters = {key: voter for key, voter in model.concepts[name].voters.items() if voter.medium == "sound"}
        concepts[name] = dataclasses.replace(model.concepts[name], voters=voters, detected=False)
    return dataclasses.replace(model, concepts=concepts, cascade=None)


def _as_camera(samples: Array, path: Path) -> Path:
    """25 dB quieter, and as A-law at 8 kHz."""
    return _write(samples * np.float32(QUIET), path, "pcm_alaw", 8000)


def _in_wind(model: Model, clips: Sequence[Row], folder: Path) -> str:
    truth, threshold = np.array(["dog_bark" in row.present for row in clips]), model.concepts["dog"].threshold
    random, results = np.random.default_rng(0), []
    for decibels in WINDS:
        windy = (in_wind(read_samples(row.path), decibels, random) for row in clips)
        copies = [_write(one, folder / f"wind{n}.wav", "pcm_s16le", SAMPLE_RATE) for n, one in enumerate(windy)]
        _, found, false = _cells(_peaks(model, copies)[:, list(model.concepts).index("dog")], truth, threshold)
        results.append(f"at {decibels:+} dB, {found} found and {false} false")
    return f"`dog` in gusty wind: {'; '.join(results)}."


def _write(samples: Array, path: Path, codec: str, rate: int) -> Path:
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate, layout="mono")
        assert isinstance(stream, av.AudioStream)
        frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
        frame.sample_rate = SAMPLE_RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def _peaks(model: Model, paths: Sequence[Path]) -> Array:
    """Each file's highest score for each concept."""
    scores = collections.defaultdict(list)
    for record in streamer.annotate(paths, model=model, scores=True):
        if record["type"] == "scores":
            scores[Path(record["source"])].append([record["scores"][name] for name in model.concepts])
    return np.array([np.max(scores[path], axis=0) for path in paths])


def _cells(scores: Array, truth: Array, threshold: float) -> list[str]:
    fired = scores >= threshold
    return [f"{average_precision(scores, truth):.2f}", str((fired & truth).sum()), str((fired & ~truth).sum())]


def _events(model: Model, data_set: str) -> str:
    records = list(streamer.annotate([row.path for row in rows(data_set, held_out=True)], model=model))
    minutes = sum(record["seconds"] for record in records if record["type"] == "summary") / 60
    counts = collections.Counter(record["concept"] for record in records if record["type"] == "end")
    listed = ", ".join(f"{name} {counts[name]}" for name in model.concepts)
    return f"Events heard in {minutes:.1f} minutes of `{data_set}`: {listed}."


if __name__ == "__main__":
    print(figures(load_model(sys.argv[1] if sys.argv[1:] else "general")))
