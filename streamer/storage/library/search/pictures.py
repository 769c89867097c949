"""Finds the embeddings that are nearest to a query's."""

import json
import threading
from typing import Any

import numpy as np

from streamer.arrays import Array
from streamer.storage.library.blocks import Block, Query, unit_vectors
from streamer.storage.library.database import Sql
from streamer.storage.library.search.spans import APART, Spans

# So many embeddings are read in full for each that is wanted, since the blocks give only estimates.
OVERSAMPLING = 4
# The seconds around a picture in which others support it, and how many of those count as much as it does.
CONTEXT, SECONDS_PER_PICTURE = 14.0, 4.0


class PictureIndex:
    """Keeps the blocks of one library in memory, and follows its changes."""

    def __init__(self) -> None:
        self._blocks: dict[int, Block] = {}
        self._lock = threading.Lock()

    def load(self, sql: Sql) -> list[Block]:
        with self._lock:
            ids = [id for (id,) in sql.execute("SELECT id FROM blocks INDEXED BY blocks_by_range")]
            self._blocks = {id: self._blocks.get(id) or Block.read(sql, id) for id in ids}
            return list(self._blocks.values())

    def nearest(self, sql: Sql, vector: Array, spans: Spans | None, count: int) -> tuple[Array, Array]:
        """About the `count` nearest: rows of recording, start and end, and their embeddings."""
        ids = self._likeliest(sql, Query(vector), spans, OVERSAMPLING * count)
        rows: list[Any] = sql.execute(
            """SELECT recording, start, end, vector FROM embeddings
                WHERE id IN (SELECT value FROM json_each(:ids) UNION ALL SELECT embedding FROM unindexed)""",
            {"ids": json.dumps(ids)},
        ).fetchall()
        places = np.array([row[:3] for row in rows], np.float64).reshape(-1, 3)
        vectors = unit_vectors([row[3] for row in rows])
        left = np.flatnonzero(spans.overlap(*places.T)) if spans else np.arange(len(rows))
        left = left[_best((vectors @ vector)[left], count)]
        return places[left], vectors[left]

    def _likeliest(self, sql: Sql, query: Query, spans: Spans | None, count: int) -> list[int]:
        ids, estimates = [np.empty(0, np.int64)], [np.empty(0, np.float32)]
        held, least = 0, -np.inf
        for block in self.load(sql):
            entries = block.entries
            left = spans.overlap(entries["recording"], entries["start"], entries["end"]) if spans else None
            if left is not None and not left.any():
                continue
            estimate = block.estimate(query)
            (better,) = (estimate > least if left is None else left & (estimate > least)).nonzero()
            ids.append(entries["id"][better])
            estimates.append(estimate[better])
            if (held := held + len(better)) > 2 * count:
                best = _best(np.concatenate(estimates), count)
                ids, estimates = [np.concatenate(ids)[best]], [np.concatenate(estimates)[best]]
                held, least = count, estimates[0].min()
        return np.concatenate(ids)[_best(np.concatenate(estimates), count)].tolist()


def strengths_in_context(places: Array, logits: Array) -> Array:
    """A match that lasts counts for more than a glimpse: its odds are averaged with the sum of those around it.

    No other counts as better than it is itself, or the shots beside a match would match too.
    """
    odds = np.exp(logits.clip(max=30), dtype=np.float64)
    starts, ends = places[:, 0] * APART + places[:, 1], places[:, 0] * APART + places[:, 2]
    order = starts.argsort()
    opens = starts - CONTEXT / 2 + 1
    around = np.zeros(len(odds))
    for step in range(-round(CONTEXT), round(CONTEXT) + 1):  # there is at most one picture a second
        these, others = order[max(-step, 0) : max(len(order) - step, 0)], order[max(step, 0) :]
        others = others[: len(these)]
        shared = np.minimum(ends[others], opens[these] + CONTEXT) - np.maximum(starts[others], opens[these])
        around[these] += np.minimum(odds[others], odds[these]) * shared.clip(0) / SECONDS_PER_PICTURE
    return np.log1p((odds + around) / 2)


def _best(values: Array, count: int) -> Array:
    return np.argpartition(-values, count)[:count] if count < len(values) else np.arange(len(values))
