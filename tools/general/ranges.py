"""Measures the range of each activation in DETR's backbone, and writes streamer/networks/detr_ranges.py.

python -m tools.general.ranges
"""

import numpy as np
import onnx
import onnxruntime
from PIL import Image
from safetensors.numpy import load_file

from streamer.arrays import Array
from streamer.networks.detr import by_short_names
from streamer.networks.graph import Graph
from streamer.networks.network import DETR
from streamer.networks.resnet import Backbone
from tools.data import DATA, ROOT

PHOTOS = 48
SIZE = 384, 288
KEPT = 40_000  # values of each activation, from each photo
HEADER = '''"""The range of each activation in DETR's backbone, as `python -m tools.general.ranges` measures it."""

# fmt: off
RANGES = (
'''


def activations() -> list[Array]:
    graph = Graph()
    backbone = Backbone(graph, by_short_names(load_file(DETR.weights.fetch(offline=False))), None)
    model = onnx.load_from_string(graph.serialise(features=backbone.features()))
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in backbone.activations)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session, rng = onnxruntime.InferenceSession(model.SerializeToString(), options), np.random.default_rng(0)
    samples = []
    for path in rng.choice(np.array(sorted((DATA / "photos").rglob("*.jpg"))), PHOTOS, replace=False):
        pixels = np.asarray(Image.open(path).convert("RGB").resize(SIZE))
        outputs = session.run(backbone.activations, {"picture": pixels})
        samples.append([rng.choice(output.ravel(), KEPT) for output in outputs])
    return [np.concatenate(values) for values in zip(*samples, strict=True)]


def best_range(values: Array) -> tuple[float, float]:
    """The range whose 256 levels leave the least squared error: a narrow one clips, and a wide one is coarse."""
    least, greatest = min(values.min(), 0), values.max()

    def error(share: float) -> float:
        step = share * (greatest - least) / 255
        return float(np.square(np.rint(values.clip(share * least, share * greatest) / step) * step - values).sum())

    share = min(np.linspace(0.3, 1, 15), key=error)
    return float(f"{share * least:.3g}"), float(f"{share * greatest:.3g}")


if __name__ == "__main__":
    ranges = [f"({low:g}, {high:g})," for low, high in map(best_range, activations())]
    lines = ["    " + " ".join(ranges[first : first + 6]) + "\n" for first in range(0, len(ranges), 6)]
    (ROOT / "streamer/networks/detr_ranges.py").write_text(HEADER + "".join(lines) + ")\n")
