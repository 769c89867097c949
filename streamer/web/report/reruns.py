"""Keeps a rerun in which a source failed from replacing a better report."""

import json
import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from streamer.files import OutputKind, has_content, may_replace, numbered

log = logging.getLogger(__name__)

Sources = Sequence[dict[str, Any]]


def place_for(sources: Sources, output: Path, kind: OutputKind) -> Path:
    """`output`, unless a source failed and less was read than the report there shows. As for logs."""
    if not (has_content(output) and any(source["problem"] for source in sources)):
        return output
    reach, earlier = _reach(sources), _reach(_sources_in(output))
    if earlier and all(reach.get(name, (False, 0)) >= far for name, far in earlier.items()):
        return output
    beside = next(name for name in numbered(output.with_name(f"incomplete-{output.name}")) if may_replace(name, kind))
    log.warning("%s is left as it was, since a source failed; this run is in %s", output, beside)
    return beside


def _reach(sources: Sources) -> dict[tuple[str, int], tuple[bool, float]]:
    """Whether each source was fully read, and how far. A log may hold several runs of one name."""
    by_name: dict[str, list[tuple[bool, float]]] = {}
    for source in sources:
        by_name.setdefault(source["name"], []).append((not source["problem"], source["duration"]))
    return {(name, run): reach for name, runs in by_name.items() for run, reach in enumerate(runs)}


def _sources_in(report: Path) -> Sources:
    data = re.search(rb'<script type="application/json" id="data">(\[[^<]*)</script>', report.read_bytes())
    try:
        return json.loads(data[1]) if data else []
    except ValueError:
        return []
