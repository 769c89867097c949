"""Users' names as parts of topics and file names."""

import hashlib
import os
import re

from streamer.names import slug

LONGEST_NAME = 40


def safe_name(name: str, *, ascii_only: bool = False) -> str:
    """A short name that is unchanged if it is plain, and else ends in a digest, so that no two names become one."""
    plain = "[A-Za-z0-9_]" if ascii_only else r"\w"
    if re.fullmatch(f"{plain}({plain}|-)*", name) and len(name.encode()) <= 2 * LONGEST_NAME:
        return name
    readable = slug(name.encode("ascii", "ignore").decode() if ascii_only else name)
    return f"{shortened(readable)}-{digest(name)}".lstrip("-")


def safe_concept(concept: str, *, ascii_only: bool = False) -> str:
    """'dog:heard' is 'dog-heard', which no other concept is, since slugs have no hyphens."""
    return safe_name(concept.replace(":", "-"), ascii_only=ascii_only)


def shortened(name: str) -> str:
    return name.encode()[:LONGEST_NAME].decode(errors="ignore")


def digest(name: str) -> str:
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:8]
