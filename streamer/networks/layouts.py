"""The output layouts of common detectors' ONNX exports, told apart by what they give for a blank picture."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from streamer.arrays import Array
from streamer.networks import coco
from streamer.networks.boxes import from_centres

Outputs = Sequence[Array]
"""A network's outputs, without their batch axis."""


@dataclass(frozen=True)
class Layout:
    read: Callable[[Outputs], tuple[Array, Array]]
    """Gives boxes as corners, and a column of probabilities for each class."""
    in_pixels: bool = False
    """Whether boxes are in the input's pixels, and not in fractions of it."""
    letterboxed: bool = False
    """Whether the network expects pictures padded to its shape, and not stretched."""
    standardised: bool = False
    """Whether it expects ImageNet's mean and spread taken out, and not values from 0 to 1."""


def layout_of(blank: Outputs, classes: int | None) -> Layout | None:
    """`classes` is how many the file names, if it names any."""
    shapes = [output.shape for output in blank]
    if sorted(map(len, shapes)) == [1, 1, 2]:
        return _labelled(blank, classes or len(coco.CLASSES))
    if len(shapes) >= 2 and len(shapes[0]) == len(shapes[1]) == 2 and 4 in (shapes[0][1], shapes[1][1]):
        return _queries(blank)
    return _table(blank[0], classes or len(coco.CLASSES)) if len(shapes[0]) == 2 else None


def _table(blank: Array, classes: int) -> Layout | None:
    def yolo(read: Callable[[Array], tuple[Array, Array]]) -> Layout:
        return Layout(lambda outputs: read(outputs[0]), in_pixels=True, letterboxed=True)

    rows, columns = blank.shape
    if columns == 6 and (blank[:, 5] % 1 == 0).all():  # YOLOv10, and exports with suppression built in
        return yolo(lambda table: (table[:, :4], _one_hot(table[:, 5], table[:, 4], classes)))
    if rows == 4 + classes:  # YOLOv8 and later
        return yolo(lambda table: (from_centres(table.T), table[4:].T))
    if columns == 5 + classes:  # YOLOv5 and v7
        return yolo(lambda table: (from_centres(table), table[:, 4:5] * table[:, 5:]))
    if columns == 4 + classes:  # Ultralytics' RT-DETR
        return Layout(lambda outputs: (from_centres(outputs[0]), outputs[0][:, 4:]))
    return None


def _queries(blank: Outputs) -> Layout:
    """Logits and boxes, as Transformers exports them. DETR has a last class for "nothing", which a blank picture is."""
    boxes = int(blank[1].shape[1] == 4 and blank[1].min() >= 0)
    logits = blank[1 - boxes]
    has_nothing = bool(np.median(logits[:, -1]) > 0 and np.median(logits.argmax(axis=1)) == logits.shape[1] - 1)

    def read(outputs: Outputs) -> tuple[Array, Array]:
        logits = outputs[1 - boxes]
        total = np.logaddexp.reduce(logits, axis=1, keepdims=True) if has_nothing else np.logaddexp(0, logits)
        return from_centres(outputs[boxes]), np.exp(logits - total)[:, : -1 if has_nothing else None]

    # RT-DETR and D-FINE take values from 0 to 1. The DETRs that keep COCO's own numbers follow the first one.
    return Layout(read, standardised=has_nothing or logits.shape[1] == coco.NUMBERED_CLASSES)


def _labelled(blank: Outputs, classes: int) -> Layout | None:
    """Labels, boxes and scores, as the authors of RT-DETR and D-FINE export them."""
    kinds = [(output.ndim, str(output.dtype.kind)) for output in blank]
    if sorted(kinds) != [(1, "f"), (1, "i"), (2, "f")]:
        return None
    boxes, labels, scores = (kinds.index(kind) for kind in [(2, "f"), (1, "i"), (1, "f")])
    return Layout(lambda outputs: (outputs[boxes], _one_hot(outputs[labels], outputs[scores], classes)), in_pixels=True)


def _one_hot(labels: Array, scores: Array, classes: int) -> Array:
    return np.asarray((labels[:, None] == np.arange(classes)) * scores[:, None])
