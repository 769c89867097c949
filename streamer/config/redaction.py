"""Keeps passwords and tokens out of everything that streamer writes."""

import re

HIDDEN = "***"
# With or without its scheme and slashes, since a mistyped address is the one most likely to be quoted back.
_ADDRESS = re.compile(
    r"(?P<scheme>(?<![\w+.-])[a-z][a-z0-9+.-]+:[/\\]+)(?P<rest>.*)|(?<![^\s'\"(])[^\s'\"(/\\:]{2,}:[^\s@]+@\S*", re.I
)
_SECRET_NAME = r"(?:pass|pwd|pas\b|psk|token|key|secret|auth|sig|credential|session|jwt|user|usr|login)"
# A secret's value runs up to the next parameter, so that a raw & inside it leaves nothing behind.
_PARAMETER = re.compile(rf"({_SECRET_NAME}[\w.-]{{0,40}}=|[?&;](?:p|u|pw)=)(?!\*\*\*).*?(?=&[a-z_][\w-]*=|: |$)", re.I)


def redact(text: str) -> str:
    """`text` without the user info and the secret parameters of any URL in it. In doubt, it hides too much."""
    return _ADDRESS.sub(_redact_address, text)


def _redact_address(match: re.Match[str]) -> str:
    scheme, rest = match["scheme"] or "", match["rest"] if match["scheme"] else match[0]
    hidden, _, shown = rest.rpartition("@")
    if ":" not in hidden.partition("/")[0] and "/" in hidden and "://" not in hidden:
        shown = rest  # no password comes before the path, so this @ is part of it
    elif _PARAMETER.search(hidden):
        shown = HIDDEN  # this @ may be inside a parameter's secret
    return scheme + _PARAMETER.sub(rf"\1{HIDDEN}", shown)
