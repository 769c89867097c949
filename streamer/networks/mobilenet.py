"""MobileNetV3-Large (Howard and others, 2019) as an ONNX graph, from timm's weights."""

from collections.abc import Mapping

import numpy as np

from streamer.arrays import Array
from streamer.networks.graph import Graph, fold_norm

# For stages 1 to 5: the number of blocks, the first block's stride, and the activation.
STAGES = [(2, 2, "Relu"), (3, 2, "Relu"), (4, 2, "HardSwish"), (2, 1, "HardSwish"), (3, 2, "HardSwish")]


def convert(weights: Mapping[str, Array], *, quantised: bool = True) -> bytes:
    """A graph that gives the 1,280 values from which the ImageNet classes are read. It is always in floats."""
    layers = _Layers(weights)
    graph = layers.graph
    x = graph("HardSwish", layers.convolve(graph.picture(), "conv_stem", "bn1", stride=2))
    filtered = graph("Relu", layers.convolve(x, "blocks.0.0.conv_dw", "blocks.0.0.bn1"))
    x = graph("Add", layers.convolve(filtered, "blocks.0.0.conv_pw", "blocks.0.0.bn2"), x)
    for stage, (blocks, stride, activation) in enumerate(STAGES, start=1):
        x = layers.bottleneck(x, f"blocks.{stage}.0", activation, stride)
        for block in range(1, blocks):
            x = graph("Add", layers.bottleneck(x, f"blocks.{stage}.{block}", activation), x)
    x = graph("HardSwish", layers.convolve(x, "blocks.6.0.conv", "blocks.6.0.bn1"))
    return graph.serialise(embedding=graph("HardSwish", layers.dense(layers.pool(x), "conv_head")))


class _Layers:
    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.graph = Graph()
        self._weights = weights

    def bottleneck(self, x: str, block: str, activation: str, stride: int = 1) -> str:
        x = self.graph(activation, self.convolve(x, f"{block}.conv_pw", f"{block}.bn1"))
        x = self.graph(activation, self.convolve(x, f"{block}.conv_dw", f"{block}.bn2", stride))
        if f"{block}.se.conv_reduce.weight" in self._weights:
            squeezed = self.graph("Relu", self.dense(self.pool(x), f"{block}.se.conv_reduce"))
            gates = self.graph("HardSigmoid", self.dense(squeezed, f"{block}.se.conv_expand"), alpha=1 / 6)
            x = self.graph("Mul", x, self.graph("Unsqueeze", gates, np.array([2, 3])))
        return self.convolve(x, f"{block}.conv_pwl", f"{block}.bn3")

    def convolve(self, x: str, layer: str, norm: str, stride: int = 1) -> str:
        kernel, bias = fold_norm(self._weights, layer, norm)
        outputs, inputs, side, _ = kernel.shape
        geometry = {"strides": [stride] * 2, "pads": [side // 2] * 4, "group": outputs if inputs == 1 else 1}
        return self.graph("Conv", x, kernel, bias, **geometry)

    def pool(self, x: str) -> str:
        return self.graph("Flatten", self.graph("GlobalAveragePool", x))

    def dense(self, x: str, layer: str) -> str:
        return self.graph("Gemm", x, self._weights[f"{layer}.weight"][:, :, 0, 0].T, self._weights[f"{layer}.bias"])
