"""Measure corrections and small changes: python -m tools.corrections [TEST...]. docs/corrections.md has the figures."""

import argparse
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import av
import numpy as np

from streamer import load_model, train
from streamer.arrays import Array
from streamer.files import cache_folder
from streamer.model.model import Model
from streamer.model.selection import select
from streamer.training.checking import Findings, Footage
from streamer.training.features import extract_features
from streamer.training.labels import Row, read_labels
from streamer.training.replay import views_to_replay
from streamer.training.spans import seconds_of
from tools.data import DATA
from tools.fixed_scenes import CHANGES, make_scene

DRAWS = 10
CONCEPTS = ("motion", "speech", "music", "person")
SHELF = DATA.parent / "faults"
CAMERAS = [
    "cameras/big_tree_small_person.mp4",
    "cameras/empty_ir_gate_hikvision.mp4",
    "cameras/ir_yard_deer.mp4",
    "cameras/night_wet_highway_headlights.mp4",
    "cameras/rain_yard_parked_car.mp4",
    "cameras/water_canoe_people.mp4",
    "cameras/wind_tree_truck.mp4",
    "clips/cars-from-above.mp4",
    "clips/people-one-by-one.mp4",
    "clips/traffic-720p.mp4",
]
FIRST_SEED = 5000  # lower ones were used to choose constants

Results = Iterator[tuple[str, str]]


def firing(model: Model, name: str, paths: Sequence[Path]) -> dict[Path, Array]:
    """Whether the concept is detected in each second of each file."""
    findings, views = Findings(model, name), views_to_replay(select([model], concepts=[name])[0])
    files = [Footage((), described) for described in extract_features(paths, views)]
    return {path: findings.firing(one)[one.standing] for path, one in zip(paths, files, strict=True)}


def marked_wrong(name: str, found: dict[Path, Array]) -> list[Row]:
    """Each detection, as the row that calls it a false positive."""
    return [
        Row(path, path.name, absent=frozenset({name}), start=start, end=end)
        for path, seconds in found.items()
        for start, end in np.flatnonzero(np.diff(seconds, prepend=False, append=False)).reshape(-1, 2).tolist()
    ]


def fires(row: Row, found: dict[Path, Array]) -> bool:
    return bool(found[row.path][seconds_of(row, len(found[row.path]))].any())


def one_wrong() -> Results:
    """Mark one event of `general` wrong, and count its events in the other videos."""
    general, paths = load_model("general"), [row.path for row in read_labels(DATA / "everyday")]
    for name in CONCEPTS:
        events = marked_wrong(name, before := firing(general, name, paths))
        removed, kept, seconds = 0, [], []
        for number in np.random.default_rng(0).choice(len(events), DRAWS, replace=False):
            after = firing(train([row := events[number]], base=general), name, paths)
            removed += not fires(row, after)
            kept.append(np.mean([fires(other, after) for other in events if other.path != row.path]))
            seconds.append(sum(int((before[path] != after[path]).sum()) for path in paths if path != row.path))
        elsewhere = f"{min(kept):.1%} of the others kept at worst, and {max(seconds)} s changed"
        yield name, f"{removed} of {DRAWS} removed; of {len(events)} events, {elsewhere}"


def same_camera() -> Results:
    """Mark each event of one fixed camera wrong in turn, and count the others there."""
    general, paths = load_model("general"), [DATA / name for name in CAMERAS]
    for name in ("motion", "person"):
        events = marked_wrong(name, firing(general, name, paths))
        counts: Counter[str] = Counter()
        for row in events:
            after = firing(train([row], base=general), name, [row.path])
            others = [fires(other, after) for other in events if other.path == row.path and other is not row]
            counts.update(removed=not fires(row, after), kept=sum(others), others=len(others))
        yield name, "{removed} of {} removed; {kept} of {others} other events kept".format(len(events), **counts)


def again() -> Results:
    """Mark a copy that is cut 0.4 s later, dimmer, quieter and compressed again. Does the original's event go?"""
    general, paths = load_model("general"), [row.path for row in read_labels(DATA / "everyday")]
    spoil = "-vf eq=brightness=-0.04 -af volume=0.6 -preset ultrafast -crf 28 -b:a 48k"
    for name in CONCEPTS:
        events, counts = marked_wrong(name, firing(general, name, paths)), Counter[str]()
        for row in np.random.default_rng(0).permutation(events)[:DRAWS]:
            if not (copy := cache_folder("bench") / f"again-{row.path.name}").exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                subprocess.run(
                    ["ffmpeg", "-v", "error", "-ss", "0.4", "-i", row.path, *spoil.split(), copy], check=True
                )
            after = firing(train([Row(copy, absent=row.absent)], base=general), name, [row.path])
            left = after[row.path][row.start : row.end]
            counts.update(removed=not left.any(), gone=int((~left).sum()), seconds=len(left))
        yield name, "{removed} of {} removed, and {gone} of their {seconds} s".format(DRAWS, **counts)


