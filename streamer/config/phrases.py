"""The setting that names concepts by phrases."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from streamer.config.schema import Form
from streamer.errors import UsageError
from streamer.names import RESERVED, slug

MOST_PHRASES = 2000
LONGEST_NAME = 120  # bytes: it goes into the names of files
EXAMPLE = "forklift=a yellow forklift truck"
GivenPhrases = str | Iterable[str] | Mapping[str, str]


def _phrases(given: Any) -> dict[str, str]:
    """By the name of its concept. Commas are part of a phrase."""
    if isinstance(given, Mapping):
        entries = list(given.items())
    else:
        entries = [_named(entry) for entry in ([given] if isinstance(given, str) else given)]
    if len(entries) > MOST_PHRASES:
        raise UsageError(f"--find takes at most {MOST_PHRASES:,} phrases, not {len(entries):,}")
    phrases: dict[str, str] = {}
    for label, written in entries:
        name, phrase = slug(label), " ".join(str.replace(written, "_", " ").split())
        if not (name and slug(phrase)):
            raise UsageError(f"--find needs a phrase such as 'a red car', or a name and a phrase such as {EXAMPLE!r}")
        if name in RESERVED or len(name.encode()) > LONGEST_NAME:
            problem = f"{name!r} is a reserved name" if name in RESERVED else f"{phrase[:30]!r}... is too long a name"
            raise UsageError(f"{problem}; put a short one of your own in front, as in {EXAMPLE!r}")
        if phrases.setdefault(name, phrase).lower() != phrase.lower():
            raise UsageError(f"two phrases are called {name!r}; give one a name of its own, as in {EXAMPLE!r}")
    return phrases


def _named(entry: str) -> tuple[str, str]:
    name, equals, phrase = str.partition(entry, "=")
    return name, phrase if equals else name


Phrases = Annotated[dict[str, str], Form(f'a list of phrases, such as ["a red car", "{EXAMPLE}"]', _phrases)]
