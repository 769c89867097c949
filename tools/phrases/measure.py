"""The accuracy of `--find` and of the `open` model, through the Python API."""

import csv
import json
import random
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from sklearn.metrics import average_precision_score

import streamer
from tools.data import DATA

LEAST_PHOTOS = 3
SAMPLE, PER_SHEET, PER_ROW = 100, 50, 10
ABSENT = [
    "a giraffe",
    "a forklift",
    "a fire engine",
    "a hot air balloon",
    "a polar bear",
    "a burning car",
    "a sailing boat",
    "a lighthouse",
    "a steam locomotive",
    "a person in a space suit",
    "a man riding a camel",
    "a woman playing the cello",
    "someone welding",
    "a plate of sushi",
    "a flooded street",
    "a peacock",
    "a combine harvester",
    "a chess board",
    "a helicopter",
    "a person carrying a canoe",
]


def rows_of(name: str) -> list[dict[str, str]]:
    with (DATA / name / "labels.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def coco() -> None:
    """Class names as phrases. Unsure pairs are left out; the mean AP is over classes with a few photos."""
    rows = rows_of("coco")
    counts = Counter(name for row in rows for name in row["labels"].split(";") if name != "none")
    names = sorted((counts.keys() | {name for row in rows for name in row["unsure"].split(";")}) - {""})
    found = {
        Path(record["source"]).name: record["scores"]
        for record in streamer.annotate([DATA / "coco" / row["path"] for row in rows], find=names, scores=True)
        if record["type"] == "scores"
    }
    scores = np.array([[found[row["path"]][name] for name in names] for row in rows])
    truth, sure = (
        np.array([[(name in row[column].split(";")) == present for name in names] for row in rows])
        for column, present in (("labels", True), ("unsure", False))
    )
    precisions = {
        name: average_precision_score(truth[sure[:, column], column], scores[sure[:, column], column])
        for column, name in enumerate(names)
        if counts[name] >= LEAST_PHOTOS
    }
    print(f"mean AP {np.mean(list(precisions.values())):.3f} over {len(precisions)} classes; the lowest:")
    print(", ".join(f"{name} {precisions[name]:.2f}" for name in sorted(precisions, key=precisions.get)[:12]))
    for title, counted in ("all classes", sure), ("without person", sure & (np.array(names) != "person")):
        said = counted & (scores >= 0.5)
        print(f"{title}: precision {truth[said].mean():.3f}, recall {said[truth & counted].mean():.3f}")


def absent() -> None:
    spans = rows_of("cameras")
    occupied = {row["path"] for row in spans if row["labels"]}
    empty = [path for path in sorted((DATA / "cameras").glob("*.mp4")) if path.name not in occupied]
    for title, files in ("empty camera clips", empty), ("everyday", sorted((DATA / "everyday").rglob("*.mp4"))):
        records = list(streamer.annotate(files, find=ABSENT))
        events = [record for record in records if record["type"] == "end"]
        minutes = sum(record["seconds"] for record in records if record["type"] == "summary") / 60
        print(f"{title}: {len(events)} events in {minutes:.1f} minutes of {len(files)} files")
        for event in events:
            print(" ", event["concept"], event["source"], event["peak"], event["score"])


def open_model() -> None:
    """Also writes a sample of the events' peak frames to the current folder, to be judged by eye."""
    files = sorted((DATA / "webvideo").glob("*.mp4"))
    events = [record for record in streamer.annotate(files, model="open") if record["type"] == "end"]
    telling = [event for event in events if event["concept"] != "person"]
    print(f"{len({event['source'] for event in telling}) / len(files):.3f} of {len(files)} clips have another label")
    print(f"{len(events)} events:", json.dumps(Counter(event["concept"] for event in events).most_common()))
    tiles = [_peak_frame(event) for event in random.Random(0).sample(events, SAMPLE)]
    for first in range(0, SAMPLE, PER_SHEET):
        rows = [np.hstack(tiles[start : start + PER_ROW]) for start in range(first, first + PER_SHEET, PER_ROW)]
        cv2.imwrite(f"open-{first // PER_SHEET + 1}.png", np.vstack(rows))


def _peak_frame(event: dict) -> np.ndarray:
    video = cv2.VideoCapture(event["source"])
    last = video.get(cv2.CAP_PROP_FRAME_COUNT) - 1
    video.set(cv2.CAP_PROP_POS_FRAMES, min(event["peak"] * video.get(cv2.CAP_PROP_FPS), last))
    tile = cv2.copyMakeBorder(cv2.resize(video.read()[1], (200, 150)), 22, 0, 0, 0, cv2.BORDER_CONSTANT)
    return cv2.putText(tile, event["concept"], (2, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (255, 255, 255))
