"""A library of what happened in files and before cameras, for Python."""

import logging
import threading
from collections.abc import Iterable
from dataclasses import asdict
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from streamer.config.schema import names
from streamer.config.settings import Settings
from streamer.errors import UsageError, unknown
from streamer.outputs.library_clips import recover_own_clips
from streamer.storage.library.database import LARGEST_ID
from streamer.storage.library.filters import Filters, parse_time
from streamer.storage.library.store import Store

if TYPE_CHECKING:
    from streamer.storage.library.search import Searcher
    from streamer.storage.library.search.examples import Example

log = logging.getLogger(__name__)

Time = str | float | date | None
Names = str | Path | Iterable[str | Path]


class Library:
    """The library in `folder`, which is made if it is not there. `offline` and `provider` are as for `annotate`.

    A time is a datetime, a Unix time, or text such as "yesterday", "2h" or "2025-06-30 18:00". `source`, `concept`
    and `zone` each take one name or several. Any number of threads and programs may use a library at once.
    """

    def __init__(
        self, folder: str | Path, *, create: bool = True, offline: bool = False, provider: str | None = None
    ) -> None:
        self._networks: dict[str, Any] = {"offline": offline, "provider": provider}
        self._store = Store(folder, create=create)
        self.folder = self._store.folder
        recover_own_clips(self._store)

    def add(
        self,
        sources: Names,
        *,
        clips: str | Path | None = None,
        no_embeddings: bool = False,
        prune: bool = False,
        reset: bool = False,
        **settings: Any,
    ) -> dict[str, int]:
        """Do what `streamer index` does with files, folders and event logs. `settings` are keywords of `annotate`.

        Returns how many were `added`, `updated`, `unchanged`, `moved`, `gone` and `failed`, and how many `logs`
        were read. The `streamer` logger says why one failed.
        """
        from streamer.indexing.update import update

        for name in settings.keys() - Settings.fields().keys():
            raise UsageError(unknown("setting", name, Settings.fields()))
        chosen, folder = Settings(**self._networks | settings), Path(clips) if clips else None
        return asdict(
            update(
                self._store,
                _several(sources),
                chosen,
                threading.Event(),
                clips=folder,
                embeds=not no_embeddings,
                prune=prune,
                reset=reset,
            )
        )

    def search(
        self,
        text: str = "",
        top: int = 20,
        *,
        like: "Example | None" = None,
        since: Time = None,
        until: Time = None,
        source: Names = (),
        concept: Names = (),
        zone: Names = (),
        starred: bool = False,
    ) -> list[dict[str, Any]]:
        """The moments that best match `text`, a picture that they are `like` (a file or RGB array), or both.

        Each is a dict with `source`, `start`, `end` and `score`, best first. One with a score under 0.5 does not
        match well, and is only the nearest that there is.
        """
        results = self._searcher.search(text, self._filters(since, until, source, concept, zone, starred), top, like)
        if results.note:
            log.warning("%s", results.note)
        if not results.matches_well:
            log.warning("nothing matches well; these are the nearest" if results.hits else "nothing matches")
        return results.hits

    def events(
        self,
        *,
        since: Time = None,
        until: Time = None,
        source: Names = (),
        concept: Names = (),
        zone: Names = (),
        starred: bool = False,
        limit: int | None = None,
    ) -> list[dict[str, Any]]:
        """The events and objects' visits that overlap a period, oldest first. With a `limit`, only the latest."""
        filters = self._filters(since, until, source, concept, zone, starred)
        return self._store.events(filters, LARGEST_ID if limit is None else limit)[::-1]

    def sources(self) -> list[dict[str, Any]]:
        """Each camera and file: its `name`, whether it is `live` or `gone`, and the Unix times `at` and `until`."""
        return self._store.sources()

    def star(self, event: int, starred: bool = True) -> None:
        """Keep the event of this `id`, with its clip, whatever the limits of age and size."""
        if not self._store.star(event, starred):
            raise UsageError(f"the library has no event {event}")

    def footage(self, found: dict[str, Any]) -> list[dict[str, Any]]:
        """The files that show an event or a hit. Second 0 of each `path` is second `offset` of the source."""
        parts = self._store.footage(found["recording"], found["start"], found["end"])
        return [{"path": str(part.path), "offset": part.start, "end": part.end} for part in parts]

    def thumbnail(self, found: dict[str, Any]) -> bytes | None:
        """A JPEG of an event or a hit."""
        return self._store.thumbnail(found["recording"], found["still"])

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def _searcher(self) -> "Searcher":
        from streamer.networks.network import Runtime
        from streamer.storage.library.search import Searcher

        return Searcher(self._store, Runtime.of(Settings(**self._networks)))

    def _filters(self, since: Time, until: Time, source: Names, concept: Names, zone: Names, starred: bool) -> Filters:
        sources, concepts, zones = ([str(name) for name in _several(given)] for given in (source, concept, zone))
        period = (
            None if time is None else parse_time(time, end_of_day=last)
            for time, last in ((since, False), (until, True))
        )
        filters = Filters(next(period), next(period), sources, names(concepts), names(zones), starred)
        with self._store.reading() as sql:
            for problem in filters.unknown_names(sql):
                log.warning("%s", problem)
        return filters


def _several(given: Names) -> list[str | Path]:
    return (
        list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [] if given is None else [given]
    )
