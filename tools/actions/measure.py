"""The figures on the model's card, all from data that training did not see."""

from collections import defaultdict
from dataclasses import replace

from streamer.model.model import Model
from streamer.training.evaluation import evaluate
from streamer.training.labels import Row, read_labels
from tools.actions.examples import ACTION_WORDS, action_rows
from tools.data import DATA
from tools.papers.common import print_table


def actionless() -> dict[str, list[Row]]:
    """Sources that are unlike the training data, and in which none of the actions is known to happen."""
    captions = defaultdict(str)
    for row in read_labels(DATA / "frames"):
        captions[row.path.stem.partition("_")[0]] += f" {row.text}"
    web = sorted({row.path for row in read_labels(DATA / "webvideo")})
    paths = {
        "clips": sorted((DATA / "clips").iterdir()),
        "webvideo": [path for path in web if not ACTION_WORDS.search(captions[path.stem])],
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
