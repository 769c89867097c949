"""Measures how much of an exact search of pictures the approximate one finds. python -m tools.bench.recall"""

import csv
from pathlib import Path

import click
import numpy as np

from streamer.analyzers.embeddings import quantised
from streamer.arrays import Array
from streamer.networks.image_text import picture_embedder
from streamer.networks.network import Runtime
from streamer.storage.library.blocks import BLOCK, ENTRY, Block, Query, unit_vectors
from streamer.storage.library.search.meaning import Interpreter
from streamer.storage.library.search.pictures import OVERSAMPLING
from streamer.storage.library.search.searcher import FEWEST_HITS, PICTURES_PER_HIT
from tools.bench import inputs
from tools.bench.files import report
from tools.data import DATA

QUERIES, BEST, SIZES = 100, 20, (18_000, 180_000, 1_800_000)
CANDIDATES = OVERSAMPLING * FEWEST_HITS * PICTURES_PER_HIT


def embed_frames(cache: Path) -> Array:
    if not cache.exists():
        import cv2

        cache.parent.mkdir(parents=True, exist_ok=True)
        embed, paths = picture_embedder(Runtime()), sorted(DATA.glob("frames/*.jpg"))
        np.savez(cache, vectors=[embed(np.asarray(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB))) for path in paths])
    return np.load(cache)["vectors"]


def blends(frames: Array, count: int, random: np.random.Generator) -> Array:
    """Distractors with the frames' mean and covariance. Each is mostly one frame, and partly two others."""
    centre = frames.mean(axis=0)
    main, second, third = (frames[random.integers(len(frames), size=count)] - centre for _ in range(3))
    return centre + 0.8 * main + 0.48 * second - 0.36 * third


@click.command(help=__doc__)
@click.option("--cache", type=Path, default=inputs.FOLDER / "frames.npz", help="The frames' embeddings.")
def main(cache: Path) -> None:
    frames, random, interpreter = embed_frames(cache), np.random.default_rng(0), Interpreter(Runtime())
    with (DATA / "frames/labels.csv").open(encoding="utf-8") as rows:
        captions = sorted({row["text"] for row in csv.DictReader(rows) if row["split"] == "train" and row["text"]})
    meanings = [interpreter.of_text(text) for text in random.choice(captions, QUERIES, replace=False).tolist()]
    queries, directions = [Query(one.vector) for one in meanings], np.array([one.vector for one in meanings])
    exact, estimates = (np.empty((QUERIES, max(SIZES) + BLOCK), np.float32) for _ in range(2))
    for first in range(0, max(SIZES), BLOCK):
        real = frames[first : first + BLOCK]
        rows_ = np.concatenate([real, blends(frames, BLOCK - len(real), random)])
        vectors = unit_vectors([quantised(row) for row in rows_])
        block = Block.of(np.zeros(BLOCK, ENTRY), vectors)
        exact[:, first : first + BLOCK] = directions @ vectors.T
        estimates[:, first : first + BLOCK] = [block.estimate(query) for query in queries]
    # The real frames alone are too few to need the index, so there it gets the share that it has of 100 hours.
    for size, candidates in (len(frames), CANDIDATES * len(frames) // SIZES[1]), *((one, CANDIDATES) for one in SIZES):
        found = np.array(
            [
                guess[np.argsort(-truth[:size])[: FEWEST_HITS * PICTURES_PER_HIT]]
                >= np.partition(guess[:size], -candidates)[-candidates]
                for truth, guess in zip(exact, estimates, strict=True)
            ]
        )
        shares = {f"best_{count}_percent": 100 * found[:, :count].mean() for count in (1, 5, BEST, found.shape[1])}
        report(f"recall, {size} embeddings, {candidates} candidates", **shares)


if __name__ == "__main__":
    main()
