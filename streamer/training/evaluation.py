"""`evaluate`: how well a model does on labelled files."""

import logging
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import gammaincinv

from streamer.arrays import Array
from streamer.config.schema import checked_keywords, documented
from streamer.config.settings import Settings
from streamer.errors import unknown
from streamer.events.smoothing import Detection, Smoother
from streamer.model.file import ModelChoice, load_model
from streamer.model.model import Model
from streamer.model.scoring import Window
from streamer.model.selection import select
from streamer.names import without_sense
from streamer.training.calibration import average_precision
from streamer.training.labels import Labels, Row, rows_of
from streamer.training.reading import open_reader
from streamer.training.replay import replay, views_to_replay
from streamer.training.spans import by_file, segments
from streamer.training.table import LabelsError

log = logging.getLogger(__name__)


@dataclass
class _ConceptMetrics:
    """One concept's results so far."""

    scores: list[float] = field(default_factory=list)
    truth: list[float] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    seconds: float = 0.0

    def add_windows(self, scores: Array, standing: Array, labelled: Sequence[tuple[bool | None, list[int]]]) -> Array:
        """Take one file's scores and the window that stands for each second. Returns each second's truth."""
        truth = np.full(len(standing), np.nan)
        for present, seconds in labelled:
            truth[seconds] = present
        for side in (0.0, 1.0):
            own = scores[np.unique(standing[truth == side])]
            self.scores += own.tolist()
            self.truth += [side] * len(own)
        return truth

    def add_events(self, events: Sequence[Detection[None]], truth: Array, ends: Array) -> None:
        """An event that overlaps the concept is a true positive. Any other in labelled time is a false positive."""
        reported = np.zeros(len(truth), bool)
        for event in events:
            span = slice(int(event.start), math.ceil(event.end or 0))
            reported[span] = True
            if 1 in truth[span]:
                self.counts["true_positives"] += 1
            elif 0 in truth[int(event.detected_from) : math.ceil(event.detected_until)]:
                self.counts["false_positives"] += 1
        occurrences = np.flatnonzero(np.diff(truth == 1, prepend=False, append=False)).reshape(-1, 2)
        self.counts["occurrences"] += len(occurrences)
        self.counts["recalled"] += sum(bool(reported[start:end].any()) for start, end in occurrences)
        self.seconds += float(np.diff(ends, prepend=0)[~np.isnan(truth)].sum())

    def report(self) -> dict[str, Any]:
        precision = average_precision(np.array(self.scores), np.array(self.truth))
        return {"ap": None if np.isnan(precision) else precision, **_event_figures(self.counts, self.seconds)}


