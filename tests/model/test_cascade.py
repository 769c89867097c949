import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.model.cascade import CUTS_IN_A_ROW, SECONDS_PER_CUT, Gate
from streamer.model.model import Cascade
from streamer.model.windows import WINDOW

SIZE = 64


def picture(scene=0, pose=0, stride=0.6):
    """Scenes are a cut apart; poses within one differ by more than `change` and less than a cut."""
    return np.eye(SIZE)[1 + scene % 30] + stride * np.eye(SIZE)[32 + pose % 30]


def answers(pictures, hurried=()):
    """For each second, the second at which its strong descriptors were computed, or None."""
    run = Gate(Cascade("cheap", "strong", change=0.05))
    return [
        run.strong(one, lambda t=t: t, start=float(t), has_time=lambda t=t: t not in hurried)
        for t, one in enumerate(pictures)
    ]


@pytest.mark.parametrize(
    ("pictures", "expected"),
    [
        ([picture()] * 5, [0] * 5),
        ([picture(pose=n) for n in range(7)], [0, None, None, 3, None, None, 6]),
        ([picture(pose=n, stride=0.3) for n in range(11)], [0] * 9 + [9, 9]),
        ([picture(0), picture(1), picture(1)], [0, 1, 1]),
    ],
    ids=["unchanged", "moving", "drifting", "cut"],
)
def test_when_the_strong_view_runs(pictures, expected):
    assert answers(pictures) == expected


def test_a_hurried_source_puts_the_strong_view_off():
    assert answers([picture()] * 4, hurried={0, 1, 3}) == [None, None, 2, 2]


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=90))
def test_every_window_is_answered_at_a_bounded_cost(seconds):
    given_answers = answers([picture(*second) for second in seconds])
    for first in range(len(seconds) - WINDOW + 1):
        assert set(given_answers[first : first + WINDOW]) != {None}
    runs = set(given_answers) - {None}
    assert len(runs) <= 1 + len(seconds) / WINDOW + CUTS_IN_A_ROW + len(seconds) / SECONDS_PER_CUT
