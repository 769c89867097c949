import numpy as np
import pytest
from scipy.signal import correlate

from streamer.views.convolution import Convolution
from tests.views.signals import described, noise, seconds_of, tone
from tools.general.audio_models import AUDIO_MODELS
from tools.general.descent import IMITATION, Student


@pytest.fixture(params=["convolution", "pitch_tracks"])
def student(request):
    random, config = np.random.default_rng(0), AUDIO_MODELS[request.param]
    student = Student(config.view, config.shapes, concepts=2, teacher_values=3, random=random)
    for head in (student.head, student.mimic):
        head.weights[:] = random.normal(0, 0.1, head.weights.shape)
    return student


def forward(view, spectra):
    maps = view.after_silence(view.inputs(spectra))
    for layer in view.layers:
        maps = layer.respond(layer.patches(maps))
    return maps[:, :, 0]


def test_a_layer_is_a_strided_correlation(student):
    layer = student.layers[1]
    maps = np.random.default_rng(0).normal(size=(1, 9, 11, layer.weights.shape[2]))
    expected = correlate(maps[0], layer.weights[..., 7], "valid")[::2, ::2, 0].clip(0)
    np.testing.assert_allclose(layer.respond(layer.patches(maps))[0, ..., 7], expected, atol=1e-5)


def test_streaming_gives_what_training_sees(student):
    samples, mel = noise(5) * tone(5, 2), student.view.spectrum()
    whole = np.concatenate([mel.latest(second) for second in seconds_of(samples)])
    streamed = np.concatenate(described(student.view, samples))
    np.testing.assert_allclose(streamed, forward(student.view, whole[None])[0], atol=1e-4)


def test_ridge_and_change_are_levels_over_local_means():
    levels = np.random.default_rng(0).random((1, 200, 50), np.float32)
    inputs = Convolution(layers=(), channels=("ridge", "change"), bands=50).inputs(levels)[0]
    for frame, band in [(0, 0), (40, 3), (96, 25), (199, 49)]:
        around, before = levels[0, frame, max(band - 5, 0) : band + 6], levels[0, max(frame - 95, 0) : frame + 1, band]
        expected = levels[0, frame, band] - [around.mean(), before.mean()]
        np.testing.assert_allclose(inputs[frame, band], expected, atol=1e-5)


def test_gradients_agree_with_finite_differences(student):
    random = np.random.default_rng(1)
    spectra, teacher = random.random((1, 4 * 64, student.view.bands)), random.normal(size=(1, 4, 3))
    truth = np.array([[[1, np.nan], [0, 1]]])
    for layer in student.layers:
        layer.bias[:] = 0.01  # off the rectifier's corner, where the padding would sit

    def loss():
        seconds = forward(student.view, spectra).reshape(4, 4, -1).mean(axis=1)
        margins = student.head(np.array([seconds[:3].mean(axis=0), seconds[1:].mean(axis=0)]))
        logistic = np.nansum(np.logaddexp(0, margins) - truth * margins) / 2
        return logistic + IMITATION * np.square(student.mimic(seconds) - teacher).sum() / 4

    for array, gradient in zip(student.parameters(), student.gradients(spectra, truth, teacher), strict=True):
        before, saved = loss(), array.copy()
        array += 1e-4 * gradient / np.linalg.norm(gradient)
        assert loss() - before == pytest.approx(((array - saved) * gradient).sum(), rel=0.02)
        array[:] = saved
