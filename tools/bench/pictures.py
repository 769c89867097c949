"""CPU time of the picture views: for one picture, and for each second of video in `general`.

python -m tools.bench.pictures [VIDEO...]
"""

import collections
import sys
import time
from pathlib import Path

from streamer.cli.demo import demo_photos
from streamer.media.files import FileSource
from streamer.media.picture import WHOLE
from streamer.media.second import Needs, Region, Second
from streamer.model.scoring import Scoring
from streamer.parts import Array
from streamer.plan import Plan
from streamer.settings import Settings
from streamer.views.base import Describer, Runtime, View
from streamer.views.picture import Dino, MobileNet
from tools.bench import inputs
from tools.data import DATA


def one_picture() -> None:
    (second,) = FileSource(demo_photos()[0]).read(Needs(picture=True))
    assert isinstance(second, Second)
    assert second.picture is not None
    for view in (MobileNet(), Dino()):
        for name, region in {"whole": WHOLE, "close-up": Region(0.2, 0.2, 0.5, 0.65)}.items():
            shown, times = Second(0.0, 1.0, picture=second.picture.crop(region)), []
            for _ in range(20):
                describe, begun = view.start(Runtime()), time.thread_time()
                describe(shown)
                times.append(time.thread_time() - begun)
            print(f"{view.kind}, {name}: {1000 * sorted(times)[10]:.1f} ms")


def one_video(path: Path) -> None:
    spent: dict[str, list[float]] = collections.defaultdict(list)

    class Timed(Describer):
        def __call__(self, view: View, second: Second) -> Array | None:
            begun = time.thread_time()
            descriptors = super().__call__(view, second)
            if view.medium == "picture" and second.picture:
                spent[view.kind + ("" if second.picture.region == WHOLE else " close-up")].append(
                    time.thread_time() - begun
                )
            return descriptors

    plan = Plan(Settings())
    scoring, seconds = Scoring(plan.models, Timed(plan.runtime), Timed(plan.runtime)), 0
    for second in FileSource(path).read(plan.needs):
        if isinstance(second, Second):
            scoring.push(second)
            seconds += 1
    print(f"{path.name}: {1000 * sum(map(sum, spent.values())) / seconds:.1f} ms a second")
    for name, times in spent.items():
        print(f"  {name}: in {len(times) / seconds:.0%} of seconds, {1000 * sum(times) / seconds:.1f} ms a second")


if __name__ == "__main__":
    one_picture()
    for video in map(Path, sys.argv[1:] or [inputs.edited(), DATA / "clips/traffic-720p.mp4"]):
        one_video(video)
