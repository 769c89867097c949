"""`--shots` beside PySceneDetect's adaptive detector, on a montage with known transitions.

python -m tools.bench.shots [--montage development] [--peer PYTHON]

PYTHON is that of an environment with scenedetect. The first run makes the montage, which takes a minute or two.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import time
from collections import Counter

from tools.bench.montage import KINDS, RATE, SPLITS, montage

PEER = """
import sys, scenedetect
print([start.frame_num for start, _ in scenedetect.detect(sys.argv[1], scenedetect.AdaptiveDetector())][1:])
"""


def timed(command: list[str]) -> tuple[str, float, float]:
    """What it printed, and its wall and CPU seconds, start-up included."""
    began, used = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return printed, time.monotonic() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def boundaries_in(log: str) -> list[int]:
    return [round(one["start"] * RATE) for one in map(json.loads, log.splitlines()) if one["type"] == "shot"][1:]


def score(found: list[int], truth: list[dict], slack: int = 0) -> tuple[float, Counter[str], int]:
    """F1, the hits by kind, and the false positives. A cut needs its very frame, and the others any of theirs."""
    left, hits = list(found), Counter[str]()
    for one in truth:
        if within := [frame for frame in left if one["first"] - slack <= frame <= one["after"] + slack]:
            left.remove(within[0])
            hits[one["kind"]] += 1
    return 2 * hits.total() / (len(found) + len(truth)), hits, len(left)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--montage", choices=SPLITS, default="report")
    parser.add_argument("--shots", type=int, default=150)
    parser.add_argument("--height", type=int, default=360)
    parser.add_argument("--peer", metavar="PYTHON")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    path, truth = montage(options.montage, options.shots, options.height)
    ours = [sys.executable, "-m", "streamer", "annotate", str(path), "--shots", "--concepts", "none"]
    timed([*ours, "--duration", "1"])  # compiles
    detectors = {"streamer": (ours, boundaries_in)}
    if options.peer:
        detectors["PySceneDetect"] = ([options.peer, "-c", PEER, str(path)], json.loads)
    counts, gradual = Counter(one["kind"] for one in truth), [one for one in truth if "cut" not in one["kind"]]
    kinds = (f"{kind} ({counts[kind]})" for kind in KINDS)
    print(path.name, "F1", "within 2 frames", "cuts alone", *kinds, "false", "wall s", "CPU s", sep="\t")
    for name, (command, parse) in detectors.items():
        printed, walls, cpus = zip(*(timed(command) for _ in range(options.runs)), strict=True)
        found = parse(printed[0])
        f1, hits, false = score(found, truth)
        sharp = [frame for frame in found if not any(one["first"] <= frame <= one["after"] for one in gradual)]
        f1s = f1, score(found, truth, 2)[0], score(sharp, [one for one in truth if one not in gradual])[0]
        times = (f"{statistics.median(seconds):.1f}" for seconds in (walls, cpus))
        print(name, *(f"{one:.3f}" for one in f1s), *map(hits.__getitem__, KINDS), false, *times, sep="\t")


if __name__ == "__main__":
    main()
