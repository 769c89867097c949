"""CPU time of the exports that read or write video: python -m tools.bench.exports VIDEO..."""

import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

from streamer.events.records import Event, Header, Summary
from streamer.media.replay import frame_times, replaying
from streamer.media.ring_buffer import PacketBatcher, PacketRingBuffer
from streamer.media.writing.files import cut_clips
from streamer.outputs.overlay import Overlay


def overlay(video: str, seconds: float, folder: Path) -> None:
    sink = Overlay(Path(video), folder / "out.mp4", None, threading.Event())
    sink.write(Header(source=video, live=False, run="", picture=True))
    for concept in ("person", "car", "motion"):
        sink.write(Event(source=video, concept=concept, start=0, end=seconds, detected=[0, seconds], peak=0, score=0.9))
    sink.write(Summary(source=video, seconds=seconds, complete=True))


def clips(video: str, seconds: float, folder: Path) -> None:
    """Half of the video, in clips of 10 s."""
    spans = [(start, start + 10.0, folder / f"{start}.mp4") for start in range(0, int(seconds) - 9, 20)]
    cut_clips(video, spans, lambda _: None, mark="clip")


def live_clips(video: str, seconds: float, folder: Path) -> None:
    """An event that never ends. The time includes reading the packets."""
    buffer = PacketRingBuffer("camera")
    with replaying(video, until=seconds) as (streams, packets):
        batcher = PacketBatcher([stream for stream in (streams.video, streams.audio) if stream])
        for number, packet in enumerate(packets):
            batcher.add(packet)
            for record in batcher.take():
                buffer.add(record)
            if number == 100:
                buffer.begin_clip(folder / "live.mp4", 0.0, "clip")
        for record in batcher.take(last=True):
            buffer.add(record)
    buffer.end_clip(folder / "live.mp4", seconds, lambda _: None)
    buffer.close()


def frames(video: str, seconds: float, folder: Path) -> None:
    frame_times(video, until=seconds)


def main(videos: list[str]) -> None:
    works: list[Callable[[str, float, Path], None]] = [frames, clips, live_clips, overlay]
    print("CPU ms for each second of video:", *(work.__name__ for work in works), sep="\t")
    for video in videos:
        seconds, costs = frame_times(video, until=float("inf"))[-1], []
        for work in works:
            with tempfile.TemporaryDirectory() as folder:
                began = time.process_time()
                work(video, seconds, Path(folder))
                costs.append((time.process_time() - began) * 1000 / seconds)
        print(f"{Path(video).name}, {seconds:.0f} s", *(f"{cost:.1f}" for cost in costs), sep="\t")


if __name__ == "__main__":
    main(sys.argv[1:])
