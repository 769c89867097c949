"""HDR video is analysed, shown and written in the colours of the SDR video that it was made from."""

import av
import numpy as np
import pytest

from streamer.media.second import DecodeRequirements
from streamer.media.stills import stills_of
from streamer.sources.files import FileSource
from tests.support import cli, ffmpeg, photo

X264 = "-c:v libx264 -preset ultrafast -crf 12 -g 5"
SIZE = 96, 64


@pytest.fixture(scope="module")
def sdr(tmp_path_factory):
    colours = "scale=480:320:out_color_matrix=bt709:out_range=tv,format=yuv420p"
    tags = "-colorspace bt709 -color_primaries bt709 -color_trc bt709"
    path = tmp_path_factory.mktemp("hdr") / "sdr.mp4"
    return ffmpeg(f"-loop 1 -r 5 -t 3 -i {photo('flower')} -vf {colours} {tags} {X264}", path)


@pytest.fixture(scope="module", params=["arib-std-b67 hlg.mov", "smpte2084 pq.mov", "smpte2084 vp9.webm"])
def hdr(request, sdr):
    """Made by zimg. VP9 states its transfer function in the container alone."""
    transfer, name = request.param.split()
    colours = f"zscale=t={transfer}:p=bt2020:m=bt2020nc:npl=203:agamma=0,format=yuv420p10le"
    tags = f"-colorspace bt2020nc -color_primaries bt2020 -color_trc {transfer}"
    codec = "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -crf 10 -g 5" if name.endswith("webm") else X264
    return ffmpeg(f"-i {sdr} -vf {colours} {tags} {codec}", sdr.with_name(name))


def seconds(path):
    return list(FileSource(path).read(DecodeRequirements(picture=True, frame_rates=frozenset({10}))))


def assert_alike(found, expected):
    assert np.abs(found - expected.astype(int)).mean() < 5


def test_views_see_sdr_colours(hdr, sdr):
    for found, expected in zip(seconds(hdr), seconds(sdr), strict=True):
        assert_alike(found.picture.rgb(*SIZE), expected.picture.rgb(*SIZE))
        assert_alike(found.frames[10], expected.frames[10])


def test_thumbnails_have_sdr_colours(hdr, sdr):
    def thumbnail(path):
        ((_, still),) = stills_of(path, [1], 96)
        return av.CodecContext.create("mjpeg", "r").decode(av.Packet(still))[0].to_ndarray(format="rgb24")

    assert_alike(thumbnail(hdr), thumbnail(sdr))


def test_an_overlay_has_sdr_colours_and_tags(hdr, sdr, general, tmp_path):
    assert cli("annotate", hdr, "--concepts", "motion", "--overlay", tmp_path / "x.mp4").returncode == 0
    picture = seconds(tmp_path / "x.mp4")[1].picture
    assert (picture.frame.color_trc, picture.frame.color_primaries) == (1, 1)
    assert_alike(picture.rgb(*SIZE), seconds(sdr)[1].picture.rgb(*SIZE))


def test_highlights_are_rolled_off_and_not_clipped(tmp_path):
    ramp = "color=s=64x16:d=1:r=2,format=yuv420p10le,geq=lum=500+X*3.5:cb=512:cr=512"  # 90 to 1,000 cd/m²
    path = ffmpeg(f"-f lavfi -i {ramp} -color_trc smpte2084 {X264}", tmp_path / "x.mp4")
    levels = seconds(path)[0].picture.grey(5, 1)[0].astype(int)
    assert np.diff(levels).min() > 0 and levels[-1] > 250
