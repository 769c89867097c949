"""The stations' figures in Prometheus's text format."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from streamer.outputs.web.station import Station


class Metric(NamedTuple):
    name: str
    help: str
    read: Callable[[Station], float | Mapping[str, float] | None]
    label: str = ""
    """What the keys are, where `read` gives a mapping."""


def _by_concept(station: Station, values: Mapping[str, float]) -> dict[str, float]:
    """With zeros for the rest: Prometheus cannot see a rise in a series that did not exist before."""
    return dict.fromkeys(station.recording.thresholds, 0.0) | dict(values)


def _waiting(station: Station) -> dict[str, float]:
    return {
        name: station.status["undelivered"][name] - lost for name, lost in station.status.get("given_up", {}).items()
    }


METRICS = (
    Metric("up", "Whether the source is healthy.", lambda s: s.healthy),
    Metric("position_seconds", "How far the source has been analysed.", lambda s: s.recording.reached),
    Metric("frames_per_second", "Frames arriving.", lambda s: s.status.get("fps")),
    Metric("delay_seconds", "How far analysis is behind the source.", lambda s: s.status.get("delay")),
    Metric("sound_level_decibels", "The last second's level, below full scale.", lambda s: s.sound_level),
    Metric("score", "The latest score.", lambda s: s.scores, "concept"),
    Metric("event_open", "Whether an event is open.", lambda s: _by_concept(s, Counter(s.open_concepts)), "concept"),
    Metric("events_total", "Events begun.", lambda s: _by_concept(s, s.event_counts), "concept"),
    Metric("gaps_total", "Outages that have ended.", lambda s: s.gap_count),
    Metric("dropped_total", "Work shed under overload.", lambda s: s.status.get("dropped"), "kind"),
    Metric("undelivered_total", "Records that were given up on.", lambda s: s.status.get("given_up"), "output"),
    Metric("waiting_records", "Records that wait for a receiver that is down.", _waiting, "output"),
)


def exposition(stations: Sequence[Station]) -> str:
    return "".join(f"{line}\n" for metric in METRICS for line in _lines(metric, stations))


def _lines(metric: Metric, stations: Sequence[Station]) -> Iterator[str]:
    name = f"streamer_{metric.name}"
    yield f"# HELP {name} {metric.help}"
    yield f"# TYPE {name} {'counter' if name.endswith('_total') else 'gauge'}"
    for station in stations:
        source, value = _pair("source", station.recording.name), metric.read(station)
        if isinstance(value, Mapping):
            yield from (f"{name}{{{source},{_pair(metric.label, key)}}} {float(part)}" for key, part in value.items())
        elif value is not None:
            yield f"{name}{{{source}}} {float(value)}"


def _pair(label: str, text: str) -> str:
    valid = text.encode(errors="backslashreplace").decode()
    escaped = valid.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'{label}="{escaped}"'
