"""The words of subtitles and speech, and their full-text index."""

import re
import unicodedata

from streamer.storage.library.database import Sql, storable
from streamer.views.text import LONGEST_WORD, UNSPACED, stem, words_of

_ACCENTS = re.compile("[\u0300-\u036f]")


def add_words(sql: Sql, recording: int, start: float, end: float, text: str) -> None:
    row = recording, start, end, storable(text)
    if not sql.execute(
        "SELECT 1 FROM words WHERE recording = ? AND start = ? AND end = ? AND text = ?", row
    ).fetchone():
        id = sql.execute("INSERT INTO words VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
        sql.execute("INSERT INTO terms (rowid, stems) VALUES (?, ?)", (id, " ".join(tokens_of(text))))


def plain_words(text: str) -> list[str]:
    """Without case or accents. They hold only letters and digits, so none can be query syntax."""
    return words_of(_ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold())))


def tokens_of(text: str) -> list[str]:
    """Stems, or single characters in a script without spaces. Libraries store these, so a change needs a migration."""
    return [
        token for word in plain_words(text) for token in (word if UNSPACED.match(word) else [stem(word[:LONGEST_WORD])])
    ]
