"""Concept names."""

import unicodedata

RESERVED = frozenset({"none", "source", "start", "end"})
SENSE_NAMES = ("seen", "heard", "said")


def slug(name: str) -> str:
    """Lower-case `name` and join its words with underscores, in any script: 'Smoke alarm' is 'smoke_alarm'."""
    folded = unicodedata.normalize("NFKC", name).lower()
    # Marks count as letters: Devanagari and Thai spell their vowels with them.
    return "_".join("".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in folded).split())


def sensed(name: str) -> str:
    """The slug of a concept that may name a sense: 'Dog: Heard' is 'dog:heard'."""
    concept, _, sense = name.rpartition(":")
    return f"{slug(concept)}:{slug(sense)}" if slug(concept) and slug(sense) in SENSE_NAMES else slug(name)


def without_sense(name: str) -> str:
    return name.partition(":")[0]
