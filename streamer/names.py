"""Concept names."""

import unicodedata

RESERVED = frozenset({"none", "source", "start", "end"})


def slug(name: str) -> str:
    """Lower-case `name` and join its words with underscores, in any script: 'Smoke alarm' is 'smoke_alarm'."""
    folded = unicodedata.normalize("NFKC", name).lower()
    # Marks count as letters: Devanagari and Thai spell their vowels with them.
    return "_".join("".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in folded).split())
