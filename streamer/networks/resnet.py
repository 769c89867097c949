"""DETR's backbone, ResNet-50 (He and others, 2016), as ONNX operations in integers."""

from collections.abc import Mapping, Sequence

import numpy as np
from onnx import TensorProto

from streamer.arrays import Array
from streamer.networks.graph import IMAGENET_MEAN, IMAGENET_SPREAD, LARGEST_WEIGHT, Graph, fold_norm

BLOCKS = 3, 4, 6, 3
GREY = 115  # the level that stands for zero, and so pads the picture


class Backbone:
    """`ranges` gives the least and greatest value of each activation, in order. Without it, all is in floats.

    Quantisation is written as pairs of QuantizeLinear and DequantizeLinear, which ONNX Runtime fuses into integer
    convolutions.
    """

    def __init__(self, graph: Graph, weights: Mapping[str, Array], ranges: Sequence[tuple[float, float]] | None):
        self.activations: list[str] = []
        self._graph, self._weights, self._ranges = graph, weights, ranges
        self._steps: dict[str, float] = {}

    def features(self) -> str:
        """(1, 256, rows, columns): a cell for every 32 pixels, at the transformer's width."""
        graph, x = self._graph, self._stem()
        for stage, blocks in enumerate(BLOCKS, start=1):
            for index in range(blocks):
                block, stride = f"layer{stage}.{index}", 2 if stage > 1 and not index else 1
                y = self._rounded(graph("Relu", self._layer(x, f"{block}.conv1", f"{block}.bn1")))
                y = self._rounded(graph("Relu", self._layer(y, f"{block}.conv2", f"{block}.bn2", stride)))
                y = self._rounded(self._layer(y, f"{block}.conv3", f"{block}.bn3"))
                if not index:
                    x = self._rounded(self._layer(x, f"{block}.downsample.0", f"{block}.downsample.1", stride))
                x = self._rounded(graph("Relu", graph("Add", x, y)))
        kernel, bias = self._weights["input_projection.weight"], self._weights["input_projection.bias"]
        return self._rounded(self._convolve(x, kernel, bias))

    def _stem(self) -> str:
        """The picture's bytes are the first activation as they are: ImageNet's standardisation is in the kernel."""
        graph = self._graph
        picture = graph.input("picture", TensorProto.UINT8, ["height", "width", 3])
        planes = graph("Transpose", graph("Unsqueeze", picture, np.array([0])), perm=[0, 3, 1, 2])
        kernel, bias = fold_norm(self._weights, "conv1", "bn1")
        kernel = kernel / IMAGENET_SPREAD.reshape(3, 1, 1)
        bias = bias + kernel.sum(axis=(2, 3)) @ (GREY - IMAGENET_MEAN)
        x = self._rounded(graph("Relu", self._convolve(self._values(planes, 1.0, GREY), kernel, bias, 2)))
        pooled = graph("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        return self._quantised(pooled, *self._ranges[0]) if self._ranges else pooled

    def _layer(self, x: str, layer: str, norm: str, stride: int = 1) -> str:
        return self._convolve(x, *fold_norm(self._weights, layer, norm), stride)

    def _convolve(self, x: str, kernel: Array, bias: Array, stride: int = 1) -> str:
        graph, geometry = self._graph, {"strides": [stride] * 2, "pads": [kernel.shape[-1] // 2] * 4}
        if not self._ranges:
            return graph("Conv", x, kernel, bias, **geometry)
        # The floor keeps the bias of a channel whose weights have died within 32 bits.
        steps = np.maximum(np.abs(kernel).max(axis=(1, 2, 3)) / LARGEST_WEIGHT, np.abs(bias) / self._steps[x] / 2**30)
        levels, bias_steps = _round_kernel(kernel / steps.reshape(-1, 1, 1, 1)), steps * np.float32(self._steps[x])
        weights = graph("DequantizeLinear", levels, steps, np.zeros(len(steps), np.int8), axis=0)
        biases = graph("DequantizeLinear", np.rint(bias / bias_steps).astype(np.int32), bias_steps, axis=0)
        return graph("Conv", x, weights, biases, **geometry)

    def _rounded(self, x: str) -> str:
        self.activations.append(x)
        return self._quantised(x, *self._ranges[len(self.activations) - 1]) if self._ranges else x

    def _quantised(self, x: str, low: float, high: float) -> str:
        step = (high - low) / 255
        zero = round(-low / step)
        return self._values(self._graph("QuantizeLinear", x, np.array(step), np.array(zero, np.uint8)), step, zero)

    def _values(self, levels: str, step: float, zero: int) -> str:
        x = self._graph("DequantizeLinear", levels, np.array(step), np.array(zero, np.uint8))
        self._steps[x] = step
        return x


def _round_kernel(exact: Array) -> Array:
    """Round so that each filter's errors add up to nothing: its inputs are all positive, so a sum would be a bias."""
    taps = exact.reshape(len(exact), -1) if exact.shape[-1] == 1 else exact.reshape(-1, exact.shape[-1] ** 2)
    levels = np.floor(taps)
    remainders = taps - levels
    ranks = np.argsort(np.argsort(-remainders, axis=1), axis=1)
    levels += ranks < np.rint(remainders.sum(axis=1, keepdims=True))
    return levels.reshape(exact.shape).astype(np.int8)
