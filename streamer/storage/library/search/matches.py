"""What each way of searching finds."""

from typing import Literal, NamedTuple

Kind = Literal["picture", "words", "concepts"]


class Match(NamedTuple):
    kind: Kind
    recording: int
    start: float
    end: float
    strength: float
    """-log(1 - probability), so that independent matches of one moment add up."""
    still: float | None = None
    """The time of its thumbnail."""
    label: str = ""
    """The words, or the concept."""
