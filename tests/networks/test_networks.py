import os
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
from safetensors.numpy import load_file

from streamer.cli.demo import demo_photos
from streamer.errors import ModelError, UsageError
from streamer.networks import dino
from streamer.networks.network import DINO, MOBILENET, Runtime
from streamer.views.picture import Dino, MobileNet
from tests.networks import plain
from tests.support import cli, require_networks

PALACE, STUPA, MONASTERY, BELL_COTE = 698, 832, 663, 442  # ImageNet's classes


@pytest.fixture(autouse=True)
def networks():
    require_networks(MobileNet(), Dino())


def photo(number, width, height):
    pixels = cv2.imread(str(demo_photos()[number]), cv2.IMREAD_COLOR_RGB)
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)


def embedder(network, **runtime):
    infer = network.start(Runtime(**runtime))
    return lambda picture: infer(picture=picture)["embedding"]


def weights_of(network):
    return load_file(network.weights.fetch(offline=False))


@pytest.mark.parametrize("size", [(160, 112), (80, 144)])
def test_mobilenet_agrees_with_a_plain_forward_pass(size):
    expected = plain.mobilenet(weights_of(MOBILENET), photo(1, *size))
    np.testing.assert_allclose(embedder(MOBILENET)(photo(1, *size))[0], expected, atol=2e-3)


def test_the_publishers_own_classifier_understands_the_embedding():
    weights = weights_of(MOBILENET)
    embedding = embedder(MOBILENET)(photo(0, 320, 224))[0]
    logits = weights["classifier.weight"] @ embedding + weights["classifier.bias"]
    assert {PALACE, STUPA, MONASTERY, BELL_COTE} & set(np.argsort(-logits)[:2])


def test_dino_agrees_with_a_plain_forward_pass_and_stays_close_in_integers():
    weights, picture = weights_of(DINO), photo(0, 168, 112)
    expected = plain.dino(weights, picture)
    exact = onnxruntime.InferenceSession(dino.convert(weights, quantised=False)).run(None, {"picture": picture})
    np.testing.assert_allclose(exact[0][0], expected, atol=5e-3)
    rounded = embedder(DINO)(picture)[0]
    assert rounded @ expected / np.linalg.norm(rounded) / np.linalg.norm(expected) > 0.98


@pytest.mark.parametrize("network", [MOBILENET, DINO])
def test_threads_that_share_a_network_get_their_own_answers(network):
    pictures = [photo(number % 2, 56 + 28 * (number % 3), 56) for number in range(12)]
    embed = embedder(network)
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(embed, pictures)), list(map(embed, pictures)))


def test_an_absent_provider_is_refused_and_the_present_ones_are_named():
    with pytest.raises(UsageError, match=r"no provider 'abacus'.*cpu"):
        MOBILENET.start(Runtime(provider="abacus"))
    assert embedder(MOBILENET, provider="CPU")(photo(0, 64, 64)).shape == (1, 1280)


def test_a_truncated_conversion_is_not_ready_and_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMER_CACHE", str(tmp_path))
    embed = embedder(MOBILENET, offline=True)
    (converted,) = (tmp_path / "networks").iterdir()
    converted.write_bytes(converted.read_bytes()[:1000])
    with monkeypatch.context() as patch:
        patch.setattr(type(MOBILENET.weights), "_cached", lambda _: None)
        assert not MOBILENET.is_ready()
    assert embed(photo(0, 64, 64)).shape == (1, 1280)


def test_fetching_mends_a_truncated_conversion(tmp_path):
    environment = os.environ | {"STREAMER_CACHE": str(tmp_path)}
    cli("models", "--fetch", env=environment)
    sizes = {path: path.stat().st_size for path in (tmp_path / "networks").iterdir()}
    for path, size in sizes.items():
        os.truncate(path, size // 2)
    assert cli("models", "--fetch", env=environment).returncode == 0
    assert sizes and all(path.stat().st_size > 0.9 * size for path, size in sizes.items())


def test_another_provider_gets_a_graph_in_floats(tmp_path, monkeypatch):
    monkeypatch.setenv("STREAMER_CACHE", str(tmp_path))
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    DINO.start(Runtime(provider="cuda"))
    (converted,) = (tmp_path / "networks").iterdir()
    operators = {node.op_type for node in onnx.load(converted).graph.node}
    assert "Gemm" in operators and not {"MatMulInteger", "DynamicQuantizeLinear"} & operators


def test_a_cache_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("STREAMER_CACHE", str(tmp_path / "file"))
    with pytest.raises(ModelError, match="set STREAMER_CACHE"):
        MOBILENET.start(Runtime())
