import cv2
import numpy as np
import pytest
from scipy import signal, stats

from streamer.media.picture import Picture
from streamer.media.second import Second
from streamer.training.codebooks import fit_encoder
from streamer.views.gabor import Gabor, describe_cells
from streamer.views.sift import BANDS, Sift
from streamer.views.words import Words
from tests.views.footage import filmed, scene

COLOURS = filmed(np.stack([scene(seed, 128, 192) for seed in range(3)], axis=-1), noise=8)


def look(view, pixels):
    return view.describe(Second(0, 1, picture=Picture.from_array(pixels)))


def cells(plane):
    return np.array([plane[y : y + 32, x : x + 32].ravel() for y in range(0, 128, 32) for x in range(0, 192, 32)])


def lab(pixels):
    """CIE L*a*b* of sRGB under D65, in hundredths."""
    linear = ((pixels / 255 + 0.055) / 1.055) ** 2.4
    primaries = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
    x, y, z = np.cbrt(linear @ primaries.T / primaries.sum(axis=1)).transpose(2, 0, 1)
    return [1.16 * y - 0.16, 5 * (x - y), 2 * (y - z)]


def test_gabor_energy_agrees_with_convolution_by_opencvs_kernels():
    lightness, expected = np.pad(lab(COLOURS)[0], 32, mode="symmetric"), []
    for wavelength in 4, 8, 16:
        for angle in np.radians([0, 45, 90, 135]):
            envelope, even, odd = (
                cv2.getGaborKernel((65, 65), 0.56 * wavelength, angle, length, 1, phase)
                for length, phase in [(1e9, 0), (wavelength, 0), (wavelength, np.pi / 2)]
            )
            kernel = (even - envelope * even.sum() / envelope.sum() + 1j * odd) / envelope.sum()
            expected.append(cells(np.abs(signal.fftconvolve(lightness, kernel, "valid"))).mean(axis=1))
    np.testing.assert_allclose(describe_cells(COLOURS)[:, :12].T, expected, rtol=0.02)


def test_colour_moments_agree_with_scipy():
    planes = np.array([cells(plane) for plane in [*COLOURS.transpose(2, 0, 1) / 255, *lab(COLOURS)]])
    found = describe_cells(COLOURS).T
    np.testing.assert_allclose(found[12:24], np.vstack([planes.mean(axis=2), planes.std(axis=2)]), atol=0.005)
    np.testing.assert_allclose(found[24:], stats.skew(planes, axis=2), atol=0.05)


@pytest.mark.parametrize("level", [0, 77, 255])
def test_a_flat_picture_has_no_texture_and_no_key_points(level):
    flat = np.full((31, 17, 3), level, np.uint8)
    np.testing.assert_allclose(np.delete(look(Gabor(), flat), range(12, 18), axis=1), 0, atol=1e-3)
    assert look(Sift(), flat).shape == (0, 129)


def test_a_picture_is_a_histogram_of_24_cells_over_25_words():
    pictures = [look(Gabor(), np.roll(COLOURS, shift, axis=1)) for shift in (0, 50, 90)]
    counts = fit_encoder(Words(size=25, standardise=True), pictures).slice(pictures[0])
    assert pictures[0].shape == (24, 30)
    assert (len(counts), counts.sum()) == (25, 24)


def with_emblem(band, turns=0):
    picture = np.full((192, 256), 120, np.uint8)
    picture[64 * band + 16 : 64 * band + 48, 96:128] = np.rot90(filmed(scene(1, 32, 32)), turns)
    return picture


@pytest.mark.parametrize("band", range(BANDS))
def test_sift_words_are_counted_in_the_whole_and_in_their_own_third(band):
    rows = look(Sift(), with_emblem(band))
    words = fit_encoder(Words(size=4, cells=BANDS), [rows])
    whole, *thirds = words.vector(words.slice(rows)).reshape(4, -1)
    assert whole.sum() == pytest.approx(0.5)
    np.testing.assert_array_equal(thirds[band], whole)


def test_sift_recognises_a_turned_pattern():
    upright, turned = (look(Sift(), with_emblem(1, turns))[:, :-1] for turns in (0, 1))
    other = look(Sift(), filmed(scene(9, 192, 256)))[:, :-1]
    assert np.median((upright @ turned.T).max(axis=1)) > 0.98 > np.median((upright @ other.T).max(axis=1))
