"""Matches a query's words against what was said, and against the names of concepts."""

import math
from collections.abc import Iterator
from itertools import accumulate, islice, pairwise
from typing import Any

import numpy as np

from streamer.names import without_sense
from streamer.storage.library.database import Sql
from streamer.storage.library.filters import distinct
from streamer.storage.library.search.matches import Match
from streamer.storage.library.search.spans import Spans
from streamer.storage.library.words import plain_words, tokens_of
from streamer.views.text import STOP_WORDS, UNSPACED

# The strength of one word that was said, and what each of up to three more adds: twice that, if they are in order.
WORD, MORE, MOST_MORE = 3.0, 1.0, 3
# A sentence may go on in the next subtitle, after a pause of at most this many seconds.
PAUSE = 1.5
# No event is sure enough to outweigh the picture.
SUREST_EVENT = 0.95
ROWS_AT_ONCE = 250
# Ranking costs about 2 ms for each thousand subtitles.
MOST_RANKED = 15_000
LATEST = "terms.rowid DESC"


def terms_of(text: str) -> list[str]:
    """The tokens that carry meaning. In a script without spaces, each term is a pair of tokens."""
    terms: list[str] = []
    for word in plain_words(text):
        if UNSPACED.match(word) and len(word) > 1:
            terms += map(" ".join, pairwise(word))
        elif word not in STOP_WORDS:
            terms += tokens_of(word)
    return list(dict.fromkeys(terms))


def _joined(terms: list[str], operator: str) -> str:
    return f" {operator} ".join(f'"{term}"' for term in terms)


class WordQuery:
    """A query of nothing but stop words must be said as it stands."""

    def __init__(self, sql: Sql, text: str) -> None:
        self._sql, self._whole = sql, " ".join(tokens_of(text))
        (cues,) = sql.execute("SELECT coalesce(max(id) - (SELECT min(id) FROM words) + 1, 0) FROM words").fetchone()
        counting = "SELECT count(*) FROM terms WHERE terms MATCH ?"
        terms = terms_of(text) or filter(None, [self._whole])
        self._counts = counts = {term: sql.execute(counting, (f'"{term}"',)).fetchone()[0] for term in terms}
        self._weights = {term: 1 + math.log((cues + 1) / max(count, 1)) for term, count in counts.items()}

    def matches(self, spans: Spans | None, count: int) -> list[Match]:
        """The latest that hold the whole text, or all its terms; and the best of those that hold its rarer terms."""
        if not self._counts:
            return []
        terms = sorted(self._counts, key=self._counts.__getitem__)
        totals = list(accumulate(map(self._counts.__getitem__, terms)))
        rare = [term for term, total in zip(terms, totals, strict=True) if total <= MOST_RANKED and self._counts[term]]
        searches = [(f'"{self._whole}"', LATEST), (_joined(terms, "AND"), LATEST)]
        searches.append((_joined(rare, "OR"), "rank") if rare else (_joined(terms, "OR"), LATEST))
        found = {row["id"]: row for search in searches for row in islice(self._cues(*search, spans), count)}
        return list(map(self._match, found.values()))

    def _cues(self, expression: str, order: str, spans: Spans | None) -> Iterator[Any]:
        cursor = self._sql.execute(
            f"SELECT words.*, stems FROM terms JOIN words ON id = terms.rowid WHERE terms MATCH ? ORDER BY {order}",
            (expression,),
        )
        while rows := cursor.fetchmany(ROWS_AT_ONCE):
            places = np.array([row[1:4] for row in rows]).T
            yield from (rows[index] for index in np.flatnonzero(spans.overlap(*places))) if spans else rows

    def _match(self, cue: Any) -> Match:
        following = self._sql.execute(
            """SELECT words.*, stems FROM words JOIN terms ON terms.rowid = id
               WHERE recording = ? AND start > ? AND start <= ? ORDER BY start LIMIT 1""",
            (cue["recording"], cue["start"], cue["end"] + PAUSE),
        ).fetchall()
        cues = max([cue], [cue, *following], key=self._strength)
        text = " ".join(one["text"] for one in cues)
        return Match("words", cue["recording"], cue["start"], cues[-1]["end"], self._strength(cues), label=text)

    def _strength(self, cues: list[Any]) -> float:
        said = f" {' '.join(cue['stems'] for cue in cues)} "
        share = sum(weight for term, weight in self._weights.items() if f" {term} " in said) / sum(
            self._weights.values()
        )
        in_order = f" {self._whole} " in said
        more = min(self._whole.count(" ") if in_order else len(self._weights) - 1, MOST_MORE)
        return share**4 * (WORD + MORE * more * (1 + in_order))


class ConceptQuery:
    """A concept counts if the query holds its whole name, and the more so the less else the query asks for."""

    def __init__(self, sql: Sql, text: str) -> None:
        self._sql, asked = sql, set(terms_of(text))
        names = {name: set(terms_of(without_sense(name))) for name in distinct(sql, "events", "concept")}
        self._weights = {
            name: (len(terms) / len(asked)) ** 2 for name, terms in names.items() if terms and terms <= asked
        }

    def matches(self, spans: Spans | None, count: int) -> Iterator[Match]:
        for concept in self._weights:
            yield from (self._match(concept, id) for id in islice(self._best_events(concept, spans, count), count))

    def during(self, match: Match) -> Iterator[Match]:
        """For each concept, the surest of the last few events to begin that overlaps a match."""
        for concept in self._weights:
            row = self._sql.execute(
                """SELECT id FROM (SELECT id, end, score FROM events WHERE concept = ? AND recording = ? AND start < ?
                   ORDER BY start DESC LIMIT 4) WHERE end > ? ORDER BY score DESC""",
                (concept, match.recording, match.end, match.start),
            ).fetchone()
            if row:
                yield self._match(concept, row["id"])

    def _best_events(self, concept: str, spans: Spans | None, count: int) -> Iterator[int]:
        cursor = self._sql.execute(
            "SELECT id, recording, start, end FROM events WHERE concept = ? ORDER BY score DESC, id DESC LIMIT ?",
            (concept, -1 if spans else count),
        )
        while rows := cursor.fetchmany(ROWS_AT_ONCE):
            ids, *places = np.array([row[:] for row in rows]).T
            yield from map(int, ids[spans.overlap(*places)] if spans else ids)

    def _match(self, concept: str, id: int) -> Match:
        *place, score, still = self._sql.execute(
            "SELECT recording, start, end, score, still FROM events WHERE id = ?", (id,)
        ).fetchone()
        recording, start, end = place
        return Match(
            "concepts",
            recording,
            start,
            end,
            -math.log1p(-SUREST_EVENT * score * self._weights[concept]),
            still,
            concept,
        )
