import numpy as np
import pytest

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
