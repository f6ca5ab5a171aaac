"""What a student meets in the course, in real JupyterLab."""

import pytest

WINES = """%%naivebayes --quiet
P(grape) = A 0.3, B 0.4, C 0.3
P(flavanoids | grape):
    A: normal(2.982, 0.3975)
    B: normal(2.081, 0.7057)
    C: normal(0.7815, 0.2935)
classify flavanoids = 2.5"""
LUNG = "%%bayesnet --quiet\nuse example lung\n"


@pytest.mark.parametrize(
    "cell",
    [WINES, LUNG + "sensitivity P(LungCancer | PositiveXRay)", LUNG + "informative LungCancer"],
    ids=["classify", "sensitivity", "informative"],
)
def test_a_wide_table_wraps_to_fit_a_laptop(book, cell):
    book.page.set_viewport_size({"width": 1000, "height": 1000})
    grid = book.run(cell).locator(".bm-grid").first
    book.settle()
    assert grid.evaluate("grid => grid.scrollWidth - grid.clientWidth") == 0
