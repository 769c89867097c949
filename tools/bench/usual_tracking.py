"""The usual script for tracking: OpenCV, DETR in floats five times a second, and ByteTrack.

    python -m tools.bench.usual_tracking DETR.onnx VIDEO CLASS,CLASS > tracks.txt

Its picture is as large as streamer's largest look, ONNX Runtime has all cores, and boxes are interpolated.
"""

import sys
from collections import defaultdict

import cv2
import numpy as np
import onnxruntime
import supervision
from trackers import ByteTrackTracker

from streamer.networks.boxes import Detections, from_centres
from streamer.networks.coco import NUMBERS
from streamer.networks.detector import size_in_cells
from streamer.objects.attention import LARGEST_SIDE

RATE = 5


class ByteTrack:
    """With the defaults of the `trackers` package."""

    def __init__(self) -> None:
        self._tracker = ByteTrackTracker(frame_rate=RATE)
        self._paths: defaultdict[int, list[list[float]]] = defaultdict(list)

    def update(self, frame: int, boxes: np.ndarray, scores: np.ndarray) -> None:
        """Boxes are left, top, right and bottom in pixels."""
        tracked = self._tracker.update(supervision.Detections(boxes, confidence=scores))
        for number, box in zip(tracked.tracker_id, tracked.xyxy, strict=True):
            if number >= 0:
                self._paths[number].append([frame, *box[:2], *box[2:] - box[:2]])

    def rows(self) -> np.ndarray:
        """Frame, track, left, top, width and height."""
        rows = []
        for number, path in self._paths.items():
            frames, *sides = np.array(path).T
            for frame in np.arange(frames[0], frames[-1] + 1):
                rows.append([frame, number + 1, *(np.interp(frame, frames, side) for side in sides)])
        return np.reshape(rows, (-1, 6))


def main(network: str, video: str, classes: str) -> None:
    onnxruntime.disable_telemetry_events()
    session, capture, tracker = onnxruntime.InferenceSession(network), cv2.VideoCapture(video), ByteTrack()
    columns = [NUMBERS[name] for name in classes.split(",")]
    frame, looks, fps = 0, 0, capture.get(cv2.CAP_PROP_FPS)
    while (pixels := capture.read()[1]) is not None:
        frame += 1
        if (frame - 1) * RATE >= looks * fps:
            looks += 1
            height, width, _ = pixels.shape
            small = cv2.resize(pixels, size_in_cells(width, height, LARGEST_SIDE), interpolation=cv2.INTER_AREA)
            boxes, scores = session.run(["boxes", "scores"], {"picture": cv2.cvtColor(small, cv2.COLOR_BGR2RGB)})
            found = Detections.among(from_centres(boxes), scores[:, columns].sum(axis=1, keepdims=True))
            tracker.update(frame, found.boxes * ([width, height] * 2), found.scores[:, 0])
    np.savetxt(sys.stdout, tracker.rows(), "%d,%d,%.2f,%.2f,%.2f,%.2f")


if __name__ == "__main__":
    main(*sys.argv[1:])
