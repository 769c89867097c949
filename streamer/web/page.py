"""Puts a page together as one HTML file. Its scripts are ES modules, which an import map holds as data URLs."""

import base64
import html
import json
import secrets
from collections.abc import Sequence
from pathlib import Path
from string import Template
from typing import Any

STATIC = Path(__file__).parent / "static"


def data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def render(*, title: str, entry: str, data: Any, folders: Sequence[Path] = (), served: bool = False) -> str:
    """A page that runs the module `entry` on `data`, with the shared scripts and styles and those in `folders`."""
    files = [file for folder in (STATIC, *folders) for file in sorted(folder.iterdir())]
    modules = {file.name: data_url("text/javascript", file.read_bytes()) for file in files if file.suffix == ".js"}
    nonce = secrets.token_urlsafe()
    policy = (
        f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; img-src data: 'self'; "
        f"media-src blob: file: 'self'; base-uri 'none'; form-action 'none'"
        + ("; connect-src 'self'" if served else "")
    )
    return Template((STATIC / "page.html").read_text(encoding="utf-8")).substitute(
        policy=policy,
        nonce=nonce,
        title=html.escape(title.encode(errors="replace").decode()),
        icon=data_url("image/svg+xml", (STATIC / "icon.svg").read_bytes()),
        styles="".join(file.read_text(encoding="utf-8") for file in files if file.suffix == ".css"),
        modules=json.dumps({"imports": modules}),
        data=json.dumps(data, separators=(",", ":")).replace("<", r"\u003c"),
        entry=entry,
    )
