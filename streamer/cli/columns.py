"""Tables for the terminal."""

from collections.abc import Sequence


def columns(lines: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"
