"""DETR (Carion and others, 2020), an object detector, as an ONNX graph that is nearly all in integers."""

from collections.abc import Mapping

import numpy as np
from onnx import TensorProto

from streamer.arrays import Array
from streamer.networks.detr_ranges import RANGES
from streamer.networks.graph import Graph
from streamer.networks.resnet import Backbone

WIDTH, HEADS, LAYERS = 256, 8, 6
# DETR places a cell at its far edge, and learnt to allow for that on grids of about 22 cells a side. On a coarser grid
# its boxes come out too low and too far right, unless each cell is placed this share of a cell earlier.
SETBACK, TRAINED_CELLS = 0.25, 22


def convert(weights: Mapping[str, Array], *, quantised: bool = True) -> bytes:
    """A graph that gives `boxes`, as centre and size, and the classes' `scores`, for each of 100 queries.

    The classes are in the order of COCO's 91 numbers, and "nothing" is last. The picture may be of any size.
    """
    graph, weights = Graph(), by_short_names(weights)
    layers = _Transformer(graph, weights, quantised)
    grid = Backbone(graph, weights, RANGES if quantised else None).features()
    cells, positions = layers.shaped(graph("Transpose", grid, perm=[0, 2, 3, 1]), -1, WIDTH), layers.positions(grid)
    for index in range(LAYERS):
        layer, placed = f"encoder.layers.{index}", graph("Add", cells, positions)
        cells = layers.mix(layers.attend(cells, placed, placed, cells, f"{layer}.self_attn"), layer)
    slots, placed = weights["query_position_embeddings.weight"], graph("Add", cells, positions)
    queries = graph("Identity", np.zeros_like(slots))
    for index in range(LAYERS):
        layer, asking = f"decoder.layers.{index}", graph("Add", queries, slots)
        queries = layers.attend(queries, asking, asking, queries, f"{layer}.self_attn")
        queries = layers.attend(queries, graph("Add", queries, slots), placed, cells, f"{layer}.encoder_attn")
        queries = layers.mix(queries, layer)
    return graph.serialise(**layers.read(queries))


def by_short_names(weights: Mapping[str, Array]) -> dict[str, Array]:
    return {name.removeprefix("model.").removeprefix("backbone.conv_encoder.model."): w for name, w in weights.items()}


class _Transformer:
    def __init__(self, graph: Graph, weights: Mapping[str, Array], quantised: bool) -> None:
        self._graph, self._weights, self._quantised = graph, weights, quantised

    def positions(self, grid: str) -> str:
        """Each cell's row and column as interleaved sines and cosines."""
        graph, one = self._graph, np.array(1.0)
        frequencies = np.repeat(2 * np.pi / 10_000 ** (np.arange(WIDTH // 4) / (WIDTH // 4)), 2)
        phases = np.tile([0, np.pi / 2], WIDTH // 4)
        halves = []
        for axis, shape, pads in (2, (-1, 1, 1), (0, WIDTH // 2)), (3, (1, -1, 1), (WIDTH // 2, 0)):
            count = graph("Cast", graph("Gather", graph("Shape", grid), np.array(axis)), to=TensorProto.FLOAT)
            places = graph("Div", graph("Range", np.array(1 - SETBACK), count, one), count)
            places = self.shaped(graph("Add", places, np.array(SETBACK / TRAINED_CELLS)), *shape)
            halves.append(
                graph("Sin", graph("Add", graph("Mul", places, np.pad(frequencies, pads)), np.pad(phases, pads)))
            )
        return self.shaped(graph("Add", *halves), -1, WIDTH)

    def attend(self, x: str, queries: str, keys: str, values: str, layer: str) -> str:
        graph, size = self._graph, WIDTH // HEADS

        def heads(rows: str, part: str, order: list[int], gain: float = 1.0) -> str:
            projected = self._dense(rows, f"{layer}.{part}_proj", gain)
            return graph("Transpose", self.shaped(projected, -1, HEADS, size), perm=order)

        likeness = graph("MatMul", heads(queries, "q", [1, 0, 2], size**-0.5), heads(keys, "k", [1, 2, 0]))
        gathered = graph("MatMul", graph("Softmax", likeness), heads(values, "v", [1, 0, 2]))
        joined = self.shaped(graph("Transpose", gathered, perm=[1, 0, 2]), -1, WIDTH)
        return self._normalised(graph("Add", x, self._dense(joined, f"{layer}.out_proj")), f"{layer}_layer_norm")

    def mix(self, x: str, layer: str) -> str:
        mixed = self._dense(self._graph("Relu", self._dense(x, f"{layer}.fc1")), f"{layer}.fc2")
        return self._normalised(self._graph("Add", x, mixed), f"{layer}.final_layer_norm")

    def read(self, queries: str) -> dict[str, str]:
        graph, x = self._graph, self._normalised(queries, "decoder.layernorm")
        classes = graph("Softmax", self._dense(x, "class_labels_classifier", exact=True))
        for index in range(2):
            x = graph("Relu", self._dense(x, f"bbox_predictor.layers.{index}", exact=True))
        return {"boxes": graph("Sigmoid", self._dense(x, "bbox_predictor.layers.2", exact=True)), "scores": classes}

    def shaped(self, x: str, *shape: int) -> str:
        return self._graph("Reshape", x, np.array(shape))

    def _dense(self, x: str, layer: str, gain: float = 1.0, *, exact: bool = False) -> str:
        graph = self._graph
        matrix, bias = gain * self._weights[f"{layer}.weight"].T, gain * self._weights[f"{layer}.bias"]
        if exact or not self._quantised:
            return graph("Gemm", x, matrix, bias)
        return graph.integer_dense(x, matrix, bias)

    def _normalised(self, x: str, layer: str) -> str:
        return self._graph("LayerNormalization", x, self._weights[f"{layer}.weight"], self._weights[f"{layer}.bias"])
