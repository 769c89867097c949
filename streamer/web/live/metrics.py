"""The sources' figures, for Prometheus."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from streamer.events.records import Counts
from streamer.web.live.source_state import SourceState


def _by_concept(state: SourceState, counts: Counter[str]) -> dict[str, int]:
    """With zeros for the rest: Prometheus cannot see a rise in a series that did not exist before."""
    return dict.fromkeys(state.recording.header.thresholds, 0) | dict(counts)


def _waiting(state: SourceState) -> dict[str, int]:
    undelivered, lost = (state.status.undelivered, state.status.given_up) if state.status else (None, None)
    return {name: count - (lost or {})[name] for name, count in (undelivered or {}).items()}


def _counts(state: SourceState) -> Counts:
    return state.recording.visits.counts or Counts()


def _by_zone(figure: str) -> Callable[[SourceState], Any]:
    return lambda state: {name: getattr(zone, figure) for name, zone in _counts(state).zones.items()}


# The name, what it says, how it is read, and what the keys are if that gives mappings.
METRICS: list[tuple[str, str, Callable[[SourceState], Any], str]] = [
    ("up", "Whether the source is healthy.", lambda s: s.healthy, ""),
    ("position_seconds", "How far the source has been analysed.", lambda s: s.recording.reached, ""),
    ("frames_per_second", "Frames arriving.", lambda s: s.status and s.status.fps, ""),
    ("delay_seconds", "How far analysis is behind the source.", lambda s: s.status and s.status.delay, ""),
    ("sound_level_decibels", "The last second's level, below full scale.", lambda s: s.sound_level, ""),
    ("score", "The latest score.", lambda s: s.scores, "concept"),
    ("event_open", "Whether an event is open.", lambda s: _by_concept(s, Counter(s.open_concepts)), "concept"),
    ("events_total", "Events begun.", lambda s: _by_concept(s, s.event_counts), "concept"),
    ("objects_entered_total", "Objects that came into the picture.", lambda s: _counts(s).entered, "concept"),
    ("objects_present", "Objects in the picture.", lambda s: _counts(s).present, "concept"),
    ("zone_entered_total", "Entries into a zone.", _by_zone("entered"), "zone concept"),
    ("zone_present", "Objects in a zone.", _by_zone("present"), "zone concept"),
    ("line_crossings_total", "Crossings of a line.", lambda s: _counts(s).lines, "line direction concept"),
    ("gaps_total", "Outages that have ended.", lambda s: s.gap_count, ""),
    ("dropped_total", "Work shed under overload.", lambda s: s.status and s.status.dropped, "kind"),
    ("undelivered_total", "Records that were given up on.", lambda s: s.status and s.status.given_up, "output"),
    ("waiting_records", "Records that wait for a receiver that is down.", _waiting, "output"),
]


class _Sources(Collector):
    def __init__(self, states: Sequence[SourceState]) -> None:
        self._states = states

    def collect(self) -> Iterator[Metric]:
        for name, description, read, labels in METRICS:
            kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
            family = kind(f"streamer_{name}", description, labels=["source", *labels.split()])
            for state in self._states:
                source = state.recording.name.encode(errors="backslashreplace").decode()
                for keys, value in _samples(read(state), [source]):
                    family.add_metric(keys, value)
            yield family


def _samples(value: Any, keys: list[str]) -> Iterator[tuple[list[str], float]]:
    if isinstance(value, Mapping):
        for key, part in value.items():
            yield from _samples(part, [*keys, key])
    elif value is not None:
        yield keys, value


def exposition(states: Sequence[SourceState]) -> bytes:
    return generate_latest(_Sources(states))
