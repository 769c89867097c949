"""Sizes as users type them."""

import re


def parse_size(text: str) -> int:
    """The bytes in a size such as 100MB or 1.5 GiB, or 0 if `text` is none. A bare number could mean anything."""
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) *([KMGT])(I?)B?", text.strip().upper())
    return int(float(match[1]) * (1024 if match[3] else 1000) ** ("KMGT".index(match[2]) + 1)) if match else 0
