"""What a model's page says of how it was learned."""

import pytest
from worked import TEST

import bayesmagic as bm


@pytest.mark.parametrize("rest", ["hidden Cancer", "hidden Cancer\nlearn tables by gradient", ""])
def test_a_model_whose_tables_are_all_written_says_that_nothing_was_learned(rest):
    page = repr(bm.bayesnet(f"data:\n  Positive\n  yes\n  no\n  no\n{TEST}{rest}"))
    assert "Nothing was learned" in page
    assert "`learn tables by em from written`" in page
    assert "converge" not in page


def test_a_model_with_one_table_to_learn_reports_its_steps():
    cell = TEST.replace("P(Cancer) = 0.008", "hidden Cancer")
    assert "EM converged" in repr(bm.bayesnet(f"data:\n  Positive\n  yes\n  no\n  no\n{cell}"))


@pytest.mark.parametrize(("effects", "loose"), [("A, B", True), ("A, B, C", False)])
def test_a_hidden_variable_with_too_few_effects_is_named(effects, loose):
    rows = "data:\n  A, B, C\n  yes, yes, no\n  no, no, no\n  yes, no, yes\n"
    assert ("Other tables for H fit" in repr(bm.bayesnet(f"{rows}hidden H\nH -> {effects}"))) == loose
