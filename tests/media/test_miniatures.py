"""Every frame, small, with its own time."""

import numpy as np
import pytest

from streamer.media.second import DecodeRequirements
from streamer.sources.files import FileSource
from tests.support import ffmpeg

FRAMES = 122  # the last two lie in the sliver after the fourth second


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", "-c:v libx264 -preset veryfast -bf 3 -g 20"),
        ("open.mkv", "-c:v libx264 -preset veryfast -x264-params open-gop=1:keyint=20"),
        ("a.ts", "-c:v mpeg2video -bf 2 -q:v 2"),
        ("a.mov", "-c:v prores_ks"),
    ],
)
def test_no_frame_is_left_out(name, options, tmp_path):
    ramp = "color=s=64x48:r=30000/1001,geq=lum='16+N*219/127':cb=128:cr=128"
    source = FileSource(ffmpeg(f'-f lavfi -i "{ramp}" -frames:v {FRAMES} {options}', tmp_path / name))
    seconds = source.read(DecodeRequirements(picture=True, miniatures=True))
    frames = [frame for second in seconds for frame in second.miniatures]
    assert [frame.time for frame in frames] == pytest.approx(np.arange(FRAMES) * 1.001 / 30, abs=0.001)
    assert [frame.pixels.mean() * 127 / 255 for frame in frames] == pytest.approx(range(FRAMES), abs=1.6)
    assert source.info.timebase.rate == "30000/1001"
