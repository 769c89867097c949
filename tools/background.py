"""Rebuild models/background.npz: features of ordinary pictures and sounds, which `train` uses as presumed negatives.

It takes nothing from a test split, ucf10 or everyday, nor the recordings behind esc10 or the photos behind captioned.
"""

import csv
from collections import Counter

import numpy as np

from streamer.files import replacing
from streamer.training.examples import bags_of, encode
from streamer.training.features import extract_features
from streamer.training.labels import Row, read_labels
from streamer.training.negatives import BACKGROUND
from streamer.views.catalog import VIEWS
from tools.data import DATA

COUNT = 700
MOST_OF_ONE_SOUND = 25
PHOTOS = 300


def pictures(random: np.random.Generator) -> list[Row]:
    with (DATA / "photos/labels.csv").open(newline="") as file:
        origins = [row["origin"] for row in csv.DictReader(file)]
    photos = [row for row, origin in zip(read_labels(DATA / "photos"), origins, strict=True) if origin != "flickr8k"]
    frames = [row for row in read_labels(DATA / "frames") if row.split != "test" and "danc" not in row.text]
    one_a_clip = {row.path.stem.partition("_")[0]: row for row in frames}
    return [*one_a_clip.values(), *random.permutation(photos)[:PHOTOS]]


def sounds(random: np.random.Generator) -> list[Row]:
    in_esc10 = {f"fs{row.group}" for row in read_labels(DATA / "esc10")}
    taken: Counter[str] = Counter()
    rows = []
    for row in random.permutation(read_labels(DATA / "sounds")):
        if row.group not in in_esc10 and taken[label := min(row.present)] < MOST_OF_ONE_SOUND:
            taken[label] += 1
            rows.append(row)
    return rows


def features_of(
    rows: list[Row], names: list[str], random: np.random.Generator
) -> tuple[dict[str, np.ndarray], list[Row]]:
    """The middle window of COUNT of the files, and their rows."""
    views = {name: VIEWS[name] for name in names}
    files = zip(rows, extract_features([row.path for row in rows], views), strict=True)
    found = encode(views, [piece for row, described in files for piece in bags_of([row], described, 1)]).features
    whole = np.flatnonzero(~np.isnan(np.hstack(list(found.values()))).any(axis=1))
    chosen = random.choice(whole, COUNT, replace=False)
    return {name: features[chosen] for name, features in found.items()}, [rows[number] for number in chosen]


def main() -> None:
    random = np.random.default_rng(0)
    seen, pictured = features_of(pictures(random), ["picture", "picture_strong"], random)
    heard, recorded = features_of(sounds(random), ["spectrogram", "yamnet"], random)
    found = seen | heard
    labels = [" ".join([*one.present, *other.present]) for one, other in zip(pictured, recorded, strict=True)]
    arrays = {"keys": np.array([VIEWS[name].key for name in found]), "labels": np.array(labels)}
    for number, features in enumerate(found.values()):
        floors, steps = features.min(axis=0), np.ptp(features, axis=0).clip(1e-9) / 63
        levels = np.round((features - floors) / steps).astype(np.uint8)
        arrays |= {f"floors{number}": floors, f"steps{number}": steps, f"levels{number}": levels}
    with replacing(BACKGROUND) as partial:
        np.savez_compressed(partial, **arrays)


if __name__ == "__main__":
    main()
