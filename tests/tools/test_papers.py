import numpy as np
import pytest

from tools.papers import concepts, curves


def test_every_method_learns_two_clear_views():
    random = np.random.default_rng(0)
    y = np.arange(80) % 2
    views = [(random.normal(size=(80, 4)) + 4 * y[:, None]).astype(np.float32) for _ in range(2)]
    given = np.where(np.arange(60) < 8, y[:60], -1)
    found = dict(curves.predictions(curves.STUDIES["photos"], [v[:60] for v in views], given, [v[60:] for v in views]))
    assert len(found) == 14
    assert [method for method, classes in found.items() if (classes == y[60:]).mean() < 0.95] == []


@pytest.mark.parametrize(
    ("differences", "mark"),
    [([0, 0, 0, 0], ""), ([3, -2, 1, -1], ""), ([3, 4, 3, 5], " ▲"), ([-3, -4, -3, -5], " ▼"), ([1, 1, 1, 1], " ▲")],
)
def test_only_a_consistent_difference_is_marked(differences, mark):
    ours = np.array([70.0, 80, 60, 90])
    assert curves.verdict(ours + differences, ours) == mark


def test_smoothing_is_judged_by_seconds_and_by_events():
    scores, present = np.zeros(30), np.zeros(30, bool)
    present[5:15] = True
    scores[[5, 6, 7, 10, 11, 12, 25]] = 1
    assert concepts.judge([(scores, present)], 0, 0) == pytest.approx([6 / 7, 0.6, 12 / 17, 3, 1, 1, 1])
    assert concepts.judge([(scores, present)], 3, 3) == pytest.approx([10 / 21, 1, 20 / 31, 2, 1, 1, 0])
