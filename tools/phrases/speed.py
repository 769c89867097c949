"""Times `--find` and `open` beside PySceneDetect, in turns. $STREAMER_PEER is a Python that has scenedetect."""

import os
import sys

from tools.bench import inputs
from tools.bench.files import annotate, in_turns, report, timed
from tools.phrases import vocabulary

RUNS = 3


def run() -> None:
    video = os.environ.get("STREAMER_VIDEO") or inputs.edited()
    phrases = [f"--find={phrase}" for phrase in vocabulary.labels().values()][::3][:100]
    timed(annotate(video, *phrases, "--duration", 1))  # the phrases are cached from here on
    peer = [os.environ.get("STREAMER_PEER", sys.executable), "-m", "scenedetect", "-q", "-i", video, "detect-adaptive"]
    commands = {
        "PySceneDetect": peer,
        "10 phrases": annotate(video, *phrases[::10]),
        "100 phrases": annotate(video, *phrases),
        "open": annotate(video, "--model", "open"),
    }
    for case, timing in zip(commands, in_turns(RUNS, *commands.values()), strict=True):
        report(case, seconds=timing.seconds, cpu_seconds=timing.cpu_seconds, megabytes=timing.peak_megabytes)
