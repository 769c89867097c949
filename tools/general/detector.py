"""DETR (Carion and others, 2020), which marks the people, cars and pets in the training pictures.

The data sets label whole pictures, and most photos leave `person` unsure. Boxes give labels to the crops that
close-ups are trained on, and tell a room with a person from the room alone. Annotating never runs this network.
"""

import functools
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import onnxruntime
from safetensors.numpy import load_file
from scipy.special import expit, softmax

from streamer.arrays import Array
from streamer.media.second import Second
from streamer.networks.downloads import HubWeights
from streamer.networks.graph import PICTURE, Graph, fold_norm
from streamer.views.base import Medium, View

WEIGHTS = HubWeights(
    "facebook/detr-resnet-50",
    revision="1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    sha256="830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
    megabytes=167,
)
# COCO's class numbers.
CLASSES = {1: "person", 3: "car", 6: "lorry", 8: "lorry", 17: "cat", 18: "dog"}
WIDTH, HEADS, LAYERS, STRIDE = 256, 8, 6, 32
CELLS = 108
FAINTEST = 0.2


@dataclass(frozen=True, kw_only=True)
class Objects(View, kind="objects"):
    """A row per object: its COCO class, its probability, and its region."""

    medium: ClassVar[Medium] = "picture"

    def describe(self, second: Second) -> Array:
        assert second.picture is not None
        width, height = second.picture.size
        rows = round((CELLS * height / width) ** 0.5)
        pixels = second.picture.rgb(round(CELLS / rows) * STRIDE, rows * STRIDE)
        grid = _backbone().run(None, {PICTURE: pixels})[0].reshape(WIDTH, rows, -1)
        queries = _transform(grid.reshape(WIDTH, -1).T, _positions(*grid.shape[1:]))
        probabilities = softmax(_dense(queries, "class_labels_classifier"), axis=1)[:, :-1]
        for index in range(2):
            queries = _dense(queries, f"bbox_predictor.layers.{index}").clip(0)
        centres, sizes = np.hsplit(expit(_dense(queries, "bbox_predictor.layers.2")), 2)
        regions = np.hstack([centres - sizes / 2, centres + sizes / 2]).clip(0, 1)
        found = np.column_stack([probabilities.argmax(axis=1), probabilities.max(axis=1), regions])
        return found[found[:, 1] > FAINTEST].astype(np.float32)


@functools.cache
def _weights() -> dict[str, Array]:
    stored = load_file(WEIGHTS.fetch(offline=False))
    return {name.removeprefix("model.").removeprefix("backbone.conv_encoder.model."): w for name, w in stored.items()}


@functools.cache
def _backbone() -> onnxruntime.InferenceSession:
    """ResNet-50 and the projection to the transformer's width."""
    graph, weights = Graph(), _weights()

    def convolve(x: str, layer: str, norm: str, stride: int = 1) -> str:
        kernel, bias = fold_norm(weights, layer, norm)
        return graph("Conv", x, kernel, bias, strides=[stride] * 2, pads=[kernel.shape[-1] // 2] * 4)

    x = graph("Relu", convolve(graph.picture(), "conv1", "bn1", 2))
    x = graph("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, blocks in enumerate([3, 4, 6, 3], start=1):
        for index in range(blocks):
            block, stride = f"layer{stage}.{index}", 2 if stage > 1 and not index else 1
            y = graph("Relu", convolve(x, f"{block}.conv1", f"{block}.bn1"))
            y = graph("Relu", convolve(y, f"{block}.conv2", f"{block}.bn2", stride))
            shortcut = x if index else convolve(x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
            x = graph("Relu", graph("Add", convolve(y, f"{block}.conv3", f"{block}.bn3"), shortcut))
    x = graph("Conv", x, weights["input_projection.weight"], weights["input_projection.bias"])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(graph.serialise(features=graph("Flatten", x)), options)


def _transform(cells: Array, positions: Array) -> Array:
    for index in range(LAYERS):
        layer = f"encoder.layers.{index}"
        cells = _mix(_attend(cells, positions, cells, positions, f"{layer}.self_attn"), layer)
    slots = _weights()["query_position_embeddings.weight"]
    queries = np.zeros_like(slots)
    for index in range(LAYERS):
        layer = f"decoder.layers.{index}"
        queries = _attend(queries, slots, queries, slots, f"{layer}.self_attn")
        queries = _mix(_attend(queries, slots, cells, positions, f"{layer}.encoder_attn"), layer)
    return _normalise(queries, "decoder.layernorm")


def _attend(x: Array, x_positions: Array, source: Array, source_positions: Array, layer: str) -> Array:
    queries, keys, values = (
        _dense(rows, f"{layer}.{part}_proj").reshape(len(rows), HEADS, -1).swapaxes(0, 1)
        for part, rows in (("q", x + x_positions), ("k", source + source_positions), ("v", source))
    )
    gathered = softmax(queries @ keys.mT * (WIDTH // HEADS) ** -0.5, axis=-1) @ values
    return _normalise(x + _dense(gathered.swapaxes(0, 1).reshape(x.shape), f"{layer}.out_proj"), f"{layer}_layer_norm")


def _mix(x: Array, layer: str) -> Array:
    return _normalise(x + _dense(_dense(x, f"{layer}.fc1").clip(0), f"{layer}.fc2"), f"{layer}.final_layer_norm")


def _dense(x: Array, layer: str) -> Array:
    return x @ _weights()[f"{layer}.weight"].T + _weights()[f"{layer}.bias"]


def _normalise(x: Array, layer: str) -> Array:
    standard = (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + 1e-5)
    return standard * _weights()[f"{layer}.weight"] + _weights()[f"{layer}.bias"]


def _positions(rows: int, columns: int) -> Array:
    """Each cell's row and column as interleaved sines and cosines."""
    places = (np.indices((rows, columns)).reshape(2, -1).T + 1) / [rows, columns] * 2 * np.pi
    angles = places[..., None] / 10_000 ** (np.arange(WIDTH // 4) / (WIDTH // 4))
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(-1, WIDTH).astype(np.float32)
