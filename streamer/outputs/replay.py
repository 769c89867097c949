"""The records of event logs, as a run would have given them to its sinks."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from streamer.errors import StreamerError, UsageError, unknown
from streamer.events.records import Error, Header, Record, Summary, Timebase
from streamer.media.timebase import header_of
from streamer.outputs.log import read_log
from streamer.outputs.log_files import logs_at
from streamer.outputs.log_media import find_media

CUT_SHORT = "the log ends before the source does"


class Replay:
    """Reads `places` through once, so that a damaged log raises StreamerError before anything is written."""

    def __init__(self, places: Sequence[Path], *, source: str | None = None, run: str | None = None) -> None:
        self.logs = list(dict.fromkeys(log for place in places for log in _logs_at(place)))
        self._source, self._run = source, run
        self._headers: dict[tuple[str, str], tuple[Header, Path]] = {}
        self._timebases: dict[str, Timebase | None] = {}
        sources = set()
        for log, _, record in self._read():
            sources.add(record.source)
            if isinstance(record, Header) and self._is_wanted(record.source, record.run):
                self._headers.setdefault((record.source, record.run), (record, log))
        if source and source not in sources:
            raise UsageError(f"--source: {unknown('source', source, sources)}")
        if run and not self._headers:
            raise UsageError(f"--run: the log has no run {run!r} of that source")
        if not self._headers:
            raise StreamerError(f"{places[0]}: holds no source that was annotated")

    @property
    def tracks_objects(self) -> bool:
        return any(header.settings.get("objects") for header, _ in self._headers.values())

    @property
    def of_cameras(self) -> bool:
        return all(header.live for header, _ in self._headers.values())

    def require_one(self, what: str) -> None:
        sources, runs = (sorted(set(names)) for names in zip(*self._headers, strict=True))
        for option, names in (("source", sources), ("run", runs)):
            if len(names) > 1:
                listed = ", ".join(names[:10]) + ", ..." * (len(names) > 10)
                raise UsageError(f"{what} describes one {option}; choose with --{option} from {listed}")

    def files(self, what: str, *, timebase_suffices: bool = False) -> dict[str, Path]:
        """Each source's file. An output that only counts frames does without it, if the log says how."""
        files = {}
        for header, log in self._headers.values():
            if header.live:
                raise UsageError(f"{what} needs files, and {header.source} is a stream or device")
            counted = header.timebase or header.still or not header.picture
            if path := find_media(header, log):
                self._timebases[header.source] = header.timebase if counted else header_of(path).timebase
            elif not (timebase_suffices and counted):
                raise StreamerError(f"{what} needs {header.source}, which is not here or beside {log}, or has changed")
            files[header.source] = path or log.parent / (header.path or header.source)
        return files

    def records(self) -> Iterator[Record]:
        """A file whose log was cut short is given a summary that says so."""
        reached: dict[tuple[str, str], float] = {}
        seen: dict[tuple[str, str], Header] = {}
        for _, run, record in self._read():
            if not self._is_wanted(record.source, run):
                continue
            key = record.source, run
            if isinstance(record, Header):
                if seen.get(key) == record:  # each file of a rotated log begins with it
                    continue
                seen[key] = record
                yield from _cut_short(reached, record.source)
                reached |= {} if record.live else {key: 0.0}
                record = replace(record, timebase=record.timebase or self._timebases.get(record.source))
            elif isinstance(record, Summary):
                reached.pop(key, None)
            elif key in reached:
                reached[key] = max(reached[key], getattr(record, "end", 0), getattr(record, "time", 0))
            if key in seen or isinstance(record, Error):
                yield record
        yield from _cut_short(reached)

    def _is_wanted(self, source: str, run: str) -> bool:
        return self._source in (None, source) and self._run in (None, run)

    def _read(self) -> Iterator[tuple[Path, str, Record]]:
        """Each record with its log and its run."""
        for log in self.logs:
            runs: dict[str, str] = {}
            for record in read_log(log):
                if isinstance(record, Header):
                    runs[record.source] = record.run
                    record.settings = {"pad": 0.0, "gap": 0.0} | record.settings
                elif record.source not in runs and not isinstance(record, Error):
                    raise StreamerError(f"{log}: the `source` record of {record.source} is missing")
                yield log, runs.get(record.source, ""), record


def _cut_short(reached: dict[tuple[str, str], float], source: str | None = None) -> Iterator[Summary]:
    for key in [key for key in reached if source in (None, key[0])]:
        seconds = reached.pop(key)
        yield Summary(source=key[0], seconds=seconds, analysed=seconds, complete=False, problem=CUT_SHORT)


def _logs_at(place: Path) -> list[Path]:
    if place.is_file():
        return [place]
    if not place.is_dir():
        raise StreamerError(
            f"{place}: " + ("is read twice, so save it as a file" if place.exists() else "no such file")
        )
    if not (found := logs_at(place)):
        raise StreamerError(f"{place}: this folder holds no event logs")
    return found
