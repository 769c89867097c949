"""The JSON API over a library. docs/history.md describes it."""

import asyncio
import functools
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import msgspec
from aiohttp import web

from streamer.errors import StreamerError, UsageError
from streamer.events.records import Header
from streamer.web.history.playback import Playback
from streamer.web.history.queries import LONGEST_RECORDING, filters_of, number, only, span_of
from streamer.web.history.served_library import ServedLibrary
from streamer.web.recording import uncorrectable
from streamer.web.visits import Visits

STATIC = Path(__file__).parent / "static"
MOST_RESULTS = 1000
DAY = 24 * 3600

Handler = Callable[[web.Request], Awaitable[Any]]


class _Star(msgspec.Struct, forbid_unknown_fields=True):
    starred: bool


class NotFound(StreamerError):
    pass


class HistoryRoutes:
    """The store's calls block, so all are made on worker threads."""

    def __init__(self, library: ServedLibrary, playback: Playback) -> None:
        self.library, self.playback, self._store = library, playback, library.store

    def table(self) -> list[web.RouteDef]:
        event, recording = r"/api/events/{id:\d{1,18}}", r"/api/recordings/{id:\d{1,18}}"
        reading: dict[str, Handler] = {
            "/api/sources": self._sources,
            "/api/events": self._events,
            "/api/timeline": self._timeline,
            "/api/counts": self._counts,
            "/api/search": self._search,
            event: self._event,
            recording: self._moment,
            f"{recording}/thumbnail": self._thumbnail,
            f"{recording}/file": self._file,
            f"{recording}/clip": self._clip,
        }
        routes = [web.get(path, _answering(handler)) for path, handler in reading.items()]
        return [*routes, web.patch(event, _answering(self._star))]

    async def _sources(self, request: web.Request) -> dict[str, Any]:
        only(request)
        store, reading = self._store, self.library.is_reading
        listed = await asyncio.to_thread(
            lambda: {"sources": self.playback.sources(), "concepts": store.concepts(), "zones": store.zones()}
        )
        return listed | {"reading": reading, "problems": self.library.problems}

    async def _events(self, request: web.Request) -> dict[str, Any]:
        filters, limit = filters_of(request, "limit", "after"), int(number(request, "limit", 100, 1, MOST_RESULTS))
        events = await asyncio.to_thread(self._store.events, filters, limit + 1, request.query.get("after"))
        return {"events": events[:limit], "next": events[limit - 1]["cursor"] if events[limit:] else None}

    async def _event(self, request: web.Request) -> dict[str, Any]:
        return _found(await asyncio.to_thread(self._store.event, int(request.match_info["id"])), "event")

    async def _star(self, request: web.Request) -> dict[str, Any]:
        try:
            starred = msgspec.json.decode(await request.read(), type=_Star).starred
        except (ValueError, RecursionError):
            raise UsageError('send {"starred": true} or {"starred": false}') from None
        if not self.library.is_kept:
            raise UsageError("stars are kept in a library; start serve with --library FOLDER")
        await asyncio.to_thread(self._store.star, int(request.match_info["id"]), starred)
        return await self._event(request)

    async def _timeline(self, request: web.Request) -> dict[str, Any]:
        filters, resolution = filters_of(request, "resolution"), number(request, "resolution", 60, 0.1, 366 * DAY)
        lanes = await asyncio.to_thread(self._store.timeline, filters, resolution)
        return {"lanes": lanes, "watched": await asyncio.to_thread(self._store.coverage, filters)}

    async def _counts(self, request: web.Request) -> dict[str, Any]:
        filters, step = filters_of(request, "step"), number(request, "step", 3600, 1, 366 * DAY)
        return {"lanes": await asyncio.to_thread(self._store.counts, filters, step)}

    async def _search(self, request: web.Request) -> dict[str, Any]:
        filters, top = filters_of(request, "q", "top", "like", "time"), int(number(request, "top", 20, 1, MOST_RESULTS))
        like = None
        if "like" in request.query:
            like = await self._still(int(number(request, "like", None, 0, 1e15)), request)
        results = await asyncio.to_thread(self.library.searcher.search, request.query.get("q", ""), filters, top, like)
        return {"hits": results.hits, "matches_well": results.matches_well, "note": results.note}

    async def _moment(self, request: web.Request) -> dict[str, Any]:
        recording, span = await self._recording(request), span_of(request)
        header, visits = msgspec.convert(recording["header"], Header), Visits()
        visits.add(header)
        return recording | {
            "footage": await self.playback.pieces(recording, *span),
            "tracks": await asyncio.to_thread(self._store.tracks, recording["id"], *span),
            "shapes": visits.for_page()["shapes"],
            "uncorrectable": uncorrectable(header),
        }

    async def _thumbnail(self, request: web.Request) -> web.Response:
        only(request, "time")
        return web.Response(body=await self._still(int(request.match_info["id"]), request), content_type="image/jpeg")

    async def _file(self, request: web.Request) -> web.FileResponse:
        path = await asyncio.to_thread(self.playback.file, int(request.match_info["id"]), *span_of(request))
        return web.FileResponse(_found(path, "file"))

    async def _clip(self, request: web.Request) -> web.Response:
        clip = await self.playback.cut(await self._recording(request), *span_of(request))
        return web.Response(body=_found(clip, "footage"), content_type="video/mp4")

    async def _recording(self, request: web.Request) -> dict[str, Any]:
        return _found(await asyncio.to_thread(self._store.recording, int(request.match_info["id"])), "recording")

    async def _still(self, recording: int, request: web.Request) -> bytes:
        time = number(request, "time", None, 0, LONGEST_RECORDING)
        return _found(await asyncio.to_thread(self._store.thumbnail, recording, time), "picture")


def _found(thing: Any, name: str) -> Any:
    if thing is None:
        raise NotFound(f"the library has no such {name}")
    return thing


def _answering(handler: Handler) -> Callable[[web.Request], Awaitable[web.StreamResponse]]:
    """Dicts and errors become JSON."""

    @functools.wraps(handler)
    async def answer(request: web.Request) -> web.StreamResponse:
        try:
            result = await handler(request)
        except (StreamerError, OSError) as error:
            status = 404 if isinstance(error, NotFound) else 400 if isinstance(error, UsageError) else 500
            return web.json_response({"error": str(error)}, status=status)
        return web.json_response(result) if isinstance(result, dict) else result

    return answer
