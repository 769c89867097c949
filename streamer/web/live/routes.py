"""The server's HTTP routes."""

import asyncio
import contextlib
from pathlib import Path
from typing import Any

from aiohttp import web

from streamer.errors import StreamerError
from streamer.events.records import new_run_id
from streamer.web.history.routes import STATIC as HISTORY_STATIC
from streamer.web.history.routes import HistoryRoutes
from streamer.web.live.metrics import exposition
from streamer.web.live.monitor import Monitor
from streamer.web.live.source_state import SourceState
from streamer.web.page import render
from streamer.web.report.report import is_playable

STATIC = Path(__file__).parent / "static"


class Routes:
    def __init__(self, monitor: Monitor, history: HistoryRoutes | None, *, trains: bool) -> None:
        self._monitor, self._history, self._trains = monitor, history, trains
        # It is part of every source's address, so that a page left open over a restart cannot show another source.
        self._run = new_run_id()

    def table(self) -> list[web.RouteDef]:
        source = rf"/sources/{self._run}/{{number:\d{{1,9}}}}"
        return [
            web.get("/", self._page),
            web.get("/events", self._events, allow_head=False),
            web.get("/health", self._health),
            web.get("/metrics", self._metrics),
            web.get("/sources", self._overview),
            web.get(source, self._detail),
            web.get(source + "/media", self._media),
            web.get(source + r"/stills/{second:\d{1,12}}", self._still),
        ]

    async def _page(self, _: web.Request) -> web.Response:
        library = self._history and ("kept" if self._history.library.is_kept else "temporary")
        only_files = all(state.footage is None for state in self._monitor.states)
        home = "live" if only_files and library != "kept" else "history"
        data = {"run": self._run, "library": library, "home": home, "trains": self._trains}
        page = render(title=home.title(), entry="app.js", data=data, folders=[STATIC, HISTORY_STATIC], served=True)
        return web.Response(text=page, content_type="text/html")

    async def _events(self, request: web.Request) -> web.StreamResponse:
        messages = self._monitor.event_stream.messages(request.headers.get("Last-Event-ID"))
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"})
        with contextlib.suppress(ConnectionError):
            await response.prepare(request)
            async for message in messages:
                await response.write(message)
        return response

    async def _health(self, _: web.Request) -> web.Response:
        states = self._monitor.states
        healthy = all(state.healthy for state in states)
        sources = {state.recording.name: {"state": state.condition, "problem": state.problem} for state in states}
        return web.json_response({"healthy": healthy, "sources": sources}, status=200 if healthy else 503)

    async def _metrics(self, _: web.Request) -> web.Response:
        headers = {"Content-Type": "text/plain; version=0.0.4; charset=utf-8"}
        return web.Response(body=exposition(self._monitor.states), headers=headers)

    async def _overview(self, _: web.Request) -> web.Response:
        states = enumerate(self._monitor.states)
        sources = [state.overview() | {"address": self._address(number)} for number, state in states]
        return web.json_response({"run": self._run, "sources": sources})

    async def _detail(self, request: web.Request) -> web.Response:
        state, address = self._state(request), self._address(int(request.match_info["number"]))
        plays = is_playable(state.recording.media)
        addresses = {
            "address": address,
            "media": f"{address}/media" if plays else None,
            "origin": state.recording.origin if plays else 0,
            "stills": {second: f"{address}/stills/{second}" for second in state.recording.stills},
        }
        detail = state.detail()
        if gone := [moment for name in ("events", "doubtful") for moment in detail[name] if moment.get("gone")]:
            await self._look_for_clips(state, gone)
        return web.json_response(detail | addresses)

    async def _look_for_clips(self, state: SourceState, moments: list[dict[str, Any]]) -> None:
        """A moment that has left memory can still be judged if a clip holds it."""
        if self._history:
            peaks, header = [moment["peak"] for moment in moments], state.recording.header
            with contextlib.suppress(StreamerError):
                find = self._history.playback.saved_spans
                saved = await asyncio.to_thread(find, state.recording.name, header.run, min(peaks) - 1, max(peaks) + 1)
                for moment in moments:
                    moment["gone"] = not any(start <= moment["peak"] < end for start, end in saved)

    async def _media(self, request: web.Request) -> web.FileResponse:
        media = self._state(request).recording.media
        if not (media and is_playable(media)):
            raise web.HTTPNotFound
        return web.FileResponse(media)

    async def _still(self, request: web.Request) -> web.Response:
        still = self._state(request).recording.stills.get(int(request.match_info["second"]))
        if still is None:
            raise web.HTTPNotFound
        return web.Response(body=still, content_type="image/jpeg")

    def _state(self, request: web.Request) -> SourceState:
        try:
            return self._monitor.states[int(request.match_info["number"])]
        except IndexError:
            raise web.HTTPNotFound from None

    def _address(self, number: int) -> str:
        return f"sources/{self._run}/{number}"
