"""Times whole processes on files, in turns with what they are compared to: python -m tools.bench.files [SECTION...]

With no section it prints the table of features, in about ten minutes once its inputs have been made.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from streamer.files import cache_folder
from tools.bench import inputs

Command = Sequence[object]
FFMPEG = "ffmpeg", "-nostdin", "-v", "error"
MODES = "--every-frame", "--fast", "--objects person,car --concepts none", "--model actions"
OVERLAY_ENCODING = "-c:v libx264 -preset veryfast -bf 0 -force_key_frames expr:gte(t,2*n_forced) -c:a copy"


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    output: str

    @property
    def events(self) -> list[tuple[str, float, float]]:
        records = map(json.loads, self.output.splitlines())
        return sorted((r["concept"], r["start"], r["end"]) for r in records if r["type"] == "end")

    @property
    def concepts(self) -> list[str]:
        return sorted({concept for concept, _, _ in self.events})


def timed(command: Command, **environment: str) -> Timing:
    began = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, env=os.environ | environment) as process:
        output = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"failed: {command}")
    return Timing(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


def in_turns(runs: int, *commands: Command) -> list[Timing]:
    """The median run of each command."""
    rounds = [[timed(command) for command in commands] for _ in range(runs)]
    return [sorted(timings, key=lambda timing: timing.seconds)[runs // 2] for timings in zip(*rounds, strict=True)]


def annotate(*arguments: object) -> Command:
    return [sys.executable, "-m", "streamer", "annotate", *arguments]


def decode(path: Path) -> Command:
    return [*FFMPEG, "-i", path, "-f", "null", "-"]


def report(case: str, **figures: object) -> None:
    rounded = {name: round(value, 2) if isinstance(value, float) else value for name, value in figures.items()}
    print(json.dumps({"case": case, **rounded}), flush=True)


def table(runs: int) -> None:
    """Each feature beside its floor: the least that any program would have to do."""
    edited, traffic, part = inputs.edited(), inputs.traffic(), inputs.short_clip(20)
    photos = inputs.copies("200-photos", "coco/**/*.jpg", 200)
    files = {
        "Traffic, 1080p, 30 s": traffic,
        "4K, 20 s": inputs.encoded("h264-4k.mp4"),
        "HDR HEVC, 720p, 60 s": inputs.encoded("hevc-hlg-720p.mov"),
        "HEVC with GOPs of 10 s, 720p, 60 s": inputs.encoded("hevc-long-gop.mp4"),
        "320x240, 60 s": inputs.encoded("h264-320x240.mp4"),
        "Sound alone, 60 s": inputs.encoded("sound-only.m4a"),
        "A clip of 5 s, 720p": inputs.short_clip(),
    }
    timed(annotate(inputs.short_clip(), "--objects", "person"))  # converts networks and compiles kernels
    print("| Case | Seconds | CPU seconds | Floor | Its seconds | Times the floor |\n|---|---|---|---|---|---|")

    def row(case: str, ours: Timing, floor: str, least: Timing) -> None:
        figures = f"{ours.seconds:.2f} | {ours.cpu_seconds:.1f} | {floor} | {least.seconds:.2f}"
        print(f"| {case} | {figures} | {ours.seconds / least.seconds:.2f} |", flush=True)

    def beside_decoding(floor: Command, cases: dict[str, Command]) -> None:
        least, *timings = in_turns(runs, floor, *cases.values())
        for case, timing in zip(cases, timings, strict=True):
            row(case, timing, "FFmpeg decodes it", least)

    modes = {f"The same, `{mode}`": annotate(edited, *mode.split()) for mode in MODES}
    with tempfile.TemporaryDirectory() as library:
        index = [sys.executable, "-m", "streamer", "index", edited, "--library", library]
        modes["The same, `index`"] = ["sh", "-c", 'rm -r "$0"; exec "$@"', library, *index]
        beside_decoding(decode(edited), {"Edited, 720p, 60 s": annotate(edited), **modes})
    for case, path in files.items():
        beside_decoding(decode(path), {case: annotate(path)})
    every_photo = [*FFMPEG, "-pattern_type", "glob", "-i", photos / "*.jpg", "-f", "null", "-"]
    beside_decoding(every_photo, {"200 photos": annotate(photos)})
    with tempfile.TemporaryDirectory() as folder:
        overlay = annotate(part, "--overlay", Path(folder, "overlay.mp4"))
        encode = [*FFMPEG, "-y", "-i", part, *OVERLAY_ENCODING.split(), Path(folder, "plain.mp4")]
        page = [sys.executable, "-m", "streamer", "report", part, "-o", Path(folder, "report.html")]
        drawn, analysed, encoded, reported = in_turns(runs, overlay, annotate(part), encode, page)
    beyond = Timing(drawn.seconds - analysed.seconds, drawn.cpu_seconds - analysed.cpu_seconds, 0, "")
    row("`--overlay` on 20 s of 720p, beyond the analysis", beyond, "FFmpeg encodes it alike", encoded)
    row("`report` on the same", reported, "`annotate`", analysed)


def long(runs: int) -> None:
    path = inputs.lasting(20)
    fast, bare = in_turns(runs, annotate(path, "--fast"), decode(path))
    report("--fast, 20 minutes", streamer=fast.seconds, decode=bare.seconds, ratio=bare.seconds / fast.seconds)


def still(runs: int) -> None:
    """Light noise, which the encoder mostly drops, and strong noise, which it keeps."""
    for noise, minutes in ((4, 20), (12, 2)):
        path, span = inputs.quiet_camera(noise), 60 * minutes
        part = annotate(path, "--duration", span)
        default, bare = in_turns(runs, part, [*decode(path)[:-3], "-t", span, "-f", "null", "-"])
        full = timed([*part, "--every-frame"])
        times = {"streamer": default.seconds, "every_frame": full.seconds, "decode": bare.seconds}
        events = {"events": len(full.events), "same_events": default.events == full.events}
        report(f"quiet camera, noise {noise}, {minutes} min", **times, ratio=bare.seconds / default.seconds, **events)


def short(runs: int) -> None:
    (clip,) = in_turns(runs, annotate(inputs.short_clip()))
    report("5 s clip", streamer=clip.seconds)


def kernel_cache(runs: int) -> None:
    """What loading kernels without the compiler is worth, against numba's own cache."""
    arguments = [inputs.lasting(2), "--fast"]
    plain = (
        "import runpy, sys, streamer.kernels as k; "
        "k._quick_cache = lambda: sys.modules['numba.core.caching'].FunctionCache; "
        "runpy.run_module('streamer', run_name='__main__')"
    )
    ours, numbas = in_turns(runs, annotate(*arguments), [sys.executable, "-c", plain, "annotate", *arguments])
    report("--fast, 2 minutes", streamer=ours.seconds, with_numbas_cache=numbas.seconds)


