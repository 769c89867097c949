"""Reads the parameters of the API's requests. All raise UsageError, naming the parameter."""

import contextlib

from aiohttp import web

from streamer.errors import UsageError, unknown
from streamer.storage.library.filters import Filters, parse_time

FILTERS = ("since", "until", "source", "concept", "zone", "starred")
LONGEST_RECORDING = 1e10


def only(request: web.Request, *names: str) -> None:
    """A misspelt filter would else match everything."""
    for name in request.query:
        if name not in names:
            raise UsageError(unknown("parameter", name[:40], names))


def filters_of(request: web.Request, *others: str) -> Filters:
    only(request, *FILTERS, *others)
    query = request.query
    if (starred := query.get("starred", "false")) not in ("true", "false"):
        raise UsageError("starred is true or false")
    return Filters(
        since=parse_time(query["since"]) if "since" in query else None,
        until=parse_time(query["until"], end_of_day=True) if "until" in query else None,
        sources=query.getall("source", []),
        concepts=query.getall("concept", []),
        zones=query.getall("zone", []),
        starred=starred == "true",
    )


def number(request: web.Request, name: str, default: float | None, least: float, most: float) -> float:
    with contextlib.suppress(ValueError):
        if least <= (value := float(request.query.get(name, str(default)))) <= most:
            return value
    raise UsageError(f"{name} is a number from {least:,g} to {most:,.0f}")


def span_of(request: web.Request) -> tuple[float, float]:
    only(request, "start", "end")
    start = number(request, "start", 0, 0, LONGEST_RECORDING)
    return start, number(request, "end", LONGEST_RECORDING, start, LONGEST_RECORDING)
