"""The accuracy of `--find` and of the `open` model, through the Python API."""

import csv
import json
import random
import re
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from sklearn.metrics import average_precision_score

import streamer
from streamer.names import slug
from tools.data import DATA
from tools.phrases import vocabulary

LEAST_PHOTOS = 3
SAME_LABEL = {"kids": "child", "couch": "sofa", "tv": "television", "cell_phone": "phone", "mouse": "computer_mouse"}
SAMPLE, PER_SHEET, PER_ROW = 100, 50, 10
ABSENT = {
    "first list": """a giraffe; a forklift; a fire engine; a hot air balloon; a polar bear; a burning car
        a sailing boat; a lighthouse; a steam locomotive; a person in a space suit; a man riding a camel
        a woman playing the cello; someone welding; a plate of sushi; a flooded street; a peacock; a combine harvester
        a chess board; a helicopter; a person carrying a canoe""",
    "second list": """an elephant; a submarine; a police car; a volcano erupting; a wedding cake; a penguin; a tram
        a person in a high-visibility vest; someone ironing; a yellow digger; a pizza; an aeroplane taking off
        a snowman; a red tractor; a man climbing a ladder; a cruise ship; a tiger; fireworks; a dentist at work
        a windmill""",
}


def rows_of(name: str) -> list[dict[str, str]]:
    with (DATA / name / "labels.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def coco() -> None:
    """Class names as phrases."""
    rows = rows_of("coco")
    names = sorted(
        {name for row in rows for column in ("labels", "unsure") for name in row[column].split(";")} - {"", "none"}
    )
    _judge("coco", rows, {name: name for name in names}, find=names)


def labels() -> None:
    """The labels of `open` that a data set has too."""
    known = vocabulary.labels()
    for folder, rows in (
        ("coco", rows_of("coco")),
        ("frames", [row for row in rows_of("frames") if row["split"] == "test"]),
    ):
        names = {name: SAME_LABEL.get(name, name) for row in rows for name in row["labels"].split(";")}
        _judge(folder, rows, {name: label for name, label in sorted(names.items()) if label in known}, model="open")


def _judge(folder: str, rows: list[dict[str, str]], concepts: dict[str, str], **settings: object) -> None:
    """`concepts` has the concept for each of the data set's classes. Unsure pairs are left out."""
    records = streamer.annotate([DATA / folder / row["path"] for row in rows], scores=True, **settings)
    found = {Path(record["source"]).name: record["scores"] for record in records if record["type"] == "scores"}
    scores = np.array([[found[row["path"]][concept] for concept in concepts.values()] for row in rows])
    truth, unsure = (
        np.array([[name in row[column].split(";") for name in concepts] for row in rows])
        for column in ("labels", "unsure")
    )
    precisions = {
        name: average_precision_score(truth[~unsure[:, column], column], scores[~unsure[:, column], column])
        for column, name in enumerate(concepts.values())
        if truth[:, column].sum() >= LEAST_PHOTOS
    }
    print(f"{folder}: mean AP {np.mean(list(precisions.values())):.3f} over {len(precisions)} classes")
    print(", ".join(f"{name} {precisions[name]:.2f}" for name in sorted(precisions, key=precisions.get)))
    for title, counted in (
        ("all classes", ~unsure),
        ("without person", ~unsure & (np.array(list(concepts)) != "person")),
    ):
        said = counted & (scores >= 0.5)
        print(f"{title}: precision {truth[said].mean():.3f}, recall {said[truth & counted].mean():.3f}")


def absent() -> None:
    spans = rows_of("cameras")
    occupied = {row["path"] for row in spans if row["labels"]}
    empty = [path for path in sorted((DATA / "cameras").glob("*.mp4")) if path.name not in occupied]
    lists = {title: {slug(one): one for one in re.split("[;\n]", text)} for title, text in ABSENT.items()}
    phrases = {name: phrase for listed in lists.values() for name, phrase in listed.items()}
    for title, files in ("empty camera clips", empty), ("everyday", sorted((DATA / "everyday").rglob("*.mp4"))):
        records = list(streamer.annotate(files, find=phrases))
        minutes = sum(record["seconds"] for record in records if record["type"] == "summary") / 60
        for name, listed in lists.items():
            events = [record for record in records if record["type"] == "end" and record["concept"] in listed]
            print(f"{title}, {name} of {len(listed)}: {len(events)} events in {minutes:.1f} minutes")
            for event in events:
                print(" ", event["concept"], event["source"], event["peak"], event["score"])


def open_model() -> None:
    """Also writes a sample of the events' peak frames to the current folder, to be judged by eye."""
    files = sorted((DATA / "webvideo").glob("*.mp4"))
    events = [record for record in streamer.annotate(files, model="open") if record["type"] == "end"]
    telling = [event for event in events if event["concept"] != "person"]
    print(f"{len({event['source'] for event in telling}) / len(files):.3f} of {len(files)} clips have another label")
    print(f"{len(events)} events:", json.dumps(Counter(event["concept"] for event in events).most_common()))
    tiles = [peak_frame(event) for event in random.Random(0).sample(events, SAMPLE)]
    for first in range(0, SAMPLE, PER_SHEET):
        rows = [np.hstack(tiles[start : start + PER_ROW]) for start in range(first, first + PER_SHEET, PER_ROW)]
        cv2.imwrite(f"open-{first // PER_SHEET + 1}.png", np.vstack(rows))


def peak_frame(event: dict) -> np.ndarray:
    video = cv2.VideoCapture(event["source"])
    last = video.get(cv2.CAP_PROP_FRAME_COUNT) - 1
    video.set(cv2.CAP_PROP_POS_FRAMES, min(event["peak"] * video.get(cv2.CAP_PROP_FPS), last))
    tile = cv2.copyMakeBorder(cv2.resize(video.read()[1], (200, 150)), 22, 0, 0, 0, cv2.BORDER_CONSTANT)
    return cv2.putText(tile, event["concept"], (2, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (255, 255, 255))
