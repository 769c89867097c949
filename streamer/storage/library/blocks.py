"""Embeddings, and a coarse index of them that is small enough to scan whole.

As in RaBitQ (Gao and Long, 2024), a block keeps the sign of each value's difference from the block's centre. That gives
an estimate of each product with a query, and only the best are then read in full.
"""

import json
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from streamer.arrays import Array
from streamer.events.records import Embedding
from streamer.storage.library.database import Sql
from streamer.storage.library.filters import listed

SIZE, BLOCK = 768, 1024
WORDS = SIZE // 64
QUERY_BITS = 3
ENTRY = np.dtype([("id", "<i8"), ("recording", "<u4"), ("start", "<f4"), ("end", "<f4"), ("scale", "<f4")])


def unit_vectors(blobs: list[bytes]) -> Array:
    vectors = np.frombuffer(b"".join(blobs), np.int8).reshape(-1, SIZE).astype(np.float32)
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None].clip(1)
    return vectors


def add_embedding(sql: Sql, recording: int, partition: int, record: Embedding) -> None:
    if record.vector is None:
        sql.execute(
            "UPDATE embeddings SET end = ? WHERE recording = ? AND start = ?", (record.end, recording, record.start)
        )
        return
    waiting = sql.execute("SELECT 1 FROM unindexed WHERE partition = ? LIMIT 1 OFFSET ?", (partition, BLOCK - 1))
    if waiting.fetchone():  # before the new one is added, whose end is not known yet
        index_waiting(sql, partition)
    row = recording, record.start, record.end, record.vector
    for (id,) in sql.execute("INSERT OR IGNORE INTO embeddings VALUES (NULL, ?, ?, ?, ?) RETURNING id", row).fetchall():
        sql.execute("INSERT INTO unindexed VALUES (?, ?)", (id, partition))


def index_waiting(sql: Sql, partition: int) -> None:
    rows = sql.execute(
        """SELECT id, recording, start, end, 0, vector FROM unindexed JOIN embeddings ON id = embedding
           WHERE partition = ? ORDER BY embedding""",
        (partition,),
    ).fetchall()
    Block.of(np.array([row[:-1] for row in rows], ENTRY), unit_vectors([row["vector"] for row in rows])).insert(sql)
    sql.execute("DELETE FROM unindexed WHERE partition = ?", (partition,))


def delete_embeddings(sql: Sql, ids: list[int]) -> None:
    """A block never changes, so that readers can keep it: it is replaced."""
    if not ids:
        return
    sql.execute(f"DELETE FROM embeddings WHERE id IN {listed('ids')}", {"ids": json.dumps(ids)})
    for (id,) in sql.execute("SELECT id FROM blocks WHERE last >= ? AND first <= ?", (min(ids), max(ids))).fetchall():
        block = Block.read(sql, id)
        if not (kept := ~np.isin(block.entries["id"], ids)).all():
            sql.execute("DELETE FROM blocks WHERE id = ?", (id,))
            if kept.any():
                Block(block.centre, block.entries[kept], block.codes[:, kept]).insert(sql)


class Query:
    """A vector in planes of bits, whose products with signs are counts of set bits."""

    def __init__(self, vector: Array) -> None:
        self.vector = vector.astype(np.float32)
        # Embeddings have a few values that are far larger than the rest, and would take up all the levels.
        limit = min(np.abs(vector).max(), 3 * vector.std()) + 1e-9
        levels = np.rint(np.abs(vector).clip(0, limit) / limit * (2**QUERY_BITS - 1)).astype(np.uint8)
        self.signs = _packed(vector[None] > 0)
        self.planes = _packed((levels >> np.arange(QUERY_BITS, dtype=np.uint8)[:, None]) & 1).T[:, :, None].copy()
        step = limit / (2**QUERY_BITS - 1)
        self.weights = (2 * step * 2.0 ** np.arange(QUERY_BITS)).astype(np.float32)
        self.total = np.float32(step * levels.sum())


@dataclass(frozen=True)
class Block:
    centre: Array
    entries: Array
    codes: Array
    """Uint64 (WORDS, entries)."""

    @classmethod
    def of(cls, entries: Array, vectors: Array) -> Self:
        centre = vectors.mean(axis=0)
        residuals = vectors - centre
        entries["scale"] = np.square(residuals).sum(axis=1) / np.abs(residuals).sum(axis=1).clip(1e-9)
        return cls(centre, entries, _packed(residuals > 0))

    @classmethod
    def read(cls, sql: Sql, id: int) -> Self:
        row: Any = sql.execute("SELECT centre, entries, codes FROM blocks WHERE id = ?", (id,)).fetchone()
        return cls(
            np.frombuffer(row[0], "<f4"), np.frombuffer(row[1], ENTRY), np.frombuffer(row[2], "<u8").reshape(WORDS, -1)
        )

    def insert(self, sql: Sql) -> None:
        ids = self.entries["id"]
        blobs = self.centre.astype("<f4").tobytes(), self.entries.tobytes(), self.codes.tobytes()
        sql.execute("INSERT INTO blocks VALUES (NULL, ?, ?, ?, ?, ?)", (int(ids.min()), int(ids.max()), *blobs))

    def estimate(self, query: Query) -> Array:
        """Of the product of each embedding with the query."""
        opposed = np.bitwise_count((self.codes ^ query.signs) & query.planes).sum(axis=1, dtype=np.uint16)
        return self.centre @ query.vector + self.entries["scale"] * (query.total - query.weights @ opposed)


def _packed(bits: Array) -> Array:
    """Uint64 (WORDS, rows)."""
    return np.ascontiguousarray(np.packbits(bits, axis=1).view("<u8").T)
