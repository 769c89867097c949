"""However a file's GOPs are shared out and its frames dropped, views get the frames of a plain, serial decode."""

import re

import av
import numpy as np
import pytest

from streamer.media.picture import Picture
from streamer.media.second import DecodeRequirements
from streamer.sources.files import FileSource
from tests.support import ffmpeg

SCENE = "-f lavfi -i testsrc2=s=160x120:r=30:d=6"
X265 = "-c:v libx265 -preset ultrafast -x265-params log-level=none:scenecut=0:keyint=23:rc-lookahead=10"


def assert_plainly_decoded(path):
    with av.open(path) as container:
        frames = [(frame.time, Picture(frame).grey(160, 120)) for frame in container.decode(video=0)]
    times = np.array([time for time, _ in frames]) - frames[0][0]
    source = FileSource(path, skim=True)
    found = np.concatenate(
        [second.frames[10] for second in source.read(DecodeRequirements(frame_rates=frozenset({10}))) if second.frames]
    )
    on_show = np.searchsorted(times, np.arange(int(times[-1] * 10)) / 10 + 0.002) - 1
    assert [tenth for tenth, index in enumerate(on_show) if not np.array_equal(found[tenth], frames[index][1])] == []
    assert (source.info.damaged_packets, source.info.problem) == (0, None)


def rewritten(source, path, change):
    """A copy whose packets' bytes have gone through `change`, with their numbers."""
    with av.open(source) as old, av.open(path, "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for number, packet in enumerate(packet for packet in old.demux() if packet.size):
            copy = av.Packet(change(bytes(packet), number))
            copy.stream = stream
            for name in ("time_base", "pts", "dts", "duration", "is_keyframe"):
                setattr(copy, name, getattr(packet, name))
            new.mux(copy)
    return path


@pytest.mark.parametrize("suffix", [".mp4", ".ts"])
@pytest.mark.parametrize(
    "encoding",
    [
        "-c:v libx264 -x264-params open-gop=1:keyint=23:bframes=5:b-adapt=0:scenecut=0",
        f"{X265}:bframes=5:open-gop=1",
        f"{X265}:bframes=5:open-gop=0:temporal-layers=1",
    ],
    ids=["open H.264", "open HEVC", "two sub-layers"],
)
def test_gop_structures(encoding, suffix, tmp_path):
    assert_plainly_decoded(ffmpeg(f"{SCENE} {encoding}", tmp_path / f"x{suffix}"))


def test_a_frame_that_only_a_higher_sub_layer_uses_is_decoded(tmp_path):
    """x265 marks no such frame, so its referenced B-frames are marked here: their own sub-layer never uses them."""
    source = ffmpeg(
        f"{SCENE} {X265}:bframes=3:b-adapt=0:open-gop=0:temporal-layers=1:temporal-mvp=0", tmp_path / "a.mp4"
    )
    with av.open(source) as container:
        packets = [packet for packet in container.demux() if packet.size]
    trail_r, trail_n = b"\x02\x01", b"\x00\x01"

    def mark(data, number):
        is_b_frame = number and packets[number].pts < packets[number - 1].pts
        return data[:4] + trail_n + data[6:] if is_b_frame and data[4:6] == trail_r else data

    assert_plainly_decoded(rewritten(source, tmp_path / "x.mp4", mark))


def test_what_the_first_packet_says_of_the_encoder_reaches_every_decoder(tmp_path):
    """FFmpeg predicts motion as x264 did before release 34, if the first packet names such a release."""
    source = ffmpeg(f"{SCENE} -c:v libx264 -g 20 -x264-params b-adapt=0", tmp_path / "a.mp4")
    path = rewritten(source, tmp_path / "x.mp4", lambda data, _: re.sub(rb"core \d{3}", b"core 033", data))
    assert_plainly_decoded(path)


def without_parameter_sets(data):
    return re.sub(rb"(?s)\x00\x00\x01[\x67\x68].*?(?=\x00\x00\x01)", b"", data)


@pytest.mark.parametrize("repeated", [True, False])
def test_parameter_sets_that_change_midway(repeated, tmp_path):
    """Two encodings in one MP4, whose header describes only the first."""
    x264 = "-c:v libx264 -x264-params repeat-headers=1:keyint=15:scenecut=0:bframes=0"
    first, second = (ffmpeg(f"{SCENE} {x264}:{own}", tmp_path / f"{own}.h264") for own in ("cabac=1", "cabac=0"))
    packets = []
    for source, part in ((first, slice(45)), (second, slice(45, None))):
        with av.open(source) as container:
            head, *rest = [bytes(packet) for packet in container.demux() if packet.size][part]
        packets += [head, *(rest if repeated else map(without_parameter_sets, rest))]

    def length_prefixed(_, number):
        units = [unit.rstrip(b"\x00") for unit in packets[number].split(b"\x00\x00\x01")[1:]]
        return b"".join(len(unit).to_bytes(4) + unit for unit in units)

    frame = ffmpeg(f"{SCENE} {x264}:cabac=1", tmp_path / "frame.mp4")
    assert_plainly_decoded(rewritten(frame, tmp_path / "x.mp4", length_prefixed))


@pytest.mark.parametrize("encoding", ["-c:v libx264 -g 20 -x264-params b-adapt=0", "-c:v mjpeg"])
def test_a_frame_that_stays_longer_than_its_packet_says(encoding, tmp_path):
    bursts = "-vf \"select='lt(mod(n,30),3)'\" -fps_mode vfr"
    assert_plainly_decoded(ffmpeg(f"{SCENE} {bursts} {encoding}", tmp_path / "x.mkv"))
