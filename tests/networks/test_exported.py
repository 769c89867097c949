"""Each made network finds what is bright in its input, and reports it as a dog in one family's layout."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto

from streamer.errors import ModelError
from streamer.media.picture import Picture
from streamer.networks.detector import detect, open_detector
from streamer.networks.graph import Graph
from streamer.networks.network import Runtime

DOG, NUMBERED_DOG, SIDE = 16, 18, 320
BOX = 0.25, 0.5, 0.5, 0.75


def export(path, layout, *, classes=80, dog=DOG, names=None, side=SIDE):
    graph = Graph()
    images = graph.input("images", TensorProto.FLOAT, [1, 3, side or "height", side or "width"])
    white = 2.0 if layout == "detr" else 0.9  # only standardised white is above 2
    bright = graph("Cast", graph("Greater", images, np.array(white)), to=TensorProto.FLOAT)
    seen = graph("ReduceMax", bright, keepdims=0)

    def row(*values):
        return graph("Concat", *(graph("Reshape", value, np.array([1, 1, -1])) for value in values), axis=2)

    def extent(others):
        lit = graph("ReduceMax", bright, np.array(others), keepdims=0)
        first = graph("Cast", graph("ArgMax", lit), to=TensorProto.FLOAT)
        return first, graph("Add", first, graph("ReduceSum", lit))

    (left, right), (top, bottom) = extent([0, 1, 2]), extent([0, 1, 3])
    near, far = row(left, top), row(right, bottom)
    centred = row(graph("Mean", near, far), graph("Sub", far, near))
    fractions = graph("Div", centred, np.array(float(SIDE)))
    one_hot = graph("Mul", seen, np.eye(classes)[dog])
    score = graph("Mul", seen, np.array(0.9))
    scores, logits = graph("Mul", one_hot, np.array(0.9)), graph("Mul", one_hot, np.array(22.2))
    outputs = {
        "v5": {"output0": row(centred, score, one_hot)},
        "v8": {"output0": graph("Transpose", row(centred, scores), perm=[0, 2, 1])},
        "v10": {"output0": row(near, far, score, np.array(float(dog)))},
        "ultralytics_rtdetr": {"output0": row(fractions, scores)},
        "rtdetr": {"logits": row(graph("Sub", logits, np.array(20.0))), "pred_boxes": fractions},
        "detr": {"logits": row(graph("Sub", logits, np.array(15.0)), np.array(5.0)), "pred_boxes": fractions},
        "classifier": {"logits": graph("Reshape", scores, np.array([1, -1]))},
    }
    if layout == "labelled":
        sizes = graph("Cast", graph.input("orig_target_sizes", TensorProto.INT64, [1, 2]), to=TensorProto.FLOAT)
        boxes = graph("Mul", graph("Div", row(near, far), np.array(float(SIDE))), row(sizes, sizes))
        outputs[layout] = {
            "labels": np.array([[dog]]),
            "boxes": boxes,
            "scores": graph("Reshape", score, np.array([1, 1])),
        }
        outputs[layout]["labels"] = graph("Identity", outputs[layout]["labels"])
    if layout == "detr":
        graph.input("pixel_mask", TensorProto.INT64, [1, 64, 64])
    model = onnx.load_from_string(graph.serialise(**outputs[layout]))
    if layout == "labelled":
        model.graph.output[0].type.tensor_type.elem_type = TensorProto.INT64
    onnx.helper.set_model_props(model, {"names": names} if names else {})
    onnx.save(model, path)
    return path


def found_by(path):
    pixels = np.zeros((360, 640, 3), np.uint8)
    pixels[180:270, 160:320] = 255
    detector = open_detector(Runtime(detector=path))
    found = detect(detector, Picture.from_array(pixels))
    np.testing.assert_allclose(found.boxes, [BOX], atol=0.01)
    assert found.scores.max() == pytest.approx(0.9, abs=0.01)
    return detector.classes[found.scores.argmax()]


@pytest.mark.parametrize("layout", ["v5", "v8", "v10", "ultralytics_rtdetr", "rtdetr", "labelled"])
def test_each_layout_is_read_with_cocos_names(tmp_path, layout):
    assert found_by(export(tmp_path / "own.onnx", layout)) == "dog"


def test_detr_is_standardised_and_keeps_cocos_numbers(tmp_path):
    assert found_by(export(tmp_path / "own.onnx", "detr", classes=91, dog=NUMBERED_DOG)) == "dog"


def test_an_export_of_any_size_is_read(tmp_path):
    assert found_by(export(tmp_path / "own.onnx", "v8", side=None)) == "dog"


@pytest.mark.parametrize("layout", ["v5", "v8", "v10", "detr"])
@pytest.mark.parametrize("names", ["{0: 'person', 1: 'Fork lift'}", '["person", "fork lift"]'])
def test_classes_are_named_by_the_metadata(tmp_path, layout, names):
    assert found_by(export(tmp_path / "own.onnx", layout, classes=2, dog=1, names=names)) == "fork_lift"


@pytest.mark.parametrize(
    ("layout", "options", "message"),
    [
        ("classifier", {}, "no YOLO or DETR layout"),
        ("v8", {"classes": 20}, "others need `names`"),
        ("rtdetr", {"classes": 20}, "scores 20 classes"),
        ("v8", {"names": "print(1)"}, "not a list or dict"),
    ],
)
def test_a_network_that_cannot_be_read_is_refused_with_the_cause(tmp_path, layout, options, message):
    with pytest.raises(ModelError, match=message):
        open_detector(Runtime(detector=export(tmp_path / "own.onnx", layout, **options)))


def test_a_missing_or_damaged_file_is_named(tmp_path):
    with pytest.raises(ModelError, match="no such detector file"):
        open_detector(Runtime(detector=tmp_path / "own.onnx"))
    (tmp_path / "own.onnx").write_text("not a network")
    with pytest.raises(ModelError, match=r"cannot load .*own\.onnx"):
        open_detector(Runtime(detector=tmp_path / "own.onnx"))
