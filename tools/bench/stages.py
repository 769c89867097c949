"""Where the time goes, and what the Python API reaches: python -m tools.bench.stages [VIDEO]"""

import json
import sys
import time
from collections import Counter
from pathlib import Path

import av
import numpy as np

import streamer
from streamer.analyzers.concepts import ConceptAnalyzer
from streamer.blas import one_blas_thread
from streamer.config.settings import Settings
from streamer.events.records import new_run_id
from streamer.model.scoring import Scoring
from streamer.sources.files import FileSource
from streamer.views.extraction import FeatureExtractor, requirements_of
from tools.bench import inputs


def stages(path: Path) -> dict[str, str]:
    """CPU milliseconds per second of video, with none skipped, and the share of seconds in which each view is asked."""
    analyzer, spent, asked = ConceptAnalyzer(Settings(), new_run_id()), Counter(), Counter()

    describe = FeatureExtractor(analyzer.runtime)

    def timed(view, second):
        began = time.thread_time()
        descriptors = describe(view, second)
        spent[view.kind] += time.thread_time() - began
        asked[view.kind] += descriptors is not None
        return descriptors

    began = time.process_time()
    seconds = list(FileSource(path, skim=True).read(requirements_of(analyzer.views)))
    spent["decoding and scaling"] = time.process_time() - began
    scoring = Scoring(analyzer.models, timed)
    began = time.thread_time()
    with one_blas_thread():
        for second in seconds:
            scoring.push(second)
    spent["classifiers and fusion"] = time.thread_time() - began - spent.total() + spent["decoding and scaling"]
    shares = {stage: f" ({count / len(seconds):.0%})" for stage, count in asked.items() if count < len(seconds)}
    return {stage: f"{1000 * cost / len(seconds):.1f}{shares.get(stage, '')}" for stage, cost in spent.most_common()}


def api(path: Path) -> dict[str, int]:
    """Multiples of real time."""
    began = time.perf_counter()
    *_, summary = streamer.annotate(path)
    speeds = {"annotate": round(summary["seconds"] / (time.perf_counter() - began))}

    with av.open(path) as container:
        frames = [
            frame.to_ndarray(format="rgb24") for _, frame in zip(range(600), container.decode(video=0), strict=False)
        ]
    sound = np.random.default_rng(0).normal(0, 0.01, (len(frames), 1600))
    annotator, began = streamer.Annotator(sample_rate=48_000), time.perf_counter()
    for index, frame in enumerate(frames):
        annotator.push_sound(sound[index])
        annotator.push_frame(frame, index / 30)
    annotator.close()
    return speeds | {"Annotator, RGB frames at 30 fps": round(len(frames) / 30 / (time.perf_counter() - began))}


if __name__ == "__main__":
    video = Path(sys.argv[1]) if sys.argv[1:] else inputs.edited()
    list(streamer.annotate(video, duration=10))  # loads the networks and kernels
    print(json.dumps({"cpu_ms_per_second": stages(video), "times_real_time": api(video)}, indent=1))
