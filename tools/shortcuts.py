"""Holds the default decode shortcuts to one property: the default finds the events that --every-frame finds.

The scenes are a fixed camera's, drawn from a seed: python -m tools.shortcuts [--scenes N] [--first SEED] [--model NAME]
"""

import importlib.util
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import av
import click
import numpy as np

import streamer
from streamer.media.second import DecodeRequirements
from streamer.sources.files import FileSource

SMALL = (320, 180), (480, 270)
SIZES = *SMALL, (640, 360), (640, 360), (1280, 720), (1920, 1080)
Events = list[tuple[str, float, float]]


@dataclass(frozen=True)
class Scene:
    """One view under sensor noise that changes once. A subject crosses it, creeps in and stays, or shows briefly."""

    seed: int
    size: tuple[int, int]
    rate: int
    seconds: int
    noise: tuple[float, float]
    """Standard deviations in brightness levels, for the first third and for the rest."""
    light: float
    subject_height: float
    contrast: int
    textured: bool
    enters: float
    takes: float
    path: str
    codec: str
    options: dict[str, str]

    @classmethod
    def drawn(cls, seed: int, sizes: Sequence[tuple[int, int]] = SIZES) -> "Scene":
        rng = np.random.default_rng(seed)

        def one_of(*choices):
            return choices[rng.integers(len(choices))]

        def between(low, high):
            return round(float(np.exp(rng.uniform(np.log(low), np.log(high)))), 2)

        size, codec = one_of(*sizes), one_of("libx264", "libx264", "libx265")
        rate, gop = one_of(10, 15, 25), one_of(7, 20, 20, 40, 80)
        kilobits = round(size[0] * size[1] / 1000 * between(0.1, 2))
        rate_control = one_of(
            *(f"crf={crf}" for crf in (20, 26, 32, 38, 44)),
            f"qp={one_of(24, 32, 40)}",
            f"bitrate={kilobits}:vbv-maxrate={kilobits}:vbv-bufsize={kilobits}",
        )
        settings = f"{rate_control}:keyint={gop}:scenecut=0:bframes={one_of(0, 3)}:open-gop={one_of(0, 1)}"
        if codec == "libx264":
            options = {"preset": "veryfast", "x264-params": f"{settings}:threads=1"}
        else:
            options = {
                "preset": "ultrafast",
                "x265-params": f"{settings}:log-level=none:rc-lookahead=5:pools=none:frame-threads=1",
            }
        seconds = 8 + 3 * gop // rate
        return cls(
            seed=seed,
            size=size,
            rate=rate,
            seconds=seconds,
            noise=(one_of(0, 1, 3, 8), one_of(0, 0, 0.5, 1, 2, 4)),
            light=one_of(1, 1, 0.5, 0.2),
            subject_height=between(0.04, 0.5),
            contrast=round(between(8, 100)) * one_of(-1, 1),
            textured=one_of(True, False),
            enters=round(rng.uniform(0.45, 0.65) * seconds, 1),
            takes=between(0.8, 8),
            path=one_of("crosses", "crosses", "stays", "peeks"),
            codec=codec,
            options=options,
        )

    def write(self, path: Path) -> Path:
        rng, (width, height) = np.random.default_rng(self.seed), self.size
        planes = self._view()
        view, grain = planes[:height] * np.float32(self.light), rng.standard_normal((height + 64, width + 64), "f")
        tall = max(round(self.subject_height * height), 2)
        wide, top = max(tall * 2 // 5, 1), rng.integers(height - tall)
        pattern = rng.uniform(0.3, 1.7, (6, 3)) if self.textured else np.ones((6, 3))
        subject = self.contrast * pattern[np.arange(tall) * 6 // tall][:, np.arange(wide) * 3 // wide]
        with av.open(str(path), "w") as video:
            stream = video.add_stream(self.codec, self.rate, self.options, width=width, height=height)
            for index in range(self.seconds * self.rate):
                y, x = rng.integers(64, size=2)
                luma = view + self.noise[3 * index >= self.seconds * self.rate] * grain[y : y + height, x : x + width]
                left = round(self._progress(index / self.rate) * (width + wide)) - wide
                columns = np.arange(max(left, 0), min(left + wide, width))
                luma[top : top + tall, columns] += subject[:, columns - left]
                planes[:height] = (luma + 0.5).clip(0, 255)
                video.mux(stream.encode(av.VideoFrame.from_ndarray(planes.copy(), format="yuv420p")))
            video.mux(stream.encode())
        return path

    def _view(self) -> np.ndarray:
        photos = Path(importlib.util.find_spec("sklearn").origin).parent / "datasets/images"
        with av.open(str(photos / ("china.jpg", "flower.jpg")[self.seed % 2])) as photo:
            return next(photo.decode(video=0)).reformat(*self.size, "yuv420p").to_ndarray().copy()

    def _progress(self, time: float) -> float:
        """How far across the picture the subject is."""
        share = min(max((time - self.enters) / self.takes, 0), 1)
        return {"crosses": share, "stays": share / 3, "peeks": 0.6 * min(share, 1 - share)}[self.path]


def events(path: Path, **settings: object) -> Events:
    records = streamer.annotate(path, **settings)
    return sorted((record["concept"], record["start"], record["end"]) for record in records if record["type"] == "end")


def sees_every_frames_pictures(path: Path) -> bool:
    """Whether views get the same pixels either way, so that the property holds for any model and threshold."""

    def seen(*, skim: bool) -> list[tuple[bytes, bytes]]:
        seconds = FileSource(path, skim=skim).read(DecodeRequirements(picture=True, frame_rates=frozenset({10})))
        return [(second.picture.rgb(64, 64).tobytes(), second.frames[10].tobytes()) for second in seconds]

    return seen(skim=True) == seen(skim=False)


@click.command(help=__doc__)
@click.option("--scenes", default=300, show_default=True)
@click.option("--first", default=1000, show_default=True, help="The first seed.")
@click.option("--model", default="general", show_default=True)
def main(scenes: int, first: int, model: str) -> None:
    failures = eventful = 0
    with tempfile.TemporaryDirectory() as folder:
        for scene in map(Scene.drawn, range(first, first + scenes)):
            path = scene.write(Path(folder, "scene.mp4"))
            default, full = (events(path, model=model, every_frame=every) for every in (False, True))
            if default != full or not sees_every_frames_pictures(path):
                failures += 1
                print(f"{scene}\n  default:       {default}\n  --every-frame: {full}", flush=True)
            eventful += any(concept == "motion" for concept, _, _ in full)
    print(f"{failures} of {scenes} scenes differ; {eventful} have motion")
    raise SystemExit(bool(failures))


if __name__ == "__main__":
    main()
