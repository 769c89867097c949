"""An object's path, thinned so that its memory is bounded (Douglas and Peucker, 1973, along time)."""

import numpy as np

from streamer.arrays import Array

MOST_POINTS = 300
TOLERANCE = 0.04  # of the box's size
SMALLEST_SIZE = 0.01


class Path:
    def __init__(self) -> None:
        self._rows: list[list[float]] = []

    def add(self, time: float, box: Array) -> None:
        self._rows.append([time, *box.tolist()])
        if len(self._rows) > 2 * MOST_POINTS:
            self._rows = self.thinned()

    def thinned(self) -> list[list[float]]:
        """Rows of time and box. Straight lines between them keep within TOLERANCE, unless that takes too many."""
        rows = np.array(self._rows)
        scale = np.tile(np.maximum(rows[:, 3:] - rows[:, 1:3], SMALLEST_SIZE), 2)
        errors = np.zeros(len(rows))
        kept = np.zeros(len(rows), bool)
        kept[[0, -1]] = True
        first, last = 0, len(rows) - 1
        for _ in range(MOST_POINTS - 2):
            span = slice(first, last + 1)
            known = rows[span][kept[span]]
            between = np.stack([np.interp(rows[span, 0], known[:, 0], known[:, side]) for side in range(1, 5)], axis=1)
            errors[span] = (np.abs(between - rows[span, 1:]) / scale[span]).max(axis=1)
            worst = int(errors.argmax())
            if errors[worst] <= TOLERANCE:
                break
            first, last = int(np.flatnonzero(kept[:worst])[-1]), worst + int(kept[worst:].argmax())
            kept[worst] = True
        return list(rows[kept].tolist())
