"""What records call a source that has no name of its own."""

import contextlib
import hmac
import os
import secrets
import tempfile
from pathlib import Path

import platformdirs

from streamer.config.redaction import redact
from streamer.config.stream_keys import without_keys

TAG_LENGTH = 8


def public_name(text: str) -> str:
    """Variables stay as they were typed. A tag stands in for hidden keys; a new password does not change it."""
    address = redact(text.strip())
    name = without_keys(address)
    if name != address and (key := _naming_key()):
        return f"{name} ({hmac.digest(key, os.fsencode(address), 'sha256').hex()[:TAG_LENGTH]})"
    return name


def _naming_key() -> bytes:
    """Random and private, so that a tag cannot be used to test guesses. Empty if it cannot be kept for the next run."""
    path = Path(platformdirs.user_config_dir("streamer"), "naming-key")
    with contextlib.suppress(OSError):
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent, buffering=0) as draft:
                draft.write(secrets.token_hex().encode())
                os.link(draft.name, path)  # whole or not at all, and never over another process's
    with contextlib.suppress(OSError):
        return path.read_bytes().strip()
    return b""
