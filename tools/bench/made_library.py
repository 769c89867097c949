"""Large libraries for the benchmark, of made-up rows in the real tables. Each is made once."""

import itertools
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np

from streamer.events.records import Header, Summary
from streamer.phrases.models import shipped_bank
from streamer.storage.library import blocks
from streamer.storage.library.database import Sql
from streamer.storage.library.event_rows import compact
from streamer.storage.library.filters import utc
from streamer.storage.library.recorder import Recorder
from streamer.storage.library.store import Store
from streamer.storage.library.words import add_words
from tools.bench.inputs import FOLDER

BEGINS, DAY = 1_700_006_400.0, 86400
CAMERAS, EVENTS_PER_DAY = 4, 24_000
CONCEPTS = ["person", "car", "motion", "dog", "cat", "bird", "speech", "siren"]
SHARES = [0.3, 0.25, 0.25, 0.05, 0.05, 0.05, 0.04, 0.01]
DETAILS = compact({"number": 1234, "region": [0.123, 0.234, 0.456, 0.789], "detected": [1234.0, 1240.0]})
DETAILS = DETAILS[:-1] + ',"peak":1236.0,"views":{"picture":0.9123},"reason":"ended"}'
SAID = "the horse is on a beach and we will go there when you come home with your red car tomorrow".split()  # noqa: SIM905


def of_hours(hours: int) -> Path:
    """Recordings of an hour. Each has the most embeddings that it can, a subtitle every 6 s and an event a minute."""

    def fill(store: Store) -> None:
        random, bank = np.random.default_rng(0), shipped_bank().embeddings.astype(np.float32)
        noise = random.normal(0, 0.03, (8192, blocks.SIZE)).astype(np.float32)
        vocabulary = np.array(SAID + [f"word{number}" for number in range(5000)])
        for hour in range(hours):
            recording = _recording(store, f"film {hour}", BEGINS + hour * 3600, 3600, live=False)
            vectors = noise[random.integers(len(noise), size=1800)] + 0.15 * bank[random.integers(len(bank), size=1800)]
            levels = np.rint(vectors * (127 / np.abs(vectors).max(axis=1, keepdims=True))).astype(np.int8)
            with store.writing() as sql:
                _add_embeddings(sql, recording, levels)
                _add_events(sql, recording, BEGINS + hour * 3600, 3600, 60, random)
                for cue, ranks in enumerate(random.zipf(1.2, (600, 7)) % len(vocabulary)):
                    add_words(sql, recording, cue * 6, cue * 6 + 3, " ".join(vocabulary[ranks]))

    return _made(f"library-{hours}h", fill)


def of_events(count: int) -> Path:
    """A few cameras, which between them have a thousand events an hour."""

    def fill(store: Store) -> None:
        random, days = np.random.default_rng(0), -(-count // EVENTS_PER_DAY)
        recordings = [_recording(store, f"camera {n}", BEGINS, days * DAY, live=True) for n in range(CAMERAS)]
        for day, recording in itertools.product(range(days), recordings):
            with store.writing() as sql:
                _add_events(sql, recording, BEGINS, DAY, EVENTS_PER_DAY // CAMERAS, random, since=day * DAY)

    return _made(f"library-{count}-events", fill)


def _made(name: str, fill: Callable[[Store], None]) -> Path:
    if not (folder := FOLDER / name).exists():
        shutil.rmtree(partial := folder.with_suffix(".partial"), ignore_errors=True)
        with Store(partial, create=True) as store:
            fill(store)
        partial.rename(folder)
    return folder


def _recording(store: Store, name: str, at: float, seconds: float, *, live: bool) -> int:
    records = [
        Header(source=name, live=live, run="", start_utc=utc(at)),
        Summary(source=name, seconds=seconds, complete=True),
    ]
    Recorder(store, {}, {}, embeds=True).write(records)
    return store.recording_of(name)


def _add_embeddings(sql: Sql, recording: int, levels: np.ndarray) -> None:
    rows = [(recording, 2 * number, 2 * number + 2, row.tobytes()) for number, row in enumerate(levels)]
    while rows:
        (waiting,) = sql.execute("SELECT count(*) FROM unindexed").fetchone()
        (last,) = sql.execute("SELECT coalesce(max(id), 0) FROM embeddings").fetchone()
        batch, rows = rows[: blocks.BLOCK - waiting], rows[blocks.BLOCK - waiting :]
        sql.executemany("INSERT INTO embeddings VALUES (NULL, ?, ?, ?, ?)", batch)
        sql.execute("INSERT INTO unindexed SELECT id, 0 FROM embeddings WHERE id > ?", (last,))
        if rows:
            blocks.index_waiting(sql, 0)


def _add_events(
    sql: Sql, recording: int, origin: float, seconds: int, count: int, random: np.random.Generator, since: int = 0
) -> None:
    (source,) = sql.execute("SELECT source FROM recordings WHERE id = ?", (recording,)).fetchone()
    starts = since + np.sort(random.integers(seconds, size=count))
    ends, scores = starts + random.integers(7, 40, count), random.uniform(0.5, 1, count).round(4)
    columns = (
        random.choice(CONCEPTS, count, p=SHARES),
        starts,
        ends,
        origin + starts,
        origin + ends,
        scores,
        starts + 3.5,
    )
    sql.executemany(
        f"INSERT INTO events VALUES (NULL, {recording}, {source}, ?, NULL, ?, ?, ?, ?, ?, ?, 0, 0, '{DETAILS}')",
        zip(*(column.tolist() for column in columns), strict=True),
    )
