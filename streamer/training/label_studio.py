"""The rows of labels in Label Studio's JSON export."""

import json
import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from streamer.names import sensed
from streamer.training.table import MAX_ROWS, LabelsError, read_text

log = logging.getLogger(__name__)

Cells = dict[str, str]
MEDIA_KEYS = ("video", "video_url", "audio", "image", "url")
UPLOAD = re.compile(r"/data/upload/\d+/(?:[0-9a-f]{8}-)?(.+)")


def read_label_studio(path: Path) -> Iterator[tuple[str, Cells]]:
    """Yield rows as `read_table` does. Only submitted annotations count: predictions are the model's own opinion."""
    try:
        tasks = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise LabelsError(f"{path}: not JSON ({error})") from None
    tasks = tasks if isinstance(tasks, list) else [tasks]  # storage exports hold one task a file
    rows: list[tuple[str, Cells]] = []
    waiting = 0
    for number, task in enumerate(tasks, 1):
        where = f"{path}, task {number}"
        try:
            cells = list(_task_rows(task, path.parent))
        except (AttributeError, ArithmeticError, LookupError, TypeError):
            raise LabelsError(f"{where}: not a Label Studio task; export as JSON, not JSON-MIN") from None
        except ValueError as error:
            raise LabelsError(f"{where}: {error}") from None
        waiting += not cells
        rows += [(where, row) for row in cells]
        if len(rows) > MAX_ROWS:
            raise LabelsError(f"{path}: more than the limit of {MAX_ROWS:,} regions")
    if waiting == len(tasks):
        raise LabelsError(f"{path}: no task has an annotation; submit some in Label Studio, and export again")
    if waiting:
        log.info("%s: left out %d of %d tasks, which have no annotation", path, waiting, len(tasks))
    yield from rows


def _task_rows(task: Any, folder: Path) -> Iterator[Cells]:
    data = task["data"]
    submitted = [annotation for annotation in task.get("annotations") or [] if not annotation.get("was_cancelled")]
    if not submitted:
        return
    chosen = max(reversed(submitted), key=lambda one: (bool(one.get("ground_truth")), one.get("updated_at") or ""))
    results = [result for result in chosen["result"] if result["type"] != "relation" and not _is_track(result)]
    file = {"path": _media_path(data, folder)}
    spans = [span for result in results for span in _spans(result, data)]
    throughout = [name for result in results for name in result["value"].get("choices", [])]
    if results and not spans and not throughout:
        raise ValueError(f"it has only {results[0]['type']!r} regions; label with Labels, TimelineLabels or Choices")
    # The whole file was reviewed, so an event that was deleted is known to be false.
    deleted = set(data.get("found", "").split(";")) - {sensed(name) for name in throughout}
    yield file | {"labels": ";".join(throughout) or "none", "absent": ";".join(sorted(deleted))}
    for names, start, end in spans:
        yield file | {"labels": ";".join(names), "start": f"{max(start, 0):.3f}", "end": f"{end:.3f}"}


def _is_track(result: Any) -> bool:
    """One that streamer predicted. It says nothing of what is to be learnt."""
    return result["type"] == "videorectangle" and str(result.get("id")).startswith("track-")


def _spans(result: Any, data: Any) -> Iterator[tuple[list[str], float, float]]:
    value = result["value"]
    if value.get("labels") and "start" in value:
        yield value["labels"], float(value["start"]), float(value["end"])
    elif value.get("timelinelabels"):
        if "frame_rate" not in data:
            raise ValueError("its regions are in frames; add 'frame_rate', the Video tag's frameRate, to its data")
        rate = float(data["frame_rate"])
        for frames in value["ranges"]:
            yield value["timelinelabels"], (float(frames["start"]) - 1) / rate, float(frames["end"]) / rate


def _media_path(data: Any, folder: Path) -> str:
    """The file that streamer annotated or, if that has moved, the one that the task's address names."""
    if os.path.isfile(folder / data.get("path", "")):
        return data["path"]
    address = next((data[key] for key in (*MEDIA_KEYS, "path") if key in data), None)
    if address is None:
        raise ValueError(f"its data names no file under any of {', '.join(MEDIA_KEYS)}")
    parts = urlsplit(address)
    if parts.path == "/data/local-files/":
        return parse_qs(parts.query)["d"][0]
    if upload := UPLOAD.fullmatch(unquote(parts.path)):
        return upload[0].rpartition("/")[2] if (folder / Path(upload[0]).name).exists() else upload[1]
    return unquote(parts.path).rpartition("/")[2] if parts.netloc else address
