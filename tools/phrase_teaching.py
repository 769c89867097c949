"""Measure `train --find` and names as priors on ucf10: python -m tools.phrase_teaching [TEST...].

docs/phrase-teaching.md has the figures.
"""

import argparse
import time
from dataclasses import replace

import numpy as np

from streamer import annotate, evaluate, train
from streamer.networks.image_text import picture_embedder
from streamer.networks.network import Runtime
from streamer.training.labels import concepts_of
from tools.teaching import Results, accuracy, few_labels, ucf10_splits

DRAWS = 5
TIMED_SHARE = 7


def no_labels() -> Results:
    teaching, tested = ucf10_splits()
    names, pool = concepts_of(teaching), [replace(row, present={}, complete=False) for row in teaching]
    for case, cotraining in (("the phrases' labels alone", "off"), ("co-trained", "cautious")):
        model = train(pool, find=names, cotraining=cotraining)
        figures = evaluate(tested, model)
        yield case, ", ".join(f"{key} {figures[key]:.1%}" for key in ("accuracy", "event_precision", "event_recall"))
    clips, seconds = [row.path for row in tested[::TIMED_SHARE]], []
    for options in ({"model": model}, {"find": names}):
        list(annotate(clips[0], jobs=1, **options))  # loads the networks
        began = time.process_time()
        list(annotate(clips, jobs=1, **options))
        seconds.append(time.process_time() - began)
    yield "CPU time of the model; of --find", "{:.1f} s; {:.1f} s".format(*seconds)


def five_labels() -> Results:
    teaching, tested = ucf10_splits()
    picture_embedder(Runtime())  # names teach only if the network is there
    found = []
    for few, rest in (few_labels(teaching, 5, seed) for seed in range(DRAWS)):
        models = train(few + rest), train(few, views="image_text"), train(few + rest, views="image_text")
        found.append([accuracy(tested, model) for model in models])
    cases = "names teach the unlabelled rest", "image_text on the labels alone", "image_text with the rest"
    yield from ((case, f"{mean:.1f}%") for case, mean in zip(cases, np.mean(found, axis=0), strict=True))


TESTS = {test.__name__: test for test in (no_labels, five_labels)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="*", metavar="TEST", help=f"any of {', '.join(TESTS)}; all by default")
    for name in parser.parse_args().tests or TESTS:
        for case, result in TESTS[name]():
            print(f"{name:12} {case:34} {result}", flush=True)
