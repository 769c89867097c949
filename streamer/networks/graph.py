"""Writes the ONNX graph of a network, with named inputs and outputs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from streamer.arrays import Array

IMAGENET_MEAN = 255 * np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_SPREAD = 255 * np.array([0.229, 0.224, 0.225], np.float32)
BATCH_NORM_EPSILON = 1e-5
# Seven bits: without VNNI, x86 adds pairs of byte products in 16 bits, which eight-bit weights would overflow.
LARGEST_WEIGHT = 63

Affine = tuple[Array, Array]


class Graph:
    """Collects operations. A value is the name of an earlier result, or an array, which becomes a constant."""

    def __init__(self) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[ValueInfoProto] = []

    def __call__(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        return self.several(1, operator, *inputs, **attributes)[0]

    def several(self, count: int, operator: str, *inputs: str | Array, **attributes: Any) -> list[str]:
        """Add an operation that has `count` results."""
        results = [f"{operator}_{len(self._nodes)}_{index}" for index in range(count)]
        self._nodes.append(helper.make_node(operator, [self._name(value) for value in inputs], results, **attributes))
        return results

    def input(self, name: str, element: int, shape: Sequence[int | str]) -> str:
        """Declare an input of a TensorProto element type. A name in `shape` stands for any length."""
        self._inputs.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def picture(self, mean: Array = IMAGENET_MEAN, spread: Array = IMAGENET_SPREAD) -> str:
        """The input `picture`, uint8 RGB (height, width, 3), standardised and laid out as (1, 3, height, width)."""
        pixels = self.input("picture", TensorProto.UINT8, ["height", "width", 3])
        planes = self("Cast", self("Transpose", pixels, perm=[2, 0, 1]), to=TensorProto.FLOAT)
        return self("Mul", self("Sub", planes, mean.reshape(1, 3, 1, 1)), 1 / spread.reshape(1, 3, 1, 1))

    def shaped(self, x: str, *shape: int) -> str:
        return self("Reshape", x, np.array(shape))

    def attention(self, joined: str, heads: int, width: int) -> str:
        """Self-attention among rows that each hold a query, a key and a value of `width`, side by side."""
        size = width // heads
        by_head = self("Transpose", self.shaped(joined, -1, 3 * heads, size), perm=[1, 0, 2])
        queries, keys, values = self.several(3, "Split", by_head, num_outputs=3)
        likeness = self("MatMul", queries, self("Transpose", keys, perm=[0, 2, 1]))
        attention = self("Softmax", self("Mul", likeness, np.array(size**-0.5)))
        return self.shaped(self("Transpose", self("MatMul", attention, values), perm=[1, 0, 2]), -1, width)

    def integer_dense(self, x: str, matrix: Array, bias: Array, largest_weight: int = LARGEST_WEIGHT) -> str:
        """x @ matrix + bias, with the product in integers. ONNX Runtime fuses these standard operators into one."""
        weight_steps = np.abs(matrix).max(axis=0) / largest_weight
        levels, step, zero = self.several(3, "DynamicQuantizeLinear", x)
        product = self("MatMulInteger", levels, np.rint(matrix / weight_steps).astype(np.int8), zero)
        return self(
            "Add", self("Mul", self("Cast", product, to=TensorProto.FLOAT), self("Mul", step, weight_steps)), bias
        )

    def serialise(self, **outputs: str) -> bytes:
        """The graph, with each of these float results as the output of that name."""
        nodes = [*self._nodes, *(helper.make_node("Identity", [value], [name]) for name, value in outputs.items())]
        declared = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(nodes, "network", self._inputs, declared, self._constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9).SerializeToString()

    def _name(self, value: str | Array) -> str:
        if isinstance(value, str):
            return value
        array = value.astype(np.float32) if value.dtype == np.float64 else value
        self._constants.append(numpy_helper.from_array(np.asarray(array), f"constant_{len(self._constants)}"))
        return self._constants[-1].name


def fold_norm(weights: Mapping[str, Array], layer: str, norm: str) -> tuple[Array, Array]:
    """The kernel and bias of a convolution together with the batch normalisation that follows it."""
    gain = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + BATCH_NORM_EPSILON)
    bias = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * gain
    return weights[f"{layer}.weight"] * gain.reshape(-1, 1, 1, 1), bias


def rotation(width: int) -> Array:
    """An orthogonal matrix that mixes all channels and keeps their mean, so that normalisation commutes with it."""
    angles = 2 * np.pi * np.outer(np.arange(width), np.arange(width)) / width
    hartley = (np.cos(angles) + np.sin(angles)) / np.sqrt(width)
    signs = np.random.RandomState(0).choice([-1, 1], width)  # the one generator whose numbers NumPy never changes
    signs[0] = 1
    return ((hartley * signs) @ hartley).astype(np.float32)
