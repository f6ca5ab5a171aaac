"""Every kind of written row is judged by one rule for whether it sums to 1."""

import pytest

import bayesmagic as bm

ROWS = "data:\n    F C\n    a a\n    b b\n    c c\n"
# With no row of the data beside them, the shares of m = 1e30 imagined rows are the table.
PLACES = {
    "table": ("P(C) = {}", "P(C = a)"),
    "prior": ("prior {}", "P(C = a)"),
    "smoothing": ("smooth F m = 1e30: {}", "P(F = a | C = b)"),
    "belief": ("", "P(C = a | belief(C: {}))"),
}


def first_share(place, row):
    definition, question = PLACES[place]
    model = bm.naivebayes(f"C, F: a, b, c\n{ROWS}{definition.format(row)}")
    return float(model.ask(question.format(row)))


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("a 0.33, b 0.33, c 0.33", 1 / 3),
        ("a 50%, b 25%, c 26%", 50 / 101),
        ("a 0.50, b 0.49", 0.5),
        ("a 0.1, b 0.2, c 0.7000000000001", 0.1),
    ],
)
def test_a_rounded_row_is_rescaled_and_one_state_takes_the_remainder(place, row, expected):
    assert first_share(place, row) == pytest.approx(expected)


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(
    "row",
    ["a 0.330, b 0.330, c 0.330", "a 1/2, b 1/4, c 6/25", "a 0.3, b 0.3, c 0.3", "a 0.5, b 0.25, c 0.261"],
)
def test_a_miss_that_rounding_cannot_explain_is_refused(place, row):
    with pytest.raises(bm.ModelError, match="not 1"):
        first_share(place, row)


@pytest.mark.parametrize(
    "line",
    ["P(play) = yes 0.50, no 0.49", "prior yes 0.50, no 0.49", "smooth windy m = 4: yes 0.50, no 0.49"],
)
def test_two_numbers_cannot_miss_by_a_whole_digit(line):
    with pytest.raises(bm.ModelError, match=r"0\.99, not 1") as caught:
        bm.naivebayes(f"data example weather\n{line}")
    assert caught.value.line == 2
