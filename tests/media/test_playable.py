"""Stretches of files that no browser plays, as MP4s. The picture's brightness and the sound's pitch tell the time."""

import av
import numpy as np
import pytest

from streamer.media.writing.playable import may_play, write_playable
from tests.support import ffmpeg

TIMED = (
    "-f lavfi -i color=s=64x48:r=10:d=20,format=yuv420p,geq=lum=16+10*T:cb=128:cr=128 "
    "-f lavfi -i aevalsrc='0.3*sin(2*PI*(400+100*floor(t))*t):s=48000:d=20' -g 30"
)


@pytest.mark.parametrize(
    ("name", "codecs"),
    [
        ("old.avi", "-c:v mpeg4 -q:v 2 -c:a mp3"),
        ("broadcast.ts", "-c:v libx264 -bf 2 -c:a mp2"),
        ("disc.mkv", "-c:v libx264 -c:a ac3"),
        ("late.mp4", "-c:v libx264 -c:a aac -output_ts_offset 100"),
        ("sound.wma", "-map 1"),
        ("raw.h264", "-map 0 -c:v libx264"),
    ],
)
def test_a_span_becomes_h264_and_aac_that_begin_with_it(tmp_path, name, codecs):
    source = ffmpeg(f"{TIMED} {codecs}", tmp_path / name)
    assert not may_play(source)
    write_playable(source, 13.2, 16.2, cut := tmp_path / "cut.mp4")
    assert may_play(cut)
    with av.open(cut) as container:
        assert container.duration / av.time_base == pytest.approx(3, abs=0.2)
        codecs = {stream.codec_context.name for stream in container.streams}
        frames = list(container.decode())
    assert codecs == {"sound.wma": {"aac"}, "raw.h264": {"h264"}}.get(name, {"h264", "aac"})
    if "h264" in codecs:
        shown = [(one.to_ndarray()[:48].mean() - 16) / 10 for one in frames if isinstance(one, av.VideoFrame)]
        np.testing.assert_allclose([shown[0], shown[-1]], [13.2, 16.1], atol=0.25)
    if "aac" in codecs:
        sound = np.concatenate([one.to_ndarray()[0] for one in frames if isinstance(one, av.AudioFrame)])[:24000]
        assert np.abs(np.fft.rfft(sound)).argmax() * 2 == pytest.approx(400 + 100 * 13, abs=10)
