"""Tables that were pasted with no indent, and lines beside a table that are not its rows."""

import pytest

import bayesmagic as bm

ROWS = [("text", "class"), ("show", "yes"), ("big cat", "no"), ("3", "no"), ("#N/A", "no")]


@pytest.mark.parametrize("separator", ["\t", ",", ", ", ";"])
@pytest.mark.parametrize("first_indent", ["", "    "])
@pytest.mark.parametrize("after", ["", "smooth none\t# as counted", "\nP(class)", "class -> text"])
def test_a_pasted_table_runs(separator, first_indent, after):
    table = "\n".join(map(separator.join, ROWS))
    model = bm.naivebayes(f"data:\n{first_indent}{table}\n{after}")
    assert model.posterior("class")["yes"] == pytest.approx(1 / 4)
    assert set(model.states("text")) == {"show", "big cat", "3"}


def test_one_pasted_column_runs():
    assert bm.bayesnet("data:\nRoll\n1\n6\n6\n6\nexpect P(Roll = 6) is 3/4").variables == ("Roll",)


def test_a_misspelt_statement_does_not_become_a_row():
    with pytest.raises(bm.BayesError, match="line 5: smoth does not start a statement"):
        bm.naivebayes("data:\na b\nx yes\ny no\nsmoth none")


@pytest.mark.parametrize("states", ["0, 1", "0.25, 0.75", "1"])
def test_states_may_be_declared_below_a_table_or_a_question(states):
    table = "P(A) = 0.5\nP(B | A):\n  *: 0.2\n"
    for before in (table, table + "P(B)\n"):
        assert bm.bayesnet(f"{before}X: {states}\nP(X) = uniform").states("X") == tuple(states.split(", "))
