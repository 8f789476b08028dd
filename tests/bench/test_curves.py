from types import SimpleNamespace

import pytest
from matplotlib.figure import Figure

from cgp_gym.bench.records import Point
from cgp_gym.bench.report.figures import _draw_curves
from cgp_gym.bench.report.summary import Entry, Section


def mean_line(curves, evaluations):
    spec, axes = SimpleNamespace(evaluations=evaluations), Figure().add_subplot()
    entry = Entry("agent", spec, [SimpleNamespace(curve=curve) for curve in curves])
    _draw_curves(axes, Section(spec, [entry]), lambda point: point.steps)
    return axes.lines[0].get_xydata().tolist()


@pytest.mark.parametrize("order", [1, -1])
def test_runs_with_a_budget_in_evaluations_are_averaged_at_equal_evaluations(order):
    poor = [Point(100, 1, 10, episodes=5), Point(200, 2, 20, episodes=10)]
    good = [Point(1_000, 1, 100, episodes=5), Point(3_000, 2, 500, episodes=10)]
    assert mean_line([poor, good][::order], 10) == [[550, 55], [1_600, 260]]


def test_a_curve_ends_on_every_run_s_last_point():
    stopped_early = [Point(100, 1, 10), Point(200, 2, 20)]
    whole = [Point(100, 1, 30), Point(400, 2, 60)]
    assert mean_line([stopped_early, whole], None) == [[100, 20], [300, 40]]
