"""Thousands of small slips in right cells: where the errors point, and whether their hints help."""

import re

import pytest
from slips import error_of, slips

import bayesmagic as bm


@pytest.fixture(scope="module")
def failures():
    outcomes = ((slip, error_of(slip.magic, slip.text, slip.names)) for slip in slips(0, 2500))
    return [(slip, error) for slip, error in outcomes if error]


def test_errors_point_at_the_slipped_line(failures):
    """Most of the rest are names that stand just twice, so that either spelling could be the slip."""
    elsewhere = [slip for slip, error in failures if error.line != slip.line]
    assert len(failures) > 2000
    assert len(elsewhere) < 0.03 * len(failures)
    assert not [slip.text for slip in elsewhere if slip.kind in ("colon", "indent")]


def test_each_suggested_word_gets_past_its_error(failures):
    followed = 0
    for slip, error in failures:
        offer = re.match(r"did you mean ([^`]+?)(?: for (\S+))?\?", error.hint or "")
        if offer and error.span.typed:
            span, lines = error.span, slip.text.split("\n")
            meant = offer[1]
            if len(span.typed.split()) > 1 and not error.message.startswith(
                span.typed.split()[0] + " is typed"
            ):
                continue
            lines[span.line - 1] = (
                span.text[: span.column - 1] + meant + span.text[span.column - 1 + span.length :]
            )
            after = error_of(slip.magic, "\n".join(lines), slip.names)
            assert not after or (after.span[:2], after.message) != (span[:2], error.message), slip.text
            followed += 1
    assert followed > 400


@pytest.mark.parametrize(
    ("cell", "slip", "meant"),
    [
        ("P(Cancr) = 0.1\nP(T | Cancer) = 0.9\nP(T | not Cancer) = 0.1\nP(Cancer | T)", "Cancr", "Cancer"),
        ("Die: fair, loded\nP(Die = loaded) = 0.1\nP(Die = loaded | Die = loaded)", "loded", "loaded"),
        ("data:\n  A B\n  yes no\n  no no\n  yse yes\nexpect P(A) is 2/3", "yse", "yes"),
        ("P(A) = 0.5\nP(B | A) = 0.9\nP(B | not not A) = 0.9", "not not", "not"),
    ],
)
def test_a_slip_is_blamed_and_the_line_that_failed_is_named(cell, slip, meant):
    error = error_of("bayesnet", cell, {})
    assert error.span.typed == slip
    assert error.hint.startswith(f"did you mean {meant}? As it stands, line ")


def test_a_name_like_another_is_not_blamed_for_an_unrelated_mistake():
    with pytest.raises(bm.BayesError, match="line 3: the table of Wet has no row"):
        bm.bayesnet("P(Pain) = 0.1\nP(Rain) = 0.2\nP(Wet | Rain) = 0.9\nP(Rain)")
