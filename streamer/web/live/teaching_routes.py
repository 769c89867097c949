"""The routes by which pages read and change the labels, and train."""

import asyncio
import contextlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import msgspec
from aiohttp import web

from streamer.errors import StreamerError, UsageError
from streamer.names import RESERVED, sensed, without_sense
from streamer.web.live.labelling import LabelConflict, Labeller, NewLabel
from streamer.web.live.trainer import Trainer

LONGEST_NAME = 80


class _Change(msgspec.Struct, forbid_unknown_fields=True):
    add: NewLabel | None = None
    remove: list[str] = []


class _Order(msgspec.Struct, forbid_unknown_fields=True):
    use: int | None = None
    """The round whose models the cameras are to use. Without it, a new one is trained."""


class TeachingRoutes:
    def __init__(self, labeller: Labeller, trainer: Trainer | None = None) -> None:
        self._labeller, self._trainer = labeller, trainer

    def add_to(self, app: web.Application) -> None:
        app.router.add_get("/labels", self._labels)
        app.router.add_post("/labels", self._change)
        app.router.add_get("/labels/{id}/clip", self._clip)
        if trainer := self._trainer:
            app.router.add_get("/training", self._training)
            app.router.add_post("/training", self._training)
            app.on_shutdown.append(lambda _: trainer.close())

    async def _labels(self, request: web.Request) -> web.Response:
        if request.query.get("known") == self._labeller.file.version:
            return web.json_response({})
        return web.json_response(await asyncio.to_thread(self._listing))

    def _listing(self) -> dict[str, Any]:
        file, bases = self._labeller.file, self._trainer and self._trainer.bases
        listing: dict[str, Any] = {
            "version": file.version,
            "path": str(file.path),
            "bases": bases,
            "labels": [],
            "problem": "",
        }
        try:
            return listing | {"labels": list(map(self._labeller.for_page, file.read()))}
        except (StreamerError, OSError) as error:
            return listing | {"problem": str(error)}

    async def _change(self, request: web.Request) -> web.Response:
        with _refusing():
            change = msgspec.convert(await request.json(), _Change)
            await self._labeller.change(add=change.add and _checked(change.add), remove=change.remove)
        return web.json_response(await asyncio.to_thread(self._listing))

    async def _clip(self, request: web.Request) -> web.FileResponse:
        with _refusing():
            labels = await asyncio.to_thread(self._labeller.file.read)
        for saved in labels:
            if saved.id == request.match_info["id"] and self._labeller.clips.owns(saved.media):
                return web.FileResponse(saved.media)
        raise web.HTTPNotFound

    async def _training(self, request: web.Request) -> web.Response:
        assert self._trainer
        if request.method == "POST":
            with _refusing():
                if (number := msgspec.convert(await request.json(), _Order).use) is None:
                    self._trainer.train()
                else:
                    self._trainer.use(number)
        return web.json_response(self._trainer.for_page())


def _checked(label: NewLabel) -> NewLabel:
    concept = sensed(label.concept)
    if not 0 < len(concept) <= LONGEST_NAME or without_sense(concept) in RESERVED:
        raise UsageError(f"{label.concept[:LONGEST_NAME]!r} cannot name a concept")
    if not 0 <= label.start < label.end < 1e10:
        raise UsageError("a span starts at 0 or later, and ends after it starts")
    if label.event and not (label.event[0].isalnum() and label.event.isprintable()):
        raise UsageError("an event's name begins with a letter or digit, and is one line")
    return replace(label, concept=concept, event=label.event.strip())


@contextlib.contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except LabelConflict as error:
        raise web.HTTPConflict(text=_plain(error)) from None
    except (UsageError, ValueError, LookupError, RecursionError) as error:
        raise web.HTTPBadRequest(text=_plain(error)) from None
    except (StreamerError, OSError) as error:
        raise web.HTTPInternalServerError(text=_plain(error)) from None


def _plain(error: Exception) -> str:
    return str(error).encode(errors="backslashreplace").decode()
