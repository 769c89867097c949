"""SigLIP 2 base (Tschannen and others, 2025): its picture half and its text half, as ONNX graphs."""

from collections.abc import Mapping

import numpy as np
from onnx import TensorProto

from streamer.arrays import Array
from streamer.networks.graph import Affine, Graph, rotation
from streamer.networks.image_text import SIDE, TOKENS

WIDTH, HEADS, LAYERS, PATCH = 768, 12, 12, 16
NORM_EPSILON = 1e-6
# With seven bits, embeddings have a cosine of 0.98 with the published network's; with eight, 0.995.
LARGEST_WEIGHT = 127
HALF = np.full(3, 127.5, np.float32)


def convert_picture(weights: Mapping[str, Array], *, quantised: bool = True) -> bytes:
    """From `picture`, SIDE pixels square, to `embedding`, of any length."""
    half = _Half(weights, "vision_model", quantised)
    graph = half.graph
    kernel, bias = half.pair("embeddings.patch_embedding")
    cells = graph.shaped(graph.picture(HALF, HALF), 3, SIDE // PATCH, PATCH, SIDE // PATCH, PATCH)
    patches = graph.shaped(graph("Transpose", cells, perm=[1, 3, 0, 2, 4]), -1, 3 * PATCH * PATCH)
    tokens = half.encode(graph("Gemm", patches, kernel.reshape(WIDTH, -1).T @ half.turn, half.positions(bias)))
    return graph.serialise(embedding=half.pool(tokens))


def convert_text(weights: Mapping[str, Array], *, quantised: bool = True) -> bytes:
    """From `tokens`, the rows of the vocabulary for TOKENS word pieces, to `embedding`, of any length."""
    half = _Half(weights, "text_model", quantised)
    graph = half.graph
    words = graph.input("tokens", TensorProto.FLOAT, [TOKENS, WIDTH])
    tokens = half.encode(graph("Gemm", words, half.turn, half.positions(np.zeros(WIDTH, np.float32))))
    last = graph("Slice", tokens, np.array([TOKENS - 1]), np.array([TOKENS]))
    return graph.serialise(embedding=graph("Gemm", last, *half.reading("final_layer_norm", half.pair("head"))))


def overflow_probe() -> bytes:
    """A graph whose `mean` of a row of ones is 1, unless the processor's integer products overflow."""
    graph = Graph()
    ones = graph.input("ones", TensorProto.FLOAT, [1, TOKENS])
    return graph.serialise(
        mean=graph.integer_dense(ones, np.full((TOKENS, 1), 1 / TOKENS), np.zeros(1), LARGEST_WEIGHT)
    )


class _Half:
    """Tokens are rows of a matrix, and are kept rotated so that no channel uses up the range of a byte."""

    def __init__(self, weights: Mapping[str, Array], prefix: str, quantised: bool) -> None:
        self.graph, self.turn = Graph(), rotation(WIDTH)
        self._weights, self._prefix, self._quantised = weights, prefix, quantised

    def pair(self, layer: str, joint: str = ".") -> Affine:
        name = f"{self._prefix}.{layer}{joint}"
        return self._weights[f"{name}weight"], self._weights[f"{name}bias"]

    def positions(self, bias: Array) -> Array:
        return (self._weights[f"{self._prefix}.embeddings.position_embedding.weight"] + bias) @ self.turn

    def reading(self, norm: str, layer: Affine) -> Affine:
        """`layer`, for normalised tokens that are rotated and lack the gain and shift of `norm`."""
        (gain, shift), (matrix, bias) = self.pair(norm), layer
        return self.turn.T @ (matrix * gain).T, bias + matrix @ shift

    def encode(self, x: str) -> str:
        """The tokens after all layers, normalised."""
        for index in range(LAYERS):
            layer = f"encoder.layers.{index}"
            x = self._attend(x, layer)
            x = self._mix(x, f"{layer}.layer_norm2", f"{layer}.mlp")
        return self._normalised(x)

    def pool(self, tokens: str) -> str:
        """Attention from one learned query. Being constant, it is folded into the keys, and values are taken last."""
        graph, size = self.graph, WIDTH // HEADS
        matrices, biases = (np.split(part, 3) for part in self.pair("head.attention.in_proj", joint="_"))
        query = (matrices[0] @ self._weights[f"{self._prefix}.head.probe"].ravel() + biases[0]) * size**-0.5
        keys, _ = self.reading("post_layernorm", (matrices[1], biases[1]))
        values, shift = self.reading("post_layernorm", (matrices[2], biases[2]))
        likeness = graph("Gemm", (keys * query).reshape(WIDTH, HEADS, size).sum(axis=2).T, tokens, transB=1)
        gathered = graph.shaped(graph("MatMul", graph("Softmax", likeness), tokens), HEADS, 1, WIDTH)
        heads = graph("MatMul", gathered, values.reshape(WIDTH, HEADS, size).transpose(1, 0, 2))
        x = graph("Gemm", graph("Add", graph.shaped(heads, 1, WIDTH), shift), *self._writing("head.attention.out_proj"))
        return graph("MatMul", self._mix(x, "head.layernorm", "head.mlp"), self.turn.T)

    def _attend(self, x: str, layer: str) -> str:
        parts = [self.reading(f"{layer}.layer_norm1", self.pair(f"{layer}.self_attn.{n}_proj")) for n in "qkv"]
        matrix, bias = map(np.hstack, zip(*parts, strict=True))
        gathered = self.graph.attention(self._dense(self._normalised(x), (matrix, bias)), HEADS, WIDTH)
        return self.graph("Add", x, self._dense(gathered, self._writing(f"{layer}.self_attn.out_proj")))

    def _mix(self, x: str, norm: str, layer: str) -> str:
        graph = self.graph
        hidden = self._dense(self._normalised(x), self.reading(norm, self.pair(f"{layer}.fc1")))
        hidden = graph("Gelu", hidden, approximate="tanh")
        # A few tokens have values here that are hundreds of times the others', so each gets a scale of its own.
        scales = graph("Max", graph("ReduceMax", hidden, np.array([1])), np.array(0.2))
        matrix, bias = self._writing(f"{layer}.fc2")
        mixed = self._dense(graph("Mul", hidden, graph("Reciprocal", scales)), (matrix, np.zeros_like(bias)))
        return graph("Add", graph("Add", x, bias), graph("Mul", mixed, scales))

    def _writing(self, layer: str) -> Affine:
        matrix, bias = self.pair(layer)
        return matrix.T @ self.turn, bias @ self.turn

    def _dense(self, x: str, layer: Affine) -> str:
        return self.graph.integer_dense(x, *layer, LARGEST_WEIGHT) if self._quantised else self.graph("Gemm", x, *layer)

    def _normalised(self, x: str) -> str:
        return self.graph("LayerNormalization", x, np.ones(WIDTH), epsilon=NORM_EPSILON)