def rounds() -> Results:
    """Ten models, each from the one before. A round marks an event wrong, and any quiet spell left as missed."""
    general, paths = load_model("general"), [row.path for row in read_labels(DATA / "everyday")]
    for name in CONCEPTS:
        random, before = np.random.default_rng(1), firing(general, name, paths)
        quiet = random.permutation(marked_wrong(name, {path: ~seconds for path, seconds in before.items()}))
        missed = [
            Row(one.path, present={name: None}, start=one.start, end=min(one.end, one.start + 3)) for one in quiet
        ]
        false = random.permutation(marked_wrong(name, before))[:DRAWS]
        pairs = [[row, *missed[number : number + 1]] for number, row in enumerate(false)]
        with tempfile.TemporaryDirectory() as folder:
            base: Path | Model = general
            for number, rows in enumerate(pairs):
                train(rows, output := Path(folder) / f"{number}.model", base=base)
                base = output
            after, size = firing(load_model(output), name, paths), output.stat().st_size
        right = [sum(fires(row, after) == bool(row.present) for row in rows) for rows in pairs]
        marked = {row.path for rows in pairs for row in rows}
        changed = sum(int((before[path] != after[path]).sum()) for path in paths if path not in marked)
        held = f"first round {right[0]} of 2 right, all {sum(right)} of {sum(map(len, pairs))}"
        yield name, f"{held}; {changed} s changed in other videos; {size / 1e6:.1f} MB"


def tested(model: Model, rows: Sequence[Row]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for name in model.concepts:
        found = firing(model, name, [rows[0].path])
        for row in (row for row in rows if row.split == "test"):
            if name in row.present:
                counts.update(spans=1, found=fires(row, found))
            elif not row.present:
                counts.update(empty=1, false=fires(row, found))
    return counts


def _counted(counts: Counter[str]) -> str:
    return "{found} of {spans} spans found; {false} of {empty} `none` spans with an event".format_map(counts)


def shelf() -> Results:
    rows = read_labels(SHELF / "shelf.csv")
    yield "trained", _counted(tested(model := train(rows), rows))
    yield "corrected", _counted(tested(train(SHELF / "shelf-corrections.csv", base=model), rows))


def small_changes() -> Results:
    """Each kind of change, drawn over each real camera's video, taught with two spans."""
    totals: dict[str, Counter[str]] = {}
    for seed, (camera, change) in enumerate(((one, change) for one in CAMERAS for change in CHANGES), FIRST_SEED):
        video = cache_folder("bench") / f"{change}-{seed}.mp4"
        if not video.with_suffix(".csv").exists():
            video.parent.mkdir(parents=True, exist_ok=True)
            make_scene(video, _each_second(DATA / camera), change, seed)
        rows = read_labels(video.with_suffix(".csv"))
        marks = [replace(row, complete=False) for row in rows if row.present or row.split == "test"]
        for case, labels in ((change, rows), (f"{change}, no `none` rows", marks)):
            counts = tested(train(labels), rows)
            counts.update(scenes=1, perfect=counts["found"] == counts["spans"] and not counts["false"])
            totals.setdefault(case, Counter()).update(counts)
    for case, counts in sorted(totals.items()):
        yield case, _counted(counts) + "; {perfect} of {scenes} scenes without a mistake".format_map(counts)


def _each_second(path: Path) -> list[Array]:
    with av.open(path) as file:
        frames = {int(frame.time): frame for frame in file.decode(video=0)}
    return [frame.to_ndarray(format="rgb24") for frame in frames.values()]


TESTS = {test.__name__: test for test in (one_wrong, same_camera, again, rounds, shelf, small_changes)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="*", metavar="TEST", help=f"any of {', '.join(TESTS)}; all by default")
    for name in parser.parse_args().tests or TESTS:
        for case, result in TESTS[name]():
            print(f"{name:14} {case:24} {result}", flush=True)


if __name__ == "__main__":
    main()
