"""`solve`, in closed form and against enumeration."""

from fractions import Fraction

import pytest
from chance import random_event
from worked import DICE, TEST, asking, draws_cleanly, enumerated, moved, random_entry, shown, trials

import bayesmagic as bm
from bayesmagic.questions.solve import solve, unknown_at


def test_solve_in_closed_form_or_with_the_range():
    dice = bm.bayesnet(DICE)
    assert float(dice.ask("solve P(Die = fair) for P(Crit) = 0.137")) == pytest.approx(0.9075, abs=1e-14)
    prior = bm.bayesnet(TEST).ask("solve P(Cancer) for P(Cancer | Positive) = 1/2")
    assert float(prior) == pytest.approx(float(Fraction(3, 101)), abs=1e-14)
    text = shown(dice.ask("solve P(Die = fair) for P(Crit) = 0.7"))
    assert "No value" in text
    assert "from 0.1000 (at x = 1) to 0.5000 (at x = 0)" in text
    assert "does not depend" in shown(dice.ask("solve P(Crit | fair) for P(loaded) = 0.7"))


def test_solve_reaches_what_is_reachable_and_nothing_else():
    solved = 0
    for rng, network, evidence, _ in trials(4, 150, size=4):
        event, (v, index) = random_event(rng, network, 1), random_entry(rng, network)
        wanted = enumerated(moved(network, v, index, rng.uniform(0.01, 0.99)), event, evidence)
        query = asking(network, event, evidence)
        unknown = unknown_at(query.engine, v, index)
        found = solve(unknown, query, min(wanted, 1))
        assert enumerated(moved(network, v, index, found.number), event, evidence) == pytest.approx(
            wanted, abs=1e-9
        )
        assert found.reach[0] - 1e-9 <= wanted <= found.reach[1] + 1e-9
        solved += not found.flat
        beyond = solve(unknown, query, found.reach[1] + 1e-4)
        assert beyond.number is None
        assert draws_cleanly(found) and draws_cleanly(beyond)
    assert solved > 20
