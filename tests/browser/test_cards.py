"""The syntax cards in real JupyterLab."""

import pytest


@pytest.mark.parametrize("magic", ["%bayesnet", "%naivebayes"])
def test_a_syntax_card_fits_a_laptop_screen(book, magic):
    assert book.run(magic).bounding_box()["height"] < 600
