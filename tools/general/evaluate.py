"""Measures a model's seen concepts through the real pipeline, on data that set neither its weights nor its thresholds.

python -m tools.general.evaluate [PART...] [--model PATH] [--networks cheap|both]
"""

import collections
import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path

import click
import numpy as np

import streamer
from streamer.arrays import Array
from streamer.model.file import load_model
from streamer.model.model import Model
from streamer.training.calibration import average_precision
from streamer.training.labels import Row, read_labels
from tools.data import DATA
from tools.general import cameras
from tools.general.examples import SMALL
from tools.general.pictures import CONCEPTS, everyday_clips, truth_of

SCORED = ("person", "food", "car", "kids", "football")  # the others have three positives or fewer
RARE = ("dog", "cat", "siren", "baby_cry", "flower", "beach", "chinese_building")


def frames(model: Model) -> None:
    _report(model, [row for row in read_labels(DATA / "frames/labels.csv") if row.split == "test"])


def webvideo(model: Model) -> None:
    _report(model, read_labels(DATA / "webvideo/labels.csv"))


def shortcuts(model: Model) -> None:
    """`webvideo` again, decoded in full and with --fast."""
    for mode in ("every_frame", "fast"):
        print(mode)
        _report(model, read_labels(DATA / "webvideo/labels.csv"), **{mode: True})


def everyday(model: Model) -> None:
    records = list(streamer.annotate(everyday_clips(held_out=True), model=model))
    minutes = sum(record["seconds"] for record in records if record["type"] == "summary") / 60
    events = [record for record in records if record["type"] == "end"]
    print(f"{minutes:.1f} minutes; events: {dict(collections.Counter(event['concept'] for event in events))}")
    for event in events:
        if event["concept"] in RARE:
            print(
                f"  {Path(event['source']).relative_to(DATA)}: {event['concept']} {event['detected']} {event['views']}"
            )


def clips(model: Model) -> None:
    for clip in sorted((DATA / "clips").iterdir()):
        spans = collections.defaultdict(list)
        for record in streamer.annotate(clip, model=model, pad=0, gap=0):
            if record["type"] == "end":
                spans[record["concept"]].append("{:.0f}-{:.0f}".format(*record["detected"]))
        print(f"{clip.name}: " + "; ".join(f"{concept} {', '.join(times)}" for concept, times in spans.items()))


def security(model: Model) -> None:
    """Real cameras: the short clips' people, how much of the longer spans is covered, and what is false."""
    rows = read_labels(DATA / "cameras/labels.csv")
    spans, lengths = collections.defaultdict(list), {}
    for record in streamer.annotate(sorted({row.path for row in rows}), model=model, pad=0, gap=0):
        if record["type"] == "end":
            spans[Path(record["source"]), record["concept"]].append(record["detected"])
        elif record["type"] == "summary":
            lengths[Path(record["source"])] = record["seconds"]

    def share(row: Row, concept: str) -> float:
        end = row.end or lengths[row.path]
        inside = np.clip(spans[row.path, concept], row.start, end).reshape(-1, 2)
        return float(np.diff(inside).sum() / (end - row.start))

    shares = [(row.path.parent.name == "short", share(row, concept)) for row in rows for concept in row.present]
    print(f"people found: {np.mean([one > 0 for short, one in shares if short]):.3f}")
    print(f"covered: {np.mean([one for short, one in shares if not short]):.3f}")
    print(f"false: {[(row.path.name, concept) for row in rows for concept in row.absent if share(row, concept)]}")


def coco(model: Model) -> None:
    rows = read_labels(DATA / "coco/labels.csv")
    scores = _scores(model, rows)
    for name in SMALL:
        truth = np.array([row.truth(name) for row in rows], float)
        fired = truth[scores[:, CONCEPTS.index(name)] >= model.concepts[name].threshold]
        print(f"{name}: {(fired == 1).sum()} of {(truth == 1).sum()}, {(fired == 0).sum()} false")


def small(model: Model) -> None:
    found = [cameras.distant(clip, model) for clip in sorted(DATA.glob("weizmann/*/*.mp4"))]
    counts = collections.Counter(concept for events in found for concept in {event["concept"] for event in events})
    placed = sum(any(event["concept"] == "person" and "region" in event for event in events) for events in found)
    print(f"of {len(found)} clips: {dict(counts)}; person with a region: {placed}")


def empty(model: Model) -> None:
    events = cameras.empty_hour(model)
    print(f"events in an hour: {[(event['concept'], event['detected'], event['views']) for event in events]}")


def _report(model: Model, rows: Sequence[Row], **settings: bool) -> None:
    scores, truth = _scores(model, rows, **settings), np.array([truth_of(row) for row in rows])
    fired = (scores >= [model.concepts[concept].threshold for concept in CONCEPTS]) & ~np.isnan(truth)
    precisions = {name: average_precision(scores[:, i], truth[:, i]) for i, name in enumerate(CONCEPTS)}

    def line(name: str, columns: list[int], ap: str) -> None:
        present, said = truth[:, columns] == 1, fired[:, columns]
        right = (present & said).sum()
        recall = f"{right / present.sum():.2f}" if present.any() else "-"
        precision = f"{right / said.sum():.2f}" if said.any() else "-"
        print(f"| {name} | {present.sum()} | {ap} | {precision} | {recall} | {said.sum() - right} |")

    print("| Concept | Positives | AP | Precision | Recall | False |\n|---|---|---|---|---|---|")
    for column, name in enumerate(CONCEPTS):
        line(f"`{name}`", [column], f"{precisions[name]:.2f}".replace("nan", "-"))
    line("All but `person`", [column for column, name in enumerate(CONCEPTS) if name != "person"], "")
    print(f"mean AP of {', '.join(SCORED)}: {np.mean([precisions[name] for name in SCORED]):.3f}")


def _scores(model: Model, rows: Sequence[Row], **settings: bool) -> Array:
    """For each row, the scores of the second that holds the middle of its span."""
    seconds = collections.defaultdict(list)
    for record in streamer.annotate(sorted({row.path for row in rows}), model=model, scores=True, **settings):
        if record["type"] == "scores":
            seconds[Path(record["source"])].append(record)
    middles = [(row.start + (row.end or 0)) / 2 for row in rows]
    chosen = [
        [one for one in seconds[row.path] if one["start"] <= at][-1] for row, at in zip(rows, middles, strict=True)
    ]
    return np.array([[record["scores"][concept] for concept in CONCEPTS] for record in chosen])


PARTS: dict[str, Callable[[Model], None]] = {
    part.__name__: part for part in (frames, webvideo, shortcuts, everyday, clips, security, coco, small, empty)
}


def with_networks(model: Model, networks: str) -> Model:
    """`model` as it is, without its strong network, or with that network every second."""
    if networks == "cascade" or model.cascade is None:
        return model
    left_out = model.cascade.strong if networks == "cheap" else None
    concepts = {
        name: dataclasses.replace(
            concept, voters={key: v for key, v in concept.voters.items() if left_out not in v.views}
        )
        for name, concept in model.concepts.items()
    }
    return dataclasses.replace(model, concepts=concepts, cascade=None)


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--model", default="general")
@click.option("--networks", type=click.Choice(["cascade", "cheap", "both"]), default="cascade")
def main(parts: tuple[str, ...], model: str, networks: str) -> None:
    for name in parts or PARTS:
        print(f"\n{name}", flush=True)
        PARTS[name](with_networks(load_model(model), networks))


if __name__ == "__main__":
    main()
