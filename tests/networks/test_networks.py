from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import onnxruntime
import pytest
from safetensors.numpy import load_file

from streamer.cli.demo import demo_photos
from streamer.errors import ModelError, UsageError
from streamer.networks import dino
from streamer.networks.network import DINO, MOBILENET
from streamer.views.base import Runtime
from streamer.views.picture import Dino, MobileNet
from tests.networks import plain
from tests.support import require_networks

PALACE, STUPA, MONASTERY, BELL_COTE = 698, 832, 663, 442  # ImageNet's classes


@pytest.fixture(autouse=True)
def networks():
    require_networks(MobileNet(), Dino())


def photo(number, width, height):
    pixels = cv2.imread(str(demo_photos()[number]), cv2.IMREAD_COLOR_RGB)
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)


def weights_of(network):
    return load_file(network.weights.fetch(offline=False))


@pytest.mark.parametrize("size", [(160, 112), (80, 144)])
def test_mobilenet_agrees_with_a_plain_forward_pass(size):
    expected = plain.mobilenet(weights_of(MOBILENET), photo(1, *size))
    np.testing.assert_allclose(MOBILENET.start(Runtime())(photo(1, *size))[0], expected, atol=2e-3)


def test_the_publishers_own_classifier_understands_the_embedding():
    weights = weights_of(MOBILENET)
    embedding = MOBILENET.start(Runtime())(photo(0, 320, 224))[0]
    logits = weights["classifier.weight"] @ embedding + weights["classifier.bias"]
    assert {PALACE, STUPA, MONASTERY, BELL_COTE} & set(np.argsort(-logits)[:2])


def test_dino_agrees_with_a_plain_forward_pass_and_stays_close_in_integers():
    weights, picture = weights_of(DINO), photo(0, 168, 112)
    expected = plain.dino(weights, picture)
    exact = onnxruntime.InferenceSession(dino.convert(weights, quantised=False)).run(None, {"picture": picture})
    np.testing.assert_allclose(exact[0][0], expected, atol=5e-3)
    rounded = DINO.start(Runtime())(picture)[0]
    assert rounded @ expected / np.linalg.norm(rounded) / np.linalg.norm(expected) > 0.98


@pytest.mark.parametrize("network", [MOBILENET, DINO])
def test_threads_that_share_a_network_get_their_own_answers(network):
    pictures = [photo(number % 2, 56 + 28 * (number % 3), 56) for number in range(12)]
    embed = network.start(Runtime())
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(embed, pictures)), list(map(embed, pictures)))


def test_an_absent_provider_is_refused_and_the_present_ones_are_named():
    with pytest.raises(UsageError, match=r"no provider 'abacus'.*cpu"):
        MOBILENET.start(Runtime(provider="abacus"))
    assert MOBILENET.start(Runtime(provider="CPU"))(photo(0, 64, 64)).shape == (1, 1280)


def test_a_damaged_conversion_is_named(tmp_path, monkeypatch):
    MOBILENET.weights.fetch(offline=False)
    monkeypatch.setenv("STREAMER_CACHE", str(tmp_path))
    embed = MOBILENET.start(Runtime(offline=True))
    (converted,) = (tmp_path / "networks").iterdir()
    converted.write_bytes(converted.read_bytes()[:1000])
    with pytest.raises(ModelError, match=f"{converted.name}.*delete it"):
        embed(photo(0, 64, 64))


def test_a_cache_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("STREAMER_CACHE", str(tmp_path / "file"))
    with pytest.raises(ModelError, match="set STREAMER_CACHE"):
        MOBILENET.start(Runtime())
