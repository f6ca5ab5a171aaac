import re

import numpy as np

from bayesmagic.render.plots import Series, plot_svg


def drawn(x, y):
    """The line's corners, in pixels from the axes' origin, where a unit is 100."""
    svg = plot_svg([Series("", x, y)], "", "", "", (0, 1), (0, 1), (100, 100))
    left, top = map(float, re.search(r'd="M(\d+) (\d+)v100h100"', svg).groups())
    points = re.search('points="([^"]*)"', svg)[1]
    across, down = np.array([point.split(",") for point in points.split()], dtype=float).T
    return across - left, top + 100 - down


def test_a_curve_keeps_its_shape_with_few_points():
    x = np.linspace(0, 1, 400)
    y = np.exp(-50 * (x - 0.5) ** 2)
    across, up = drawn(x, y)
    assert len(across) < 40
    assert np.abs(np.interp(100 * x, across, up) - 100 * y).max() < 1.5


def test_a_line_that_turns_back_keeps_its_turn():
    across, up = drawn([0, 0.5, 1, 0.5, 0], [0, 0.5, 1, 0.5, 0])
    assert across.tolist() == up.tolist() == [0, 100, 0]
