"""DINOv2-small (Oquab and others, 2023) as an ONNX graph whose large matrix products are in integers."""

from collections.abc import Mapping

import numpy as np

from streamer.arrays import Array
from streamer.networks.graph import Affine, Graph, rotation

WIDTH, HEADS, LAYERS, PATCH, TRAINED_GRID = 384, 6, 12, 14, 37
NORM_EPSILON = 1e-6


def convert(weights: Mapping[str, Array], *, quantised: bool = True) -> bytes:
    """Gives the class token with the mean patch token, and all patch tokens. Sides must be multiples of PATCH."""
    layers = _Layers(weights, quantised)
    x = layers.tokens()
    for index in range(LAYERS):
        x = layers.attend(x, f"encoder.layer.{index}")
        x = layers.mix(x, f"encoder.layer.{index}")
    return layers.graph.serialise(**layers.outputs(x))


class _Layers:
    """Tokens are rows of a matrix, and are kept rotated from the first layer to the last.

    A few of DINOv2's channels are far larger than the rest and would use up the range of a byte. The rotation spreads
    them over all channels. It is folded into the weights, as are the gains of the normalisations, so it costs nothing.
    """

    def __init__(self, weights: Mapping[str, Array], quantised: bool) -> None:
        self.graph = Graph()
        self._weights, self._quantised, self._turn = weights, quantised, rotation(WIDTH)

    def tokens(self) -> str:
        graph = self.graph
        kernel, bias = self._pair("embeddings.patch_embeddings.projection")
        kernel, bias = np.tensordot(self._turn.T, kernel, 1), bias @ self._turn
        patches = graph("Conv", graph.picture(), kernel, bias, strides=[PATCH, PATCH])
        positions = self._weights["embeddings.position_embeddings"][0] @ self._turn
        # Bicubic resizing is separable, and as two matrix products it is fifty times as fast as the Resize operator.
        resized = graph("MatMul", self._resizer(patches, 2), positions[1:].reshape(TRAINED_GRID, -1))
        resized = graph("MatMul", self._resizer(patches, 3), graph.shaped(resized, -1, TRAINED_GRID, WIDTH))
        rows = graph("Add", graph("Transpose", graph.shaped(patches, WIDTH, -1)), graph.shaped(resized, -1, WIDTH))
        return graph("Concat", self._weights["embeddings.cls_token"][0] @ self._turn + positions[:1], rows, axis=0)

    def attend(self, x: str, layer: str) -> str:
        graph = self.graph
        parts = [self._reading(f"{layer}.norm1", f"{layer}.attention.attention.{n}") for n in ("query", "key", "value")]
        matrix, bias = map(np.hstack, zip(*parts, strict=True))
        gathered = graph.attention(self._dense(self._normalised(x), (matrix, bias)), HEADS, WIDTH)
        output = self._writing(f"{layer}.attention.output.dense", f"{layer}.layer_scale1")
        return graph("Add", x, self._dense(gathered, output))

    def mix(self, x: str, layer: str) -> str:
        hidden = self._dense(self._normalised(x), self._reading(f"{layer}.norm2", f"{layer}.mlp.fc1"))
        output = self._writing(f"{layer}.mlp.fc2", f"{layer}.layer_scale2")
        return self.graph("Add", x, self._dense(self.graph("Gelu", hidden), output))

    def outputs(self, x: str) -> dict[str, str]:
        graph, x = self.graph, self._normalised(x)
        first = graph("Slice", x, np.array([0]), np.array([1]))
        patches = graph("Slice", x, np.array([1]), np.array([np.iinfo(np.int64).max]))
        both = graph("Concat", first, graph("ReduceMean", patches, np.array([0])), axis=0)
        gain, shift = self._pair("layernorm")
        back = self._turn.T * gain, shift
        return {"embedding": graph.shaped(graph("Gemm", both, *back), 1, -1), "patches": graph("Gemm", patches, *back)}

    def _pair(self, layer: str) -> Affine:
        return self._weights[f"{layer}.weight"], self._weights[f"{layer}.bias"]

    def _reading(self, norm: str, layer: str) -> Affine:
        """A layer that reads normalised, rotated tokens."""
        (gain, shift), (matrix, bias) = self._pair(norm), self._pair(layer)
        return self._turn.T @ (matrix * gain).T, bias + matrix @ shift

    def _writing(self, layer: str, scale: str) -> Affine:
        """A layer whose result is added to the rotated tokens."""
        (matrix, bias), gain = self._pair(layer), self._weights[f"{scale}.lambda1"]
        return (matrix.T * gain) @ self._turn, (bias * gain) @ self._turn

    def _dense(self, x: str, layer: Affine) -> str:
        return self.graph.integer_dense(x, *layer) if self._quantised else self.graph("Gemm", x, *layer)

    def _resizer(self, patches: str, axis: int) -> str:
        """The matrix that resizes the trained grid to the length of `patches` along `axis`."""
        length = self.graph("Shape", patches, start=axis, end=axis + 1)
        shape = self.graph("Concat", length, np.array([TRAINED_GRID]), axis=0)
        return self.graph("Resize", np.eye(TRAINED_GRID), "", "", shape, mode="cubic")

    def _normalised(self, x: str) -> str:
        return self.graph("LayerNormalization", x, np.ones(WIDTH), epsilon=NORM_EPSILON)
