import cv2
import numpy as np
import pytest

from streamer.cli.demo import demo_photos
from streamer.media.picture import Picture
from streamer.media.second import Region, Second
from streamer.networks.network import Runtime
from streamer.views.picture import Dino, MobileNet
from tests.support import require_networks

PALACE, FLOWER = (cv2.imread(str(path), cv2.IMREAD_COLOR_RGB) for path in demo_photos())


@pytest.fixture(params=[MobileNet(), Dino()], ids=["mobilenet", "dino"])
def view(request):
    require_networks(request.param)
    return request.param


def second_of(pixels):
    return Second(0.0, 1.0, picture=Picture.from_array(pixels))


def embed(view, pixels):
    return view.start(Runtime())(second_of(pixels))


def likeness(view, one, other):
    return float(embed(view, one)[0] @ embed(view, other)[0])


def test_different_pictures_get_different_unit_rows(view):
    assert likeness(view, PALACE, PALACE) == pytest.approx(1, abs=1e-5)
    assert likeness(view, PALACE, FLOWER) < 0.4


@pytest.mark.parametrize("bars", [[(150, 150), (0, 0)], [(0, 0), (200, 200)], [(60, 60), (90, 90)]])
def test_black_bars_are_cut_off(view, bars):
    assert likeness(view, PALACE, np.pad(PALACE, [*bars, (0, 0)])) > 0.9


def test_a_dim_picture_is_brightened(view):
    assert likeness(view, PALACE, PALACE // 5) > 0.9


@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (0, 0, 255)])
def test_a_flat_picture_is_a_missing_view(view, colour):
    assert embed(view, np.full((90, 160, 3), colour, np.uint8)) is None


@pytest.mark.parametrize(("width", "height"), [(2, 2), (3, 900), (2000, 4), (361, 641)])
def test_any_shape_is_taken(view, width, height):
    assert np.isfinite(embed(view, cv2.resize(PALACE, (width, height)))).all()


def test_a_crop_shows_what_is_in_it(view):
    both = Picture.from_array(np.hstack([PALACE, FLOWER]))
    right = view.start(Runtime())(Second(0.0, 1.0, picture=both.crop(Region(0.5, 0, 1, 1))))[0]
    assert right @ embed(view, FLOWER)[0] > 0.5 > 0.3 > right @ embed(view, PALACE)[0]


def test_the_embedding_is_kept_through_noise_and_renewed_for_a_small_subject(view):
    describe = view.start(Runtime())
    first = describe(second_of(PALACE))
    noisy = (PALACE + np.random.default_rng(0).normal(0, 8, PALACE.shape)).clip(0, 255).astype(np.uint8)
    assert describe(second_of(noisy)) is first
    noisy[40:70, 500:520] = 0
    assert not np.array_equal(describe(second_of(noisy)), first)


def test_slow_drift_does_not_go_unseen(view):
    describe = view.start(Runtime())
    for share in np.linspace(0, 1, 100):
        last = describe(second_of(cv2.addWeighted(PALACE[::4, ::4], 1 - share, FLOWER[::4, ::4], share, 0)))
    assert last[0] @ embed(view, FLOWER[::4, ::4])[0] > 0.8


@pytest.mark.parametrize("side", [0, 100_000])
def test_an_absurd_size_is_refused(side):
    with pytest.raises(ValueError, match="side must be between"):
        Dino(side=side)
