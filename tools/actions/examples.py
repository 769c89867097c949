"""The labelled rows of the `actions` model, under its own concept names, with the held-out ones in the test split."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from streamer.files import cache_folder
from streamer.sources.files import FileSource
from streamer.training.labels import Row, read_labels
from tools.actions import footage
from tools.data import DATA

RENAMED = {
    "apply_eye_makeup": "applying_makeup",
    "apply_lipstick": "applying_makeup",
    "dunking_basketball": "basketball_dunk",
    "country_line_dancing": "dancing",
    "dancing_gangnam_style": "dancing",
    "tap_dancing": "dancing",
    "drop_kicking": "kicking",
    "juggling_soccer_ball": "kicking",
    "eating_carrots": "eating",
    "eating_hotdog": "eating",
}
# Movements of the whole body. The three kinds of hop are jumps.
MOVES = {
    "bend": "bending",
    "jack": "jumping_jacks",
    "jump": "jumping",
    "pjump": "jumping",
    "skip": "jumping",
    "side": "side_stepping",
    "run": "running",
    "walk": "walking",
    "wave1": "waving",
    "wave2": "waving",
}
# What else may well happen in a clip of an action.
UNSURE = {
    "band_marching": {"walking", "playing_trombone"},
    "basketball_dunk": {"running", "jumping"},
    "dancing": {"doing_aerobics"},
    "doing_aerobics": {"dancing", "jumping_jacks", "kicking"},
    "javelin_throw": {"running"},
    "pushing_cart": {"walking"},
}
HELD_OUT_PEOPLE = {"lyova", "moshe", "shahar"}
EVERYDAY_TRAINING_CLIPS = 3
IDLE_CLIPS = 250
SPAN = 3
MOVE_SCALES = (0.75, 1.35)
PHOTOS = 600
# A clip may show an action if any of its captions has one of these. It is a negative for all the others.
CAPTION_WORDS = {
    "applying_makeup": r"make ?up|lipstick|eye ?(shadow|liner|brow)|cosmetic|mascara|foundation",
    "archery": r"archer|arrow",
    "baby_crawling": r"crawl",
    "balance_beam": r"gymnas",
    "band_marching": r"march|parade",
    "basketball_dunk": r"basketball",
    "brushing_teeth": r"teeth",
    "cutting_in_kitchen": r"\bcut|chop|slic|knife|\bdic",
    "dancing": r"danc",
    "doing_aerobics": r"exercis|work ?out|fitness",
    "eating": r"\beat",
    "kicking": r"kick|soccer|football",
    "riding_mule": r"horse|donkey",
    "shuffling_cards": r"cards",
    "wall_pushups": r"push ?ups",
}


def action_rows() -> list[Row]:
    """One row for each clip of the three data sets."""
    rows = read_labels(DATA / "ucf10")
    rows += [replace(row, split="test" * (row.group in HELD_OUT_PEOPLE)) for row in read_labels(DATA / "weizmann")]
    seen: Counter[str] = Counter()
    for row in sorted(read_labels(DATA / "everyday"), key=lambda row: str(row.path)):
        seen.update(row.present.keys())
        rows.append(replace(row, split="test" * (seen[min(row.present)] > EVERYDAY_TRAINING_CLIPS)))
    names = [(RENAMED | MOVES).get(min(row.present), min(row.present)) for row in rows]
    return [
        replace(row, present={name: None}, unsure=frozenset(UNSURE.get(name, ())))
        for row, name in zip(rows, names, strict=True)
    ]


def frame_rows() -> Iterator[Row]:
    """The training split of the web frames: dancing where a caption says so, and none of what no caption names."""
    frames = [row for row in read_labels(DATA / "frames") if row.split != "test"]
    captions: defaultdict[str, str] = defaultdict(str)
    for row in frames:
        captions[row.group] += f" {row.text.lower()}"
    actionless = []
    for row in frames:
        named = frozenset(name for name, words in CAPTION_WORDS.items() if re.search(words, captions[row.group]))
        present = {"dancing": "seen"} if "danc" in row.text and "person" in row.present else {}
        yield Row(row.path, row.where, present, unsure=named, complete=True, group=row.group)
        actionless += [] if named else [row]
    quiet = list({row.group: row for row in actionless}.values())[:IDLE_CLIPS]
    for number, row in enumerate(quiet):
        kind = footage.KINDS[number % len(footage.KINDS)]
        path = cache_folder("idle") / f"{number}-{row.path.stem}-{kind}.mp4"
        if not path.exists():
            footage.film_idle(row.path, quiet[number - 1].path, kind, path, np.random.default_rng(number))
        yield Row(path, row.where, complete=True, group=row.group)


def photo_rows() -> Iterator[Row]:
    """Captioned photos of kicks, and of football with no ball in play, so that a pitch alone is no kick."""
    for row in read_labels(DATA / "captioned"):
        if re.search(r"\bkick", row.text):
            yield replace(row, present={"kicking": "seen"}, text="")
        elif "football" in row.present and not re.search(r"\bball|soccer", row.text, re.IGNORECASE):
            yield replace(row, present={}, text="")


def thing_rows() -> list[Row]:
    """Photos of animals, food, flowers, cars and places, which the action clips and the web frames hardly show."""
    things = {"cat", "dog", "food", "flower", "car", "beach", "city", "chinese_building"}
    rows = [row for row in read_labels(DATA / "photos") if row.present and row.present.keys() <= things]
    rows = [row for row in rows if not {"person", "kids"} & row.unsure or {"cat", "dog"} & row.present.keys()]
    return [Row(row.path, row.where, complete=True, group=row.group) for row in rows[:: max(len(rows) // PHOTOS, 1)]]


def in_spans(rows: Sequence[Row]) -> Iterator[Row]:
    """`rows`, with long clips cut into spans. Training takes few windows from a row, and these clips are rare."""
    for row in rows:
        if row.path.is_relative_to((DATA / "everyday").resolve()):
            with FileSource(row.path).open() as container:
                starts = range(0, max(container.duration // 1_000_000 - SPAN + 1, 1), SPAN)
            yield from (
                replace(row, start=start, end=None if start == starts[-1] else start + SPAN) for start in starts
            )
        else:
            yield row


def at_other_distances(rows: Sequence[Row]) -> Iterator[Row]:
    """Moves from nearer and farther, and every other ucf10 clip from afar: or any small figure would seem a move."""
    random = np.random.default_rng(0)
    moves = [(row, scale) for row in rows if row.present.keys() & MOVES.values() for scale in MOVE_SCALES]
    others = [row for row in rows if row.path.is_relative_to((DATA / "ucf10").resolve())][::2]
    for row, scale in [*moves, *((row, round(random.uniform(0.25, 0.6), 2)) for row in others)]:
        path = cache_folder("scaled") / f"{row.path.parent.name}-{row.path.stem}-{scale}.mp4"
        if not path.exists():
            footage.film_scaled(row.path, scale, path)
        yield replace(row, path=path)
