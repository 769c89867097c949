"""The sources' figures, for Prometheus."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from streamer.web.live.source_state import SourceState


def _by_concept(state: SourceState, counts: Counter[str]) -> dict[str, int]:
    """With zeros for the rest: Prometheus cannot see a rise in a series that did not exist before."""
    return dict.fromkeys(state.recording.header.thresholds, 0) | dict(counts)


def _waiting(state: SourceState) -> dict[str, int]:
    undelivered, lost = (state.status.undelivered, state.status.given_up) if state.status else (None, None)
    return {name: count - (lost or {})[name] for name, count in (undelivered or {}).items()}


# The name, what it says, how it is read, and what the keys are if that gives a mapping.
METRICS: list[tuple[str, str, Callable[[SourceState], Any], str]] = [
    ("up", "Whether the source is healthy.", lambda s: s.healthy, ""),
    ("position_seconds", "How far the source has been analysed.", lambda s: s.recording.reached, ""),
    ("frames_per_second", "Frames arriving.", lambda s: s.status and s.status.fps, ""),
    ("delay_seconds", "How far analysis is behind the source.", lambda s: s.status and s.status.delay, ""),
    ("sound_level_decibels", "The last second's level, below full scale.", lambda s: s.sound_level, ""),
    ("score", "The latest score.", lambda s: s.scores, "concept"),
    ("event_open", "Whether an event is open.", lambda s: _by_concept(s, Counter(s.open_concepts)), "concept"),
    ("events_total", "Events begun.", lambda s: _by_concept(s, s.event_counts), "concept"),
    ("gaps_total", "Outages that have ended.", lambda s: s.gap_count, ""),
    ("dropped_total", "Work shed under overload.", lambda s: s.status and s.status.dropped, "kind"),
    ("undelivered_total", "Records that were given up on.", lambda s: s.status and s.status.given_up, "output"),
    ("waiting_records", "Records that wait for a receiver that is down.", _waiting, "output"),
]


class _Sources(Collector):
    def __init__(self, states: Sequence[SourceState]) -> None:
        self._states = states

    def collect(self) -> Iterator[Metric]:
        for name, description, read, label in METRICS:
            kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
            family = kind(f"streamer_{name}", description, labels=["source", label])
            for state in self._states:
                source, value = state.recording.name.encode(errors="backslashreplace").decode(), read(state)
                for key, part in value.items() if isinstance(value, Mapping) else [(None, value)]:
                    if part is not None:
                        family.add_metric([source, key] if key else [source], part)
            yield family


def exposition(states: Sequence[SourceState]) -> bytes:
    return generate_latest(_Sources(states))
