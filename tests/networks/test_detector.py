import csv
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
from safetensors.numpy import load_file

from streamer.errors import ModelError
from streamer.media.picture import Picture
from streamer.media.second import Region
from streamer.networks import detr
from streamer.networks.boxes import Detections, from_centres, overlaps
from streamer.networks.detector import detect, open_detector
from streamer.networks.network import DETR, Runtime
from tests.networks import plain_detr
from tests.support import photo, real_data


@pytest.fixture(scope="module")
def detector():
    try:
        return open_detector(Runtime())
    except ModelError as error:
        pytest.skip(f"needs a download: {error}")


@pytest.fixture(scope="module")
def weights(detector):
    return load_file(DETR.weights.fetch(offline=False))


def read(path, *size):
    pixels = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA) if size else pixels


def large_objects(concept):
    with real_data("coco/boxes.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["concept"] == concept]
    boxes = [(row["path"], [float(row[edge]) for edge in Region._fields]) for row in rows]
    return [(real_data("coco") / path, box) for path, box in boxes if (box[2] - box[0]) * (box[3] - box[1]) > 0.2]


def test_the_graph_in_floats_agrees_with_a_plain_forward_pass(weights):
    pixels = read(photo("china"), 200, 136)
    boxes, scores = plain_detr.detr(weights, pixels)
    found = onnxruntime.InferenceSession(detr.convert(weights, quantised=False)).run(None, {"picture": pixels})
    # The graph pads the picture with grey, where the paper pads it with ImageNet's mean colour.
    assert np.abs(found[0] - boxes).mean() < 0.005 and np.abs(found[1] - scores).sum(axis=1).mean() < 0.03


def test_integers_keep_the_boxes_of_the_plain_forward_pass(detector, weights):
    matches = []
    for path, _ in large_objects("person")[:3]:
        boxes, scores = plain_detr.detr(weights, pixels := read(path, 320, 256))
        sure = from_centres(boxes[scores[:, :-1].max(axis=1) > 0.95])
        matches += overlaps(sure, detector(pixels).boxes).max(axis=1).tolist()
    assert len(matches) >= 3 and min(matches) > 0.7 and np.mean(matches) > 0.9


def test_no_weight_can_overflow_a_processor_without_vnni(weights):
    constants = map(onnx.numpy_helper.to_array, onnx.load_from_string(detr.convert(weights)).graph.initializer)
    assert 0 < 2 * 255 * max(int(np.abs(one).max()) for one in constants if one.dtype == np.int8) < 2**15


@pytest.mark.parametrize("concept", ["person", "cat", "dog"])
def test_an_object_is_named_and_placed_also_from_a_crop(detector, concept):
    path, box = large_objects(concept)[0]
    pixels = read(path)
    picture = Picture.from_array(np.hstack([np.zeros_like(pixels), pixels]))
    found = detect(detector, picture.crop(Region(0.5, 0, 1, 1)))
    expected = np.array([box]) * [0.5, 1, 0.5, 1] + [0.5, 0, 0.5, 0]
    assert overlaps(expected, found.boxes[found.scores[:, detector.classes.index(concept)] > 0.7]).max() > 0.7


def test_threads_that_share_the_detector_get_their_own_answers(detector):
    pictures = [read(photo(name), 64 + 32 * number, 96) for number in range(3) for name in ("china", "flower")]
    with ThreadPoolExecutor(3) as pool:
        for together, alone in zip(pool.map(detector, pictures), map(detector, pictures), strict=True):
            np.testing.assert_array_equal(together.scores, alone.scores)


def test_an_object_has_one_box_whatever_its_class_and_faint_or_empty_boxes_go():
    boxes = np.array([[0, 0, 0.5, 0.5], [0, 0, 0.5, 0.52], [0.6, 0.6, 1.2, 1], [0.5, 0, 1, 0.5], [1, 1, 2, 2]])
    found = Detections.among(boxes, np.array([[0.6, 0], [0, 0.9], [0.7, 0], [0.01, 0], [1, 0]]))
    np.testing.assert_allclose(found.boxes, [[0, 0, 0.5, 0.52], [0.6, 0.6, 1, 1]])
