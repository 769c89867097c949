"""A pause in a recording is a gap at the times that a player shows. A slide is not."""

import av
import numpy as np
import pytest

from streamer.media.replay import frame_times
from streamer.media.second import DecodeRequirements, Gap, Second
from streamer.media.stills import stills_of
from streamer.sources.files import FileSource
from tests.support import ffmpeg

EVERYTHING = DecodeRequirements(sound=True, picture=True, frame_rates=frozenset({10}))
# The brightness of each frame tells its number.
NUMBERED = "color=s=64x48:r=10:d={seconds},format=yuv420p,geq=lum=16+N:cb=128:cr=128"
X264 = "-fps_mode vfr -c:v libx264 -crf 5 -g 16 -x264-params b-adapt=0:scenecut=0"


def paused(path, length, *, sound=False):
    """20 s of recording, which pauses after 10 s."""
    shift = f"'PTS+gte(T,9.99)*{length}/TB'"
    tone = f'-f lavfi -i sine=d=20:r=8000 -af "asetpts={shift}"' if sound else ""
    return ffmpeg(f'-f lavfi -i {NUMBERED.format(seconds=20)} {tone} -vf "setpts={shift}" {X264}', path)


def read(path, needs=EVERYTHING, **options):
    """The gaps, and the number of the frame that each second shows."""
    source = FileSource(path, **{"skim": True} | options)
    items = list(source.read(needs))
    assert source.info.problem is None
    seconds = [item for item in items if isinstance(item, Second) and item.picture]
    numbers = {int(second.start): round(second.picture.grey(1, 1)[0, 0] / 255 * 219) for second in seconds}
    return [(item.start, item.end) for item in items if isinstance(item, Gap)], numbers


@pytest.mark.parametrize("sound", [False, True])
@pytest.mark.parametrize("length", [14, 120, 1000])
@pytest.mark.parametrize("suffix", [".ts", ".mp4", ".mkv"])
def test_a_pause_is_a_gap_and_later_times_are_a_players(suffix, length, sound, tmp_path):
    path = paused(tmp_path / f"x{suffix}", length, sound=sound)
    for options in ({"fast": True}, {}):
        gaps, numbers = read(path, **options)
        np.testing.assert_allclose(gaps, [(10, 10 + length)], atol=1)
        assert len(numbers) <= 22
    assert numbers[length + 15] == pytest.approx(155, abs=2)
    assert frame_times(str(path), until=length + 21)[150] == pytest.approx(length + 15, abs=0.2)
    assert [second for second, _ in stills_of(path, [5, 18, length + 15], 32)] == [5, length + 15]


def test_packets_that_are_missing_leave_a_gap(tmp_path):
    whole = ffmpeg(f"-f lavfi -i {NUMBERED.format(seconds=21)} {X264}", tmp_path / "whole.ts")
    with av.open(whole) as container:
        places = [packet.pos for packet in container.demux() if packet.size]
    data = whole.read_bytes()
    (path := tmp_path / "x.ts").write_bytes(data[: places[30]] + data[places[170] :])
    gaps, numbers = read(path)
    np.testing.assert_allclose(gaps, [(4, 17)], atol=1)
    assert numbers[19] == pytest.approx(195, abs=1)


def test_one_damaged_timestamp_is_no_pause(tmp_path):
    whole = ffmpeg(f"-f lavfi -i {NUMBERED.format(seconds=12)} {X264} -bf 0", tmp_path / "whole.ts")
    with av.open(whole) as container:
        place = [packet.pos for packet in container.demux() if packet.size][50]
    data = bytearray(whole.read_bytes())
    data[data.index(b"\x00\x00\x01\xe0", place) + 10] ^= 4  # 186 s later
    (path := tmp_path / "x.ts").write_bytes(data)
    assert read(path) == read(whole)


@pytest.mark.parametrize("length", [15, 45])
@pytest.mark.parametrize("suffix", [".ts", ".mp4", ".mkv"])
def test_slides_stay_on_show(suffix, length, tmp_path):
    slides = f'-f lavfi -i {NUMBERED.format(seconds=0.6)} -vf "setpts=N*{length}/TB" {X264}'
    gaps, numbers = read(ffmpeg(slides, tmp_path / f"x{suffix}"))
    assert not gaps
    assert [numbers[second] for second in range(5 * length)] == pytest.approx(np.arange(5).repeat(length), abs=1)


@pytest.mark.parametrize("needs", [EVERYTHING, DecodeRequirements(picture=True)])
@pytest.mark.parametrize("sound", ["", "-f lavfi -i sine=d=62:r=8000"])
def test_a_screen_recording_keeps_its_pictures(sound, needs, tmp_path):
    """Bursts of three frames, 30 s apart. Where sound goes on, so does the recording."""
    bursts = "setpts='(floor(N/3)*30+mod(N,3)/10)/TB'"
    numbered = NUMBERED.format(seconds=0.9).replace("+N", "+N*20")
    path = ffmpeg(f'-f lavfi -i {numbered} {sound} -vf "{bursts}" {X264}', tmp_path / "x.mkv")
    gaps, numbers = read(path, needs)
    assert [numbers[second] for second in (0, 30, 60)] == pytest.approx([40, 100, 160], abs=2)
    assert (not gaps and len(numbers) > 60) if sound else len(gaps) == 2


@pytest.mark.parametrize(
    "needs", [DecodeRequirements(text=True), DecodeRequirements(sound=True)], ids=["text", "sound"]
)
def test_a_gap_is_for_what_was_not_recorded_and_not_for_what_is_not_decoded(needs, tmp_path):
    slides = f'-f lavfi -i {NUMBERED.format(seconds=0.6)} -vf "setpts=N*15/TB" {X264}'
    assert not read(ffmpeg(slides, tmp_path / "slides.mp4"), needs)[0]
    for sound in (False, True):
        np.testing.assert_allclose(read(paused(tmp_path / "x.mkv", 120, sound=sound), needs)[0], [(10, 130)], atol=1)


def test_sound_that_is_not_decoded_is_no_gap(tmp_path):
    path = ffmpeg("-f lavfi -i color=s=64x48:d=2 -f lavfi -i sine=d=30:r=8000", tmp_path / "x.mkv")
    assert not read(path, DecodeRequirements(picture=True))[0]
