"""python -m tools.phrases STEP...: build `open`, or measure it and `--find`. docs/phrases.md has the results."""

import argparse

from tools.phrases import measure, speed
from tools.phrases.build import build

STEPS = {
    "build": build,
    "coco": measure.coco,
    "labels": measure.labels,
    "absent": measure.absent,
    "open": measure.open_model,
    "speed": speed.run,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="+", choices=STEPS)
    for step in parser.parse_args().steps:
        STEPS[step]()
