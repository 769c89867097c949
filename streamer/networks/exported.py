"""A user's own detector: an ONNX file in one of the common layouts."""

import ast
import functools
from pathlib import Path

import numpy as np

from streamer.arrays import Array
from streamer.errors import ModelError
from streamer.names import slug
from streamer.networks import coco
from streamer.networks.boxes import Detections
from streamer.networks.detector import SIDE, size_in_cells
from streamer.networks.graph import IMAGENET_MEAN, IMAGENET_SPREAD
from streamer.networks.layouts import Outputs, layout_of
from streamer.networks.network import open_session

LETTERBOX_GREY = 114
TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(int64)": np.int64}


class Exported:
    def __init__(self, path: Path, provider: str | None) -> None:
        self._path, self._session = path, open_session(path, provider)
        self._inputs = self._session.get_inputs()
        shapes = [one.shape for one in self._inputs if len(one.shape) == 4 and one.type in TYPES]
        if len(shapes) != 1 or (isinstance(shapes[0][1], int) and shapes[0][1] != 3):
            raise ModelError(f"{path} is not a detector that takes one picture as floats (1, 3, height, width)")
        height, width = shapes[0][2:]
        self._fixed = (width, height) if isinstance(width, int) and isinstance(height, int) else None

        names = self._names()
        width, height = self._fixed or (SIDE, SIDE)
        blank = self._run(np.full((height, width, 3), 0.5))
        if (layout := layout_of(blank, len(names) or None)) is None:
            raise ModelError(
                f"{path} gives outputs of shapes {', '.join(str(output.shape) for output in blank)}, which is no YOLO "
                f"or DETR layout for {len(names) or len(coco.CLASSES)} classes; others need `names` in its metadata"
            )
        self._layout = layout
        numbers = self._numbers(names, layout.read(blank)[1].shape[1])
        self.classes, self._columns = tuple(numbers), list(numbers.values())

    def input_size(self, width: float, height: float, side: float) -> tuple[int, int]:
        if self._fixed is None:
            return size_in_cells(width, height, max(side, SIDE))  # RT-DETR fails with fewer cells than queries
        if not self._layout.letterboxed:
            return self._fixed
        scale = min(self._fixed[0] / width, self._fixed[1] / height)
        return max(round(width * scale), 1), max(round(height * scale), 1)

    def __call__(self, pixels: Array) -> Detections:
        height, width, _ = pixels.shape
        if self._fixed:
            margins = (0, self._fixed[1] - height), (0, self._fixed[0] - width), (0, 0)
            pixels = np.pad(pixels, margins, constant_values=LETTERBOX_GREY)
        values = (pixels - IMAGENET_MEAN) / IMAGENET_SPREAD if self._layout.standardised else pixels / np.float32(255)
        boxes, scores = self._layout.read(self._run(values))
        return Detections.among(
            boxes / ([width, height] * 2 if self._layout.in_pixels else 1), scores[:, self._columns]
        )

    def _run(self, values: Array) -> Outputs:
        height, width, _ = values.shape
        # Beside the picture, some exports take a mask of its valid pixels, and some the size to give boxes in.
        by_rank = {4: values.transpose(2, 0, 1), 2: np.array([width, height])}
        feed = {}
        for one in self._inputs:
            mask = [
                size if isinstance(size, int) else own for size, own in zip(one.shape[1:], values.shape, strict=False)
            ]
            value = by_rank.get(len(one.shape), np.ones(mask))
            feed[one.name] = np.ascontiguousarray(value[None], TYPES.get(one.type))
        try:
            outputs = [output[0] for output in self._session.run(None, feed)]
        except Exception as error:  # ONNX Runtime's errors share no base class
            cause = str(error).strip().partition("\n")[0]
            raise ModelError(f"{self._path} failed on a picture of {width}x{height} ({cause})") from None
        return [output.astype(np.float32) if output.dtype.kind == "f" else output for output in outputs]

    def _names(self) -> dict[int, str]:
        """Ultralytics writes them as a Python dict. A list, or either as JSON, serves too."""
        text = self._session.get_modelmeta().custom_metadata_map.get("names", "{}")
        try:
            names = ast.literal_eval(text)
            pairs = enumerate(names) if isinstance(names, list) else names.items()
            return {int(number): slug(name) for number, name in pairs}
        except (ValueError, SyntaxError, TypeError, AttributeError, RecursionError):
            raise ModelError(f"{self._path}: `names` in its metadata is not a list or dict of class names") from None

    def _numbers(self, names: dict[int, str], columns: int) -> dict[str, int]:
        """The column of each class."""
        if names and all(0 <= number < columns for number in names):
            return {name: number for number, name in sorted(names.items())}
        if not names and columns == len(coco.CLASSES):
            return {name: number for number, name in enumerate(coco.CLASSES)}
        if not names and columns == coco.NUMBERED_CLASSES:
            return coco.NUMBERS
        raise ModelError(f"{self._path} scores {columns} classes; list that many as `names` in its metadata")


def open_exported(path: Path, provider: str | None) -> Exported:
    """Sources that name the same file share one copy of it, until it is changed."""
    if not path.is_file():
        raise ModelError(f"{path}: no such detector file")
    return _open(path, provider, path.stat().st_mtime_ns)


@functools.lru_cache(maxsize=8)
def _open(path: Path, provider: str | None, modified: int) -> Exported:
    return Exported(path, provider)
