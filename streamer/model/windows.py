"""Windows: three seconds long, one every second, each standing for its middle second."""

from collections.abc import Iterator

WINDOW = 3


def stands_from(first: int) -> int:
    """The first second that the window which begins at second `first` of a run stands for."""
    return first + WINDOW // 2 if first else 0


def windows(seconds: int) -> Iterator[tuple[range, range]]:
    """For an unbroken run of `seconds`: which of them each window covers, and which it stands for.

    The first and last windows stand for the edges too. A run shorter than a window is one window.
    """
    last = max(seconds - WINDOW, 0)
    for first in range(last + 1 if seconds else 0):
        stands_for = range(stands_from(first), seconds if first == last else stands_from(first + 1))
        yield range(first, min(first + WINDOW, seconds)), stands_for