def first(runs: int) -> None:
    """With the weights downloaded, but nothing compiled or converted."""
    timed(annotate(inputs.short_clip()))
    with tempfile.TemporaryDirectory() as empty:
        fresh = {"NUMBA_CACHE_DIR": empty, "STREAMER_CACHE": empty, "STREAMER_NETWORKS": str(cache_folder("networks"))}
        report("first run", streamer=timed(annotate(inputs.short_clip(), "--offline"), **fresh).seconds)


def many(runs: int) -> None:
    for folder in (
        inputs.copies("500-clips", "ucf10/*/*.mp4", 500),
        inputs.copies("1000-pictures", "photos/*/*", 1000),
    ):
        with tempfile.TemporaryDirectory() as logs:
            new, again = (timed(annotate(folder, "-o", logs)) for _ in range(2))
        report(folder.name, streamer=new.seconds, cores_busy=new.cpu_seconds / new.seconds, resumed=again.seconds)


def memory(runs: int) -> None:
    shorter, longer = (timed(annotate(inputs.lasting(minutes))) for minutes in (6, 60))
    peaks = {"megabytes_6min": shorter.peak_megabytes, "megabytes_60min": longer.peak_megabytes}
    report("memory", **peaks, seconds_6min=shorter.seconds, seconds_60min=longer.seconds)


def codecs(runs: int) -> None:
    for path in [inputs.edited(), *map(inputs.encoded, inputs.CODECS)]:
        default, fast, bare = in_turns(runs, annotate(path), annotate(path, "--fast"), decode(path))
        times = {"streamer": default.seconds, "fast": fast.seconds, "decode": bare.seconds}
        report(path.name, **times, concepts=default.concepts, fast_concepts=fast.concepts)


SECTIONS = {one.__name__: one for one in (table, short, kernel_cache, first, codecs, long, still, many, memory)}


@click.command(help=__doc__)
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
@click.option("--runs", default=3, show_default=True)
def main(sections: tuple[str, ...], runs: int) -> None:
    for name in sections or ["table"]:
        SECTIONS[name](runs)


if __name__ == "__main__":
    main()
