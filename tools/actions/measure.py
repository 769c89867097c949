"""The figures on the model's card, all from data that training did not see."""

from dataclasses import replace

import cv2
import numpy as np

import streamer
from streamer.model.model import Model
from streamer.training.evaluation import evaluate
from streamer.training.labels import Row, read_labels
from tools.actions.examples import action_rows
from tools.data import DATA
from tools.papers.common import print_table
from tools.phrases.measure import peak_frame

PER_ROW = 6


def actionless() -> dict[str, list[Row]]:
    """Sources that are unlike the training data, and in which none of the actions is known to happen."""
    paths = {
        "clips": sorted((DATA / "clips").iterdir()),
        "esc10, fold 5": [row.path for row in read_labels(DATA / "esc10") if row.fold == "5"],
    }
    return {
        name: [Row(path, complete=True, unsure=frozenset({"walking"} if "people" in path.name else ())) for path in own]
        for name, own in paths.items()
    }


def report(model: Model) -> None:
    concepts = sorted(model.concepts)
    rows = [row for row in action_rows() if row.split == "test"]
    rows = [row if row.present.keys() <= model.concepts.keys() else replace(row, present={}) for row in rows]
    results = evaluate(rows, model, concepts=concepts)
    print_table(
        ["Concept", "Training examples", "Test clips", "AP", "Event precision", "Event recall"],
        [
            [f"`{name}`", model.about["concepts"][name]["examples"], sum(name in row.present for row in rows)]
            + [results["concepts"][name][figure] for figure in ("ap", "event_precision", "event_recall")]
            for name in concepts
        ]
        + [["**All**", "", len(rows), results["mean_ap"], results["event_precision"], results["event_recall"]]],
    )
    lines = []
    for source, quiet in actionless().items():
        results = evaluate(quiet, model, concepts=concepts)
        raised = [f"{name} {figures['events']}" for name, figures in results["concepts"].items() if figures["events"]]
        lines.append([source, len(quiet), f"{results['false_events_per_hour']:.0f}", ", ".join(raised) or "none"])
    print_table(["Source", "Files", "Events an hour", "Events"], lines)


def draw_web_events(model: Model, output: str) -> None:
    """No label says which actions web video shows, so its events have to be judged by their peak frames."""
    clips = sorted({row.path for row in read_labels(DATA / "webvideo")})
    events = [record for record in streamer.annotate(clips, model=model) if record["type"] == "end"]
    print(*(f"{event['concept']} {event['source']} {event['peak']}" for event in events), sep="\n")
    print(f"{len(events)} events in {len(clips)} clips of webvideo")
    if tiles := list(map(peak_frame, events)):
        tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % PER_ROW)
        cv2.imwrite(output, np.vstack([np.hstack(tiles[n : n + PER_ROW]) for n in range(0, len(tiles), PER_ROW)]))
