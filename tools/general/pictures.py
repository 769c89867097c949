"""The training pictures, and what is known to be in each. Nothing here comes from a test split."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from streamer.arrays import Array
from streamer.training.labels import Row, read_labels
from tools.data import DATA

CONCEPTS = (
    "beach",
    "car",
    "cat",
    "chinese_building",
    "city",
    "dog",
    "flower",
    "food",
    "football",
    "kids",
    "party",
    "person",
)
TRAINING_CLIPS = 3  # of the five of each class in `everyday`
EVERYDAY_SECONDS = (1, 4, 7)

# Action clips are labelled by action alone. For each action: the concepts that it shows, and those that it may show.
# The other concepts are taken to be absent, which is what makes these clips hard negatives.
UCF10 = {
    "apply_eye_makeup": ("person", ""),
    "apply_lipstick": ("person", "kids"),
    "archery": ("person", "kids car"),
    "baby_crawling": ("person kids", "dog cat"),
    "balance_beam": ("person", "kids"),
    "band_marching": ("person", "kids car city party football"),
    "basketball_dunk": ("", "person"),
    "brushing_teeth": ("person", "kids"),
    "cutting_in_kitchen": ("", "person food"),
    "wall_pushups": ("person", "kids car"),
}
EVERYDAY_MAY_SHOW = {
    "": "person kids car city",
    "dancing": "party",
    "eating": "food",
    "eating_carrots": "dog cat",
    "juggling_fire": "party beach",
    "juggling_soccer_ball": "football",
    "drop_kicking": "football",
    "pumping_fist": "party",
}
NEVER_IN_CAPTIONED = "cat chinese_building flower food"


@dataclass(frozen=True)
class Still:
    """A photo, or one second of a video."""

    path: Path
    data_set: str
    group: str
    truth: Array
    """For each of CONCEPTS: 1, 0, or NaN where it is not known."""
    second: int = 0
    caption: str = ""

    @property
    def from_video(self) -> bool:
        return self.data_set not in ("photos", "captioned")

    def shows(self, concept: str) -> bool:
        return bool(self.truth[CONCEPTS.index(concept)] == 1)


def training_stills() -> list[Still]:
    return [*_labelled("photos"), *_captioned(), *_labelled("frames"), *_ucf10(), *_everyday()]


def everyday_clips(*, held_out: bool) -> list[Path]:
    chosen = slice(TRAINING_CLIPS, None) if held_out else slice(TRAINING_CLIPS)
    return [clip for action in sorted(DATA.glob("everyday/*/")) for clip in sorted(action.glob("*.mp4"))[chosen]]


def truth_of(row: Row) -> Array:
    return np.array([row.truth(concept) for concept in CONCEPTS], float)


def _labelled(data_set: str) -> Iterator[Still]:
    for row in read_labels(DATA / data_set / "labels.csv"):
        if row.split != "test":
            yield Still(row.path, data_set, row.group, truth_of(row), caption=row.text)


def _captioned() -> Iterator[Still]:
    for row in read_labels(DATA / "captioned/labels.csv"):
        (named,) = row.present
        # Its `city` is any photo whose captions mention a street, which is seldom a view of a city.
        unsure = " ".join(concept for concept in CONCEPTS if concept not in NEVER_IN_CAPTIONED.split())
        yield Still(
            row.path, "captioned", row.group, _truth("" if named == "city" else named, unsure), caption=row.text
        )


def _ucf10() -> Iterator[Still]:
    for row in read_labels(DATA / "ucf10/labels.csv"):
        if row.split != "test":
            (action,) = row.present
            yield Still(row.path, "ucf10", row.group, _truth(*UCF10[action]))


def _everyday() -> Iterator[Still]:
    for clip in everyday_clips(held_out=False):
        unsure = " ".join(concepts for action, concepts in EVERYDAY_MAY_SHOW.items() if action in clip.parent.name)
        for second in EVERYDAY_SECONDS:
            yield Still(clip, "everyday", clip.name, _truth("", unsure), second)


def _truth(present: str, unsure: str) -> Array:
    return np.array([1 if c in present.split() else np.nan if c in unsure.split() else 0 for c in CONCEPTS], float)
