"""How many brief subjects are found in busy scenes, by default and with --every-frame: python -m tools.insets

A clip of a person or a dog is laid over traffic or edited video for 1 to 6 s at a time, in one corner after another.
"""

from collections import Counter
from pathlib import Path

import streamer
from tools.bench.inputs import edited, make, quoted
from tools.data import DATA

LENGTHS, COUNT, EVERY, SECONDS = (1, 2, 3, 4, 6), 15, 11.13, 180
SPANS = [(start := 12 + number * EVERY, start + LENGTHS[number % len(LENGTHS)]) for number in range(COUNT)]
# The file, and the second from which it shows its subject.
SUBJECTS = {"person": ("clips/people-one-by-one.mp4", 5), "dog": ("cameras/indoor_dog_closeup.mp4", 2)}


def with_insets(name: str, scene: Path, concept: str, width: int) -> Path:
    path, start = SUBJECTS[concept]
    subject = make(
        f"inset-{concept}-{width}.mp4", f"-ss {start} -t 3 -i {quoted(DATA / path)} -an -vf scale={width}:-2"
    )
    small = make(f"inset-{name}.mp4", f"-i {quoted(scene)} -an -vf scale=640:360,fps=25 -preset ultrafast")
    number, shown = f"floor((t-12)/{EVERY})", "+".join(f"between(t,{start},{end})" for start, end in SPANS)
    overlay = f"overlay=x='mod({number},2)*(W-w)':y='mod(floor({number}/2),2)*(H-h)':enable='{shown}'"
    looped = f"-stream_loop -1 -i {quoted(small)} -stream_loop -1 -i {quoted(subject)}"
    encoding = f"-t {SECONDS} -preset ultrafast -g 50 -sc_threshold 0"
    return make(f"inset-{name}-{concept}.mp4", f'{looped} -filter_complex "{overlay}" {encoding}')


def found(path: Path, concept: str, *, every_frame: bool) -> set[int]:
    records = streamer.annotate(path, every_frame=every_frame, pad=0, gap=0)
    events = [record for record in records if record["type"] == "end" and record["concept"] == concept]
    return {n for n, (start, end) in enumerate(SPANS) for e in events if e["start"] < end + 1 and e["end"] > start - 1}


def main() -> None:
    traffic, totals = DATA / "clips/traffic-720p.mp4", Counter[str]()
    cases = [("traffic", traffic, "person", 300), ("traffic", traffic, "dog", 260), ("edited", edited(), "dog", 640)]
    for name, scene, concept, width in cases:
        path = with_insets(name, scene, concept, width)
        default, full = (found(path, concept, every_frame=every) for every in (False, True))
        counts = {"shown": COUNT, "default": len(default), "--every-frame": len(full), "both": len(default & full)}
        totals.update(counts)
        print(f"{concept} in {name}: {counts}", flush=True)
    print(f"all: {dict(totals)}")


if __name__ == "__main__":
    main()
