"""Finds the embeddings that are nearest to a query's."""

import json
import threading
from typing import Any

import numpy as np

from streamer.arrays import Array
from streamer.storage.library.blocks import Block, Query, unit_vectors
from streamer.storage.library.database import Sql
from streamer.storage.library.search.spans import Spans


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
        ids = self._likeliest(sql, Query(vector), spans, count)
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
            left = spans.overlap(entries["recording"], entries["start"], entries["end"]) if spans else np.True_
            if not left.any():
                continue
            estimate = block.estimate(query)
            better = np.flatnonzero(left & (estimate > least))
            ids.append(entries["id"][better])
            estimates.append(estimate[better])
            if (held := held + len(better)) > 4 * count:
                best = _best(np.concatenate(estimates), count)
                ids, estimates = [np.concatenate(ids)[best]], [np.concatenate(estimates)[best]]
                held, least = count, estimates[0].min()
        return np.concatenate(ids)[_best(np.concatenate(estimates), count)].tolist()


def _best(values: Array, count: int) -> Array:
    return np.argpartition(-values, count)[:count] if count < len(values) else np.arange(len(values))
