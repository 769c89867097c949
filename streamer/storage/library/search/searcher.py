"""A search from its query to its hits."""

import math
import os
from numbers import Integral
from typing import Any, NamedTuple

from streamer.blas import one_blas_thread
from streamer.errors import ModelError, UsageError
from streamer.events.records import rounded
from streamer.networks.network import Runtime
from streamer.storage.library.database import Sql
from streamer.storage.library.filters import Filters, utc
from streamer.storage.library.search.examples import Example, picture_of
from streamer.storage.library.search.matches import Match
from streamer.storage.library.search.meaning import Interpreter, Meaning
from streamer.storage.library.search.moments import GOOD, Moment, best_moments
from streamer.storage.library.search.pictures import PictureIndex, strengths_in_context
from streamer.storage.library.search.spans import Spans
from streamer.storage.library.search.text import ConceptQuery, WordQuery
from streamer.storage.library.store import EVERYTHING, Store
from streamer.storage.library.stretches import clock_time

LONGEST_QUERY, MOST_HITS = 1000, 1000
# For each hit that is asked for, and for at least FEWEST_HITS, so many matches are looked at.
PICTURES_PER_HIT, OTHERS_PER_HIT, FEWEST_HITS = 20, 4, 40


class Results(NamedTuple):
    hits: list[dict[str, Any]]
    matches_well: bool
    """Whether any hit has a score of 0.5 or more. The others are only the nearest that there is."""
    note: str | None = None
    """Why pictures were not searched."""


class Searcher:
    """For any number of threads. It keeps the network and the index in memory, and sees what is written meanwhile."""

    def __init__(self, store: Store, runtime: Runtime | None = None) -> None:
        self._store, self._interpreter, self._index = store, Interpreter(runtime or Runtime()), PictureIndex()

    def warm_up(self) -> None:
        self.search("a picture", top=1)

    def search(
        self, text: str = "", filters: Filters = EVERYTHING, top: int = 20, like: Example | None = None
    ) -> Results:
        """Raises UsageError, and for an example picture, SourceError or ModelError."""
        if len(text) > LONGEST_QUERY:
            raise UsageError(f"a query has at most {LONGEST_QUERY:,} characters")
        if not text.strip() and like is None:
            raise UsageError("a search needs some words, or an example picture")
        if not (isinstance(top, Integral) and 1 <= top <= MOST_HITS):
            raise UsageError(f"top must be a whole number from 1 to {MOST_HITS:,}")
        meaning, note = self._meaning(text, like)
        wanted = max(top, FEWEST_HITS)
        with self._store.reading() as sql, one_blas_thread():
            spans, concepts = Spans.of(sql, filters), ConceptQuery(sql, text)
            matches = self._pictures(sql, meaning, spans, wanted * PICTURES_PER_HIT) if meaning else []
            matches += WordQuery(sql, text).matches(spans, wanted * OTHERS_PER_HIT)
            matches += concepts.matches(spans, wanted * OTHERS_PER_HIT)
            moments = best_moments(matches, concepts.during, top)
            return Results(
                [_hit(sql, one, spans) for one in moments], any(one.strength >= GOOD for one in moments), note
            )

    def _meaning(self, text: str, like: Example | None) -> tuple[Meaning | None, str | None]:
        picture = None if like is None else picture_of(like)
        with self._store.reading() as sql:
            if not sql.execute("SELECT 1 FROM embeddings").fetchone():
                return None, "pictures were not searched, since the library has no embeddings"
        example = self._interpreter.of_picture(picture) if picture else None
        try:
            meaning = self._interpreter.of_text(text) if text.strip() else None
        except (ModelError, UsageError) as error:
            return example, f"the words were not looked for in pictures: {error}"
        return meaning & example if meaning and example else meaning or example, None

    def _pictures(self, sql: Sql, meaning: Meaning, spans: Spans | None, count: int) -> list[Match]:
        places, vectors = self._index.nearest(sql, meaning.vector, spans, count)
        strengths = strengths_in_context(places, meaning.logits(vectors))
        return [
            Match("picture", int(recording), start, end, strength, still=start)
            for (recording, start, end), strength in zip(places.tolist(), strengths.tolist(), strict=True)
        ]


def _hit(sql: Sql, moment: Moment, spans: Spans | None) -> dict[str, Any]:
    recording, seed = moment.recording, moment.matches[0]
    span = moment.start, moment.end
    start, end = map(rounded, spans.clip(recording, span, (seed.start, seed.end)) if spans else span)
    name, live, path, gone = sql.execute(
        "SELECT name, live, path, gone FROM recordings JOIN sources ON sources.id = source WHERE recordings.id = ?",
        (recording,),
    ).fetchone()
    shown = sql.execute(
        """SELECT start FROM (SELECT start, end FROM embeddings WHERE recording = ?1 AND start <= ?2
           ORDER BY start DESC LIMIT 1) WHERE end > ?2""",
        (recording, middle := rounded((seed.start + seed.end) / 2)),
    ).fetchone()
    still = seed.still if seed.still is not None else shown[0] if shown else middle
    at, kinds = clock_time(sql, recording, start), dict.fromkeys(match.kind for match in moment.matches)
    hit = {"source": name, "start": start, "end": end, "score": _score(moment.matches)}
    hit["matched"] = {kind: _score([match for match in moment.matches if match.kind == kind]) for kind in kinds}
    if "words" in kinds:
        hit["text"] = next(match.label for match in moment.matches if match.kind == "words")
    if "concepts" in kinds:
        hit["concepts"] = [match.label for match in moment.matches if match.kind == "concepts"]
    if not os.path.isfile(path) if path else gone:
        hit["gone"] = True
    hit |= {"live": bool(live), "recording": recording, "still": still, "at": at, "until": rounded(at + end - start)}
    return hit | {"start_utc": utc(at), "end_utc": utc(hit["until"])}


def _score(matches: list[Match]) -> float:
    return float(f"{-math.expm1(-sum(match.strength for match in matches)):.4g}")
