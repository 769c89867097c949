"""Measure `train` and `evaluate` on real data: python -m tools.teaching [TEST...]. docs/teaching.md has the figures."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from unittest.mock import patch

import av
import numpy as np
from scipy.special import logit

from streamer import evaluate, train
from streamer.files import cache_folder
from streamer.model.model import Model
from streamer.training.calibration import average_precision
from streamer.training.classifiers import Logistic
from streamer.training.features import extract_features
from streamer.training.labels import Row, concepts_of, read_labels
from streamer.training.replay import replay, views_to_replay
from tools.bench.files import annotate as annotate_command
from tools.bench.files import timed
from tools.data import DATA

DRAWS = 10
Results = Iterator[tuple[str, str]]


def accuracy(rows: Sequence[Row], model: Model) -> float:
    return 100 * evaluate(rows, model)["accuracy"]


def cross_validated(rows: Sequence[Row], by: str, **options: object) -> str:
    """Accuracy with each fold or group held out in turn."""
    right = 0.0
    for held in sorted({getattr(row, by) for row in rows}):
        tested = [row for row in rows if getattr(row, by) == held]
        right += len(tested) * accuracy(tested, train([row for row in rows if getattr(row, by) != held], **options))
    return f"{right / len(rows):.1f}%"


def few_labels(rows: Sequence[Row], count: int, seed: int, concepts: Sequence[str] = ()) -> tuple[list[Row], list[Row]]:
    """`count` rows of each concept, and the others without their labels."""
    random = np.random.default_rng(seed)
    chosen = {
        number
        for concept in concepts or concepts_of(rows)
        for number in random.choice([n for n, row in enumerate(rows) if concept in row.present], count, replace=False)
    }
    rest = [replace(row, present={}, complete=False) for number, row in enumerate(rows) if number not in chosen]
    return [rows[number] for number in sorted(chosen)], rest


def ucf10_splits() -> tuple[list[Row], list[Row]]:
    rows = read_labels(DATA / "ucf10")
    return [row for row in rows if row.split != "test"], [row for row in rows if row.split == "test"]


def esc10() -> Results:
    yield "default", cross_validated(read_labels(DATA / "esc10"), "fold")


def esc10_yamnet() -> Results:
    for views in ("yamnet", "yamnet,spectrogram"):
        yield views, cross_validated(read_labels(DATA / "esc10"), "fold", views=views)


def esc10_paper() -> Results:
    views = "audio_words,audio_tfidf,supervector"
    yield "the paper's three views", cross_validated(read_labels(DATA / "esc10"), "fold", views=views)
    yield "at the paper's settings", cross_validated(read_labels(DATA / "esc10"), "fold", views=views, paper=True)


def weizmann() -> Results:
    yield "motion_words", cross_validated(read_labels(DATA / "weizmann"), "group", views="motion_words")


def ucf10() -> Results:
    teaching, tested = ucf10_splits()
    for views in ("", "picture_strong", "picture", "motion_words", "spectrogram"):
        yield views or "default", f"{accuracy(tested, train(teaching, views=views)):.1f}%"


def ucf10_few() -> Results:
    teaching, tested = ucf10_splits()
    draws = (few_labels(teaching, 5, seed) for seed in range(DRAWS))
    with patch("streamer.training.phrasing.is_ready", return_value=False):  # or the classes' names would help
        found = [[accuracy(tested, train(rows)) for rows in (few, few + rest)] for few, rest in draws]
    alone, helped = np.array(found).T
    yield "5 labels a class", f"{alone.mean():.1f}%"
    yield "with the rest unlabelled", f"{helped.mean():.1f}%"
    yield "change in each draw", " ".join(f"{change:+.1f}" for change in helped - alone)


def captioned() -> Results:
    rows = read_labels(DATA / "captioned")
    folds = np.random.default_rng(0).permutation(len(rows)) % DRAWS
    found = []
    for fold in range(DRAWS):
        few, rest = few_labels([row for row, own in zip(rows, folds, strict=True) if own != fold], 2, fold)
        tested = [row for row, own in zip(rows, folds, strict=True) if own == fold]
        uncaptioned = [replace(row, text="") for row in tested]
        late = train(few, views="picture,text", fusion="confident")
        alone, helped = (train(given, views="picture,text") for given in (few, few + rest))
        picture = train(few, views="picture")
        pairs = (tested, late), (tested, alone), (tested, helped), (uncaptioned, picture), (uncaptioned, helped)
        found.append([accuracy(*pair) for pair in pairs])
    names = "late fusion", "default fusion", "co-trained", "picture alone", "co-trained, tested without text"
    yield from ((name, f"{mean:.1f}%") for name, mean in zip(names, np.mean(found, axis=0), strict=True))


def without_none() -> Results:
    """Two concepts from a few clips and no `none`: how many of their test clips get an event, and how many others."""
    sounds = read_labels(DATA / "esc10")
    sets = {
        "ucf10": ucf10_splits(),
        "esc10": ([r for r in sounds if r.fold != "5"], [r for r in sounds if r.fold == "5"]),
    }
    # The other half was used to choose how wary thresholds are.
    ordinary = [replace(row, present={}) for row in read_labels(DATA / "everyday")[1::2]]
    for (name, (teaching, tested)), count in product(sets.items(), (3, 10)):
        found = []
        for seed in range(DRAWS):
            concepts = np.random.default_rng(seed).choice(concepts_of(teaching), 2, replace=False).tolist()
            model = train(few_labels(teaching, count, seed, concepts)[0])
            own = [row for row in tested if row.present.keys() & set(concepts)]
            others = [replace(row, present={}) for row in tested if row not in own]
            false = [evaluate(rows, model)["events"] / len(rows) / len(concepts) for rows in (others, ordinary)]
            found.append([evaluate(own, model)["event_recall"], *false])
        recall, related, unrelated = np.mean(found, axis=0)
        yield f"{name}, {count} clips", f"own {recall:.0%}, other classes {related:.1%}, everyday {unrelated:.1%}"


def cooccurrence() -> Results:
    """Whether the other concepts' scores improve each one's, when they are combined on held-out frames."""
    rows = read_labels(DATA / "frames")
    teaching = [replace(row, text="") for row in rows if row.split != "test"]
    held = set(sorted({row.group for row in teaching})[::3])
    concepts = ["car", "food", "football", "kids", "person"]
    narrowed = [replace(row, present={c: None for c in concepts if c in row.present}) for row in teaching]
    model = train([row for row in narrowed if row.group not in held], views="picture_strong")

    def scored(rows: Sequence[Row]) -> tuple[np.ndarray, np.ndarray]:
        found = extract_features([row.path for row in rows], views_to_replay(model))
        windows = [next(replay(model, one))[0] for one in found]
        scores = np.array([[window.scores[name].probability for name in concepts] for window in windows])
        return logit(scores.clip(1e-9, 1 - 1e-9)), np.array([[row.truth(c) for c in concepts] for row in rows], float)

    logits, truth = scored([row for row in teaching if row.group in held])
    tested, expected = scored([row for row in rows if row.split == "test"])
    combined = np.column_stack([scorer.margins(tested) for scorer in Logistic().fit(logits, truth)])
    for name, scores in (("each concept alone", tested), ("with the others", combined)):
        yield name, f"mean AP {np.mean(list(map(average_precision, scores.T, expected.T))):.3f}"


def scale() -> Results:
    """CPU time and the most memory allocated, with cached features, at one size and at ten times it."""
    rows = [
        replace(row, present=dict.fromkeys({"dog_bark"} & row.present.keys())) for row in read_labels(DATA / "sounds")
    ]
    train(rows, views="spectrogram")
    for some in (rows[::10], rows):
        tracemalloc.start()
        began = time.process_time()
        train(some, views="spectrogram")
        seconds, peak = time.process_time() - began, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield f"{len(some)} clips", f"{seconds:.1f} s, {peak / 1e6:.0f} MB"


def speed() -> Results:
    """The whole command, with no features cached, on five clips of about five seconds for each of ten concepts."""
    teaching, _ = ucf10_splits()
    lengths = {}
    for row in teaching:
        with av.open(row.path) as container:
            lengths[row.path] = container.duration / av.time_base
    with tempfile.TemporaryDirectory() as scratch:
        folder, played = Path(scratch), 0.0
        for concept in concepts_of(teaching):
            (folder / "clips" / concept).mkdir(parents=True)
            own = sorted((row.path for row in teaching if concept in row.present), key=lambda p: abs(lengths[p] - 5))
            for path in own[:5]:
                played += lengths[path]
                shutil.copy(path, folder / "clips" / concept)
        (folder / "cache").mkdir()
        for kept in cache_folder("").iterdir():  # the downloads
            if kept.name != "features":
                (folder / "cache" / kept.name).symlink_to(kept)
        command = [sys.executable, "-m", "streamer", "train", folder / "clips", "-o", folder / "timed.model"]
        for run in ("nothing cached", "again"):
            began = time.perf_counter()
            subprocess.run(
                command, env=os.environ | {"STREAMER_CACHE": str(folder / "cache")}, capture_output=True, check=True
            )
            yield run, f"{time.perf_counter() - began:.1f} s for {played:.0f} s of clips"
        yield "annotating them", f"{timed(annotate_command(folder / 'clips')).seconds:.1f} s"


TESTS = {
    test.__name__: test
    for test in (
        esc10,
        esc10_yamnet,
        esc10_paper,
        weizmann,
        ucf10,
        ucf10_few,
        captioned,
        without_none,
        cooccurrence,
        scale,
        speed,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="*", metavar="TEST", help=f"any of {', '.join(TESTS)}; all by default")
    for name in parser.parse_args().tests or TESTS:
        for case, result in TESTS[name]():
            print(f"{name:12} {case:32} {result}", flush=True)


if __name__ == "__main__":
    main()