@checked_keywords
@documented(Settings)
def evaluate(
    labels: Labels,
    model: ModelChoice = "general",
    *,
    concepts: str | Sequence[str] = (),
    threshold: float | str | Sequence[str] | Mapping[str, float] | None = None,
    pad: float = 3.0,
    gap: float = 3.0,
    speech: str | Path | None = None,
    offline: bool = False,
    cluster: str | None = None,
    jobs: int | None = None,
) -> dict[str, Any]:
    """Score `model` on the test split of `labels`, or on all of them if there is none.

    By default, the concepts that the labels name are scored. Returns the figures that docs/teaching.md lists, overall
    and under "concepts". One that is undefined is None.
    """
    settings = Settings.select(locals())
    rows = rows_of(labels)
    loaded = model if isinstance(model, Model) else load_model(model)
    wanted = list(settings.concepts) or _named(rows, loaded)
    [chosen] = select([loaded], concepts=wanted, thresholds=settings.threshold)
    tested = [row for row in rows if row.split == "test"] or rows
    files = [own for own in by_file(tested).values() if any(row.labelled for row in own)]
    if not files:
        raise LabelsError("no row that is to be scored has labels")

    metrics = {name: _ConceptMetrics() for name in chosen.concepts}
    means = []
    with open_reader(settings) as reader:
        for described, own in zip(reader.read(files, views_to_replay(chosen)), files, strict=True):
            labelled = [(row, seconds) for row, seconds in segments(own, len(described.ends)) if row.labelled]
            windows, seconds = zip(*replay(chosen, described), strict=True)
            standing = np.repeat(np.arange(len(windows)), [len(stands_for) for stands_for in seconds])
            scores = np.array([[window.scores[name].probability for name in metrics] for window in windows])
            for (name, metric), column in zip(metrics.items(), scores.T, strict=True):
                truth = metric.add_windows(column, standing, [(row.truth(name), seconds) for row, seconds in labelled])
                smoother = Smoother[None](threshold=chosen.concepts[name].threshold, pad=settings.pad, gap=settings.gap)
                metric.add_events(_events(smoother, windows, column, described.duration), truth, described.ends)
            means.append(
                scores[np.unique(standing[[second for _, seconds in labelled for second in seconds]])].mean(axis=0)
            )

    reports = {name: metric.report() for name, metric in metrics.items()}
    precisions = [figures["ap"] for figures in reports.values() if figures["ap"] is not None]
    return {
        "mean_ap": float(np.mean(precisions)) if precisions else None,
        "accuracy": _accuracy(files, np.array(means), chosen),
        **_event_figures(
            sum((t.counts for t in metrics.values()), Counter()), max(t.seconds for t in metrics.values())
        ),
        "files": len(files),
        "concepts": reports,
    }


def _named(rows: Sequence[Row], model: Model) -> list[str]:
    """The model's concepts that the labels name."""
    named = {name for row in rows for name in (*row.present, *map(without_sense, row.absent))}
    if strange := sorted(named - model.concepts.keys()):
        if len(strange) == len(named):
            raise LabelsError(f"the model knows none of the labels: {unknown('concept', strange[0], model.concepts)}")
        log.warning("not scored, since the model does not know them: %s", ", ".join(strange))
    return sorted(named & model.concepts.keys())


def _events(smoother: Smoother[None], windows: Sequence[Window], scores: Array, end: float) -> list[Detection[None]]:
    changed = [
        smoother.push(window.start, window.end, score, None) for window, score in zip(windows, scores, strict=True)
    ]
    return list({id(event): event for event in [*changed, smoother.finish(end)] if event}.values())


def _event_figures(counts: Counter[str], seconds: float) -> dict[str, Any]:
    false = counts["false_positives"]
    events = counts["true_positives"] + false
    return {
        "event_precision": counts["true_positives"] / events if events else None,
        "event_recall": counts["recalled"] / counts["occurrences"] if counts["occurrences"] else None,
        "false_events_per_hour": false * 3600 / seconds if seconds else None,
        "false_events_per_hour_interval": [count * 3600 / seconds for count in _poisson_interval(false)]
        if seconds
        else None,
        "false_events": false,
        "recalled": counts["recalled"],
        "seconds": round(seconds, 3),
        "events": events,
        "occurrences": counts["occurrences"],
    }


def _poisson_interval(count: int) -> tuple[float, float]:
    """The exact 95% confidence interval of a mean count (Garwood)."""
    return float(gammaincinv(count, 0.025)) if count else 0.0, float(gammaincinv(count + 1, 0.975))


def _accuracy(files: Sequence[Sequence[Row]], means: Array, model: Model) -> float | None:
    """The share of files whose one label has the highest mean score; 'none' wins if none reaches its threshold."""
    labels = []
    for rows in files:
        found = {name for row in rows if row.labelled for name in row.present or ["none" if row.complete else ""]}
        if len(found) != 1 or "" in found:
            return None
        labels.append(min(found) if found <= model.concepts.keys() else "none")
    if "none" in labels or len(model.concepts) == 1:
        means = np.where(means >= [concept.threshold for concept in model.concepts.values()], means, 0)
    predicted = np.where(means.any(axis=1), np.array(list(model.concepts))[means.argmax(axis=1)], "none")
    return float(np.mean(predicted == labels))
