"""Measures a library: how well it finds, its speed and size, and `index`. python -m tools.bench.library [SECTION...]"""

import csv
import json
import logging
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click

import streamer
from streamer.storage.library.filters import Filters
from streamer.storage.library.store import Store
from tools.bench import inputs, made_library
from tools.bench.files import report, timed
from tools.data import DATA

STREAMER = [sys.executable, "-m", "streamer"]
QUERIES = ["a horse on a beach", "person", "a red car", "we will go there", "children playing football in the rain"]


def median_time(work: Callable[[], object], runs: int = 3) -> tuple[float, float]:
    """In seconds of the clock, and of the CPU."""
    times = []
    for _ in range(runs):
        began = time.perf_counter(), time.process_time()
        work()
        times.append((time.perf_counter() - began[0], time.process_time() - began[1]))
    return statistics.median_low(times)


def retrieval(_: int) -> None:
    """Each clip of webvideo is looked for by its first caption. The first run indexes them, and can be resumed."""
    captions: dict[str, str] = {}
    with (DATA / "frames/labels.csv").open(encoding="utf-8") as rows:
        for row in csv.DictReader(rows):
            captions.setdefault(row["path"].partition("_")[0], row["text"])
    with streamer.Library(inputs.FOLDER / "library-webvideo") as library:
        library.add(DATA / "webvideo")
        clips = [Path(source["name"]).stem for source in library.sources()]
        found = {clip: [Path(hit["source"]).stem for hit in library.search(captions[clip], top=10)] for clip in clips}
    first, ten = (sum(clip in hits[:top] for clip, hits in found.items()) for top in (1, 10))
    report(
        "retrieval", clips=len(clips), first_percent=100 * first / len(clips), top_ten_percent=100 * ten / len(clips)
    )


def search(scale: int) -> None:
    """The slowest of the queries counts."""
    for hours in 100 * scale, 1000 * scale:
        folder = made_library.of_hours(hours)
        command = timed([*STREAMER, "search", QUERIES[0], "--library", folder])
        with streamer.Library(folder) as library:
            library.search("loading")
            filters = {
                "plain": {},
                "since": {"since": made_library.BEGINS + 1800 * hours},
                "concept": {"concept": "person"},
            }
            for name, chosen in filters.items():
                seconds, cpu = max(median_time(lambda: library.search(text, **chosen)) for text in QUERIES)  # noqa: B023
                report(f"search, {hours} hours, loaded, {name}", seconds=seconds, cpu_seconds=cpu)
        times = {
            "seconds": command.seconds,
            "cpu_seconds": command.cpu_seconds,
            "peak_megabytes": command.peak_megabytes,
        }
        report(f"search, {hours} hours, command line", **times)
        report(f"size, {hours} hours", megabytes_an_hour=(folder / "library.db").stat().st_size / 1e6 / hours)


def day(scale: int) -> None:
    """All that the page asks for when it opens."""
    for count in 100_000 * scale, 1_000_000 * scale:
        folder = made_library.of_events(count)
        since = made_library.BEGINS + count // made_library.EVENTS_PER_DAY // 2 * made_library.DAY
        filters = Filters(since, since + made_library.DAY)

        def show(folder: Path = folder, filters: Filters = filters) -> None:
            with Store(folder) as store:
                queries = store.timeline, store.counts, store.coverage, store.events
                json.dumps([store.sources(), store.concepts(), store.zones(), *(query(filters) for query in queries)])

        seconds, cpu = median_time(show)
        size = (folder / "library.db").stat().st_size / count
        report(
            f"a day of {made_library.EVENTS_PER_DAY} events, out of {count}",
            seconds=seconds,
            cpu_seconds=cpu,
            bytes_an_event=size,
        )


def index(_: int) -> None:
    minutes = 5
    with tempfile.TemporaryDirectory() as folder:
        timed([*STREAMER, "index", inputs.short_clip(), "--library", Path(folder, "warm")])
        run = timed([*STREAMER, "index", inputs.lasting(minutes), "--library", Path(folder, "lib")])
        with Store(Path(folder, "lib")) as store, store.reading() as sql:
            embeddings, thumbnails = sql.execute(
                "SELECT (SELECT count(*) FROM embeddings), total(length(jpeg)) FROM thumbnails"
            ).fetchone()
    hourly = {
        "embeddings_an_hour": embeddings * 60 // minutes,
        "thumbnail_megabytes_an_hour": thumbnails * 60e-6 / minutes,
    }
    report(
        f"index, {minutes} minutes of 720p",
        times_real_time=60 * minutes / run.seconds,
        cpu_seconds=run.cpu_seconds,
        **hourly,
    )


def unchanged(_: int) -> None:
    if not (folder := inputs.FOLDER / "2000-files").exists():
        shutil.copy(min(DATA.glob("frames/*.jpg")), picture := inputs.FOLDER / "one-picture.jpg")
        folder.mkdir()
        for number in range(2000):
            os.link(picture, folder / f"{number}.jpg")
    command = [*STREAMER, "index", folder, "--library", inputs.FOLDER / "library-2000-files"]
    timed(command := [*command, "--no-embeddings", "--concepts", "motion"])
    run = min((timed(command) for _ in range(3)), key=lambda run: run.seconds)
    report("index, 2,000 unchanged files", seconds=run.seconds, cpu_seconds=run.cpu_seconds, said=run.output.strip())


SECTIONS = {section.__name__: section for section in (retrieval, search, day, index, unchanged)}


@click.command(help=__doc__)
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
@click.option(
    "--scale", default=1, show_default=True, help="10 makes libraries of 10,000 hours (20 GB) and ten million events."
)
def main(sections: tuple[str, ...], scale: int) -> None:
    logging.getLogger("streamer.library").setLevel(logging.ERROR)
    inputs.FOLDER.mkdir(parents=True, exist_ok=True)
    for name in sections or SECTIONS:
        SECTIONS[name](scale)


if __name__ == "__main__":
    main()
