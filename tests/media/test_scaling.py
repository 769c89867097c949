import av
import numpy as np
import pytest

from streamer.media.picture import Picture
from streamer.media.scaling import scale_plane


@pytest.mark.parametrize("size", [(1280, 720), (3840, 2160), (160, 120), (704, 576), (160, 120 * 258)])
def test_scaling_gives_the_mean_of_each_area(size):
    width, height = size
    padded = np.random.default_rng(0).integers(0, 256, (height, width + 32), np.uint8)
    padded[:300] = 255
    padded.flags.writeable = False
    scale_plane(padded, width, (0.0, 0.0, 1.0, 1.0), scaled := np.empty((120, 1, 160), np.float32))
    down, across = np.lcm(height, 120) // height, np.lcm(width, 160) // width
    enlarged = padded[:, :width].repeat(down, axis=0).repeat(across, axis=1)
    expected = enlarged.reshape(120, len(enlarged) // 120, 160, -1).mean(axis=(1, 3))
    np.testing.assert_allclose(scaled[:, 0], expected, atol=0.02)


@pytest.mark.parametrize("layout", ["yuv420p10le", "yuv422p10le", "yuv444p10le"])
def test_ten_bits_give_the_colours_that_eight_do(layout):
    colours = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8).repeat(40, axis=0).repeat(40, axis=1)
    frame = av.VideoFrame.from_ndarray(colours, format="rgb24")
    deep, plain = (Picture(frame.reformat(format=one)) for one in (layout, layout.removesuffix("10le")))
    np.testing.assert_allclose(deep.rgb(50, 30).astype(int), plain.rgb(50, 30), atol=3)
    np.testing.assert_allclose(deep.grey(160, 120).astype(int), plain.grey(160, 120), atol=2)
