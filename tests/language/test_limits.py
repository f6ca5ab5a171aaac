"""Past a limit a cell is refused, with the size and the way out; below it, it works."""

import itertools
import math
import tracemalloc
from fractions import Fraction

import pytest

import bayesmagic as bm
from bayesmagic.errors import LimitError

CAUSES = [f"C{i}" for i in range(60)]
PRIORS = "".join(f"P({cause}) = 0.1\n" for cause in CAUSES)
WIDE = f"{PRIORS}P(E | {', '.join(CAUSES)})"
CHAIN = "P(R[0]) = 0.5\nP(R[t] | R[t-1]) = 0.7\nP(R[t] | not R[t-1]) = 0.3\n"
RATE = "B ~ beta(2, 2)\n"

REFUSED = {
    "range": (lambda: "A: 1..9999999999", 1, "9,999,999,999"),
    "brackets": (lambda: f"P(A) = 0.5\nP({'(' * 5000}A{')' * 5000})", 2, "limit is 100"),
    "bracketed sum": (lambda: f"P(A) = 0.5\n{'(' * 5000}P(A){')' * 5000}", 2, "limit is 100"),
    "negations": (lambda: f"P(A) = 0.5\nB = {'not ' * 5000}A", 2, "limit is 100"),
    "expectations": (lambda: f"P(A) = 0.5\nexpect P({'~' * 5000}A) is 1", 2, "limit is 100"),
    "wildcards": (lambda: f"{WIDE}:\n    {', '.join('*' * 60)}: 0.5", 61, "2 GiB"),
    "joint": (lambda: f"P({', '.join(CAUSES)}):\n    {', '.join('*' * 60)}: 0.5", 2, "1,000,000"),
    "cell": (lambda: "#" * (64 << 20) + "\nP(A) = 0.5", 1, "64 MiB"),
    "large number": (lambda: "P(A) = 1e999999999", 1, "1e308"),
    "small number": (lambda: "P(A) = 0.5\nP(A) * 1e-999999999", 2, "5e-324"),
    "long number": (lambda: f"P(A) = 0.{'3' * 100_000}", 1, "400 digits"),
    "variables": (lambda: ", ".join(f"V{i}" for i in range(20_001)) + ": a, b", 1, "20,000"),
    "far range": (lambda: f"A: 1..{10**100}", 1, "about 10^100 states"),
    "far step": (lambda: f"{CHAIN}expect P(R[{10**18}]) is 0.5", 4, "18 digits"),
    "far lag": (lambda: f"R[t-{10**100}] -> R[t]", 1, "18 digits"),
    "soft findings": (lambda: f"{CHAIN}expect P(R[1] | R[2..9999999] in (yes, no)) is 0.5", 4, "2 GiB"),
    "states in all": (lambda: f"{', '.join(f'V{i}' for i in range(90))}: 1..100000", 1, "2 GiB"),
    "binomial rows": (lambda: "N: 1..5000\nP(N) = uniform\nK ~ binomial(N, 0.3)", 3, "2 GiB"),
    "betas": (lambda: f"{RATE}K ~ binomial(10001, B)\nexpect map B | K > 0 is 0.5", 3, "10,000"),
    "costs": (lambda: "C: 1..9999\nP(C) = uniform\nloss(guess = 1, C = 2) = 5", 3, "2 GiB"),
    "bins": (lambda: "bins A into 9999999999", 1, "100,000"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refused(name):
    cell, line, says = REFUSED[name]
    with pytest.raises(LimitError) as caught:
        bm.bayesnet(cell())
    assert caught.value.line == line
    assert says in str(caught.value)
    assert caught.value.hint
    assert len(str(caught.value)) < 800


@pytest.mark.parametrize("value", [10**5000, Fraction(1, 10**5000)], ids=["large", "small"])
@pytest.mark.parametrize("line", ["P(B) = $n", "expect P(A = $n) is 0"])
def test_a_python_number_has_the_limits_of_a_typed_one(line, value):
    with pytest.raises(LimitError, match=r"line 2: \$n is past the limit"):
        bm.bayesnet(f"P(A) = 0.5\n{line}", n=value)


def test_the_trials_of_a_rate_are_not_listed_to_find_that_they_do_not_fit():
    with pytest.raises(bm.ModelError, match="line 3: the states of K must be 0 to"):
        bm.bayesnet(f"{RATE}K: 0..3\nK ~ binomial({10**30}, B)")


@pytest.mark.parametrize("dice, sides, mean", [(2, 300, None), (60, 6, 210)])
def test_a_sum_of_dice_keeps_to_the_memory_limit(dice, sides, mean, monkeypatch):
    names = [f"D{i}" for i in range(dice)]
    tables = "".join(f"P({name}) = uniform\n" for name in names)
    model = bm.bayesnet(f"{', '.join(names)}: 1..{sides}\n{tables}S = {' + '.join(names)}")
    monkeypatch.setattr(bm.settings, "memory_limit", 12 << 20)
    if mean is None:
        with pytest.raises(LimitError):
            model.ask("E[S]")
    else:
        assert float(model.ask("E[S]")) == pytest.approx(mean)


def test_an_endless_run_is_refused(monkeypatch):
    monkeypatch.setattr(bm.settings, "memory_limit", 1 << 20)
    with pytest.raises(LimitError, match="past the memory limit"):
        bm.bayesnet(CHAIN).ask("P(R[t] | R[1..t] = $seen)", seen=itertools.repeat("yes"))


@pytest.mark.parametrize("flip, expected", [("1", 0), ("1e-17", (1 + math.exp(-2)) / 2)])
def test_squaring_does_not_stop_for_a_chain_that_cycles_or_barely_moves(flip, expected):
    rows = f"P(not R[t] | R[t-1]) = {flip}\nP(R[t] | not R[t-1]) = {flip}"
    answer = bm.bayesnet(f"P(R[0]) = 1\n{rows}").ask(f"P(R[{10**17 + 1}])")
    assert float(answer) == pytest.approx(expected)


def test_a_hundred_brackets_are_answered():
    event = "not (B and " * 100 + "A" + ")" * 100
    assert float(bm.bayesnet("P(A) = 0.5\nP(B) = 0.2").ask(f"P({event})")) == pytest.approx(0.9)


def test_a_chain_of_ten_thousand():
    tables = (f"P(V{i + 1} | V{i}):\n yes: 1\n no: 0.0001" for i in range(9999))
    model = bm.bayesnet("\n".join(["P(V0) = 0", *tables]))
    assert model.posterior("V9999")["no"] == pytest.approx(0.9999**9999)


def test_a_long_cycle_is_named_in_short():
    with pytest.raises(bm.BayesError, match=r"cycle: V0 -> V1 .* … .* V9999 -> V0"):
        bm.bayesnet(" -> ".join(f"V{i % 10_000}" for i in range(10_001)))


def test_the_most_states():
    assert float(bm.bayesnet("A: 1..100000\nP(A) = uniform").ask("P(A <= 10)")) == pytest.approx(1e-4)


@pytest.mark.parametrize("given", ["", " | A = *"])
def test_a_long_row_entry_by_entry_fits_in_little_memory(given):
    cell = "P(A) = 0.5\n" + "".join(f"P(X = {i}{given}) = 1/2000\n" for i in range(2000))
    tracemalloc.start()
    try:
        model = bm.bayesnet(cell)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert float(model.ask("P(X < 500)")) == pytest.approx(0.25)
    assert peak < 30 << 20
