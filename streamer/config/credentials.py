"""Passwords in files, one to a file, as systemd's credentials and Docker's secrets are."""

import os
import re
from pathlib import Path

from streamer.errors import UsageError

LONGEST = 1 << 14


def load_credentials() -> None:
    """Let each file in $CREDENTIALS_DIRECTORY that is named like a variable stand for it, unless that is set."""
    if not (folder := os.environ.get("CREDENTIALS_DIRECTORY")):
        return
    for path in Path(folder).iterdir():
        if re.fullmatch("[A-Z_][A-Z0-9_]*", path.name) and path.is_file() and not os.environ.get(path.name):
            os.environ[path.name] = os.fsdecode(_secret_in(path).encode())  # whatever the locale


def _secret_in(path: Path) -> str:
    """No message quotes it."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(LONGEST + 1)
    except UnicodeDecodeError:
        raise UsageError(f"{path}: is not UTF-8 text") from None
    if len(text) > LONGEST or not re.fullmatch("[^\0-\x1f]+", text.strip()):
        raise UsageError(f"{path}: should hold one line, with the password or address alone")
    return text.strip()
