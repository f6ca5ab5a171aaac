"""Formulas, moments, counts and ranges, against enumeration in fractions and against scipy."""

import itertools
import math
import random
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import bayesmagic as bm
from bayesmagic.api import run_cell
from bayesmagic.render.document import Picture

DICE = "D1, D2: 1..6\nP(D1) = uniform\nP(D2) = uniform\n"
SHOP = """
P(Busy) = 0.25
P(Calls | Busy) = poisson(3)
P(Calls | not Busy) = poisson(1)
P(Temp | Busy) = normal(73, 6)
P(Temp | not Busy) = normal(80, 8)
"""
STATES = {"A": ["-1", "0.1", "2"], "B": ["0", "0.2", "3"], "C": ["1", "2", "1/3"]}
SIGNS = {"=": Fraction.__eq__, "!=": Fraction.__ne__, "<": Fraction.__lt__, ">=": Fraction.__ge__}


def random_formula(rng, depth):
    """Its text, and the function of a world that it stands for."""
    if not depth:
        name = rng.choice("ABC")
        return name, lambda world: world[name]
    (x, f), (y, g) = random_formula(rng, depth - 1), random_formula(rng, rng.randrange(depth))
    return rng.choice(
        [
            (f"({x} + {y})", lambda w: f(w) + g(w)),
            (f"({x}-{y})", lambda w: f(w) - g(w)),
            (f"({x} * {y})", lambda w: f(w) * g(w)),
            (f"({x} / C - 0.1)", lambda w: f(w) / w["C"] - Fraction(1, 10)),
            (f"max({x}, {y})", lambda w: max(f(w), g(w))),
            (f"min({x}, 1, {y})", lambda w: min(f(w), Fraction(1), g(w))),
            (f"abs(2 - {x})", lambda w: abs(2 - f(w))),
            (f"(-{x}^2 + 3({y}))", lambda w: -(f(w) ** 2) + 3 * g(w)),
        ]
    )


def check_random_case(seed):
    """A chain A -> B -> C, a variable computed from it, and one kind of evidence."""
    rng = random.Random(seed)

    def row():
        weights = [rng.randint(1, 9) for _ in range(3)]
        return [Fraction(weight, sum(weights)) for weight in weights]

    first, second, third = row(), [row() for _ in range(3)], [row() for _ in range(3)]
    (computed, y), (asked, f), (other, g) = (random_formula(rng, rng.randint(1, 3)) for _ in range(3))
    lines = [f"{name}: {', '.join(states)}" for name, states in STATES.items()]
    lines += [f"P(A) = {', '.join(map(str, first))}", f"Y = {computed}"]
    for child, parent, table in (("B", "A", second), ("C", "B", third)):
        for state, entries in zip(STATES[parent], table, strict=True):
            lines.append(f"P({child} | {parent} = {state}) = {', '.join(map(str, entries))}")

    kind, worlds = rng.choice(["none", "do", "likelihood", "belief", "event"]), []
    for a, b, c in itertools.product(range(3), repeat=3):
        world = {name: Fraction(STATES[name][i]) for name, i in zip("ABC", (a, b, c), strict=True)}
        middle = int(b == 1) if kind == "do" else second[a][b]
        weight = first[a] * middle * third[b][c] * ((2, 1, 5)[c] if kind == "likelihood" else 1)
        worlds.append([world, weight, c])
    bound = g(rng.choice(worlds)[0])
    totals = [sum(weight for _, weight, c in worlds if c == state) for state in range(3)]
    for one in worlds:
        if kind == "belief":
            one[1] *= Fraction((2, 3, 5)[one[2]], 10) / totals[one[2]]
        if kind == "event":
            one[1] *= g(one[0]) >= bound
    given = {
        "none": "",
        "do": " | do(B = 0.2)",
        "likelihood": " | likelihood(C: 1 2, 2 1, 1/3 5)",
        "belief": " | belief(C: 1 0.2, 2 0.3, 1/3 0.5)",
        "event": f" | {other} >= {bound}",
    }[kind]

    def mean(function):
        return sum(function(world) * weight for world, weight, _ in worlds) / sum(w for _, w, _ in worlds)

    def value(world):
        return f(world) + y(world)

    sign = rng.choice(list(SIGNS))
    expected = {
        f"E[{asked} + Y{given}]": mean(value),
        f"Var({asked} + Y{given})": mean(lambda w: value(w) ** 2) - mean(value) ** 2,
        f"P({asked} {sign} Y{given})": mean(lambda w: int(SIGNS[sign](f(w), y(w)))),
        f"P(0 < Y <= 2{given})": mean(lambda w: int(0 < y(w) <= 2)),
    }
    model = bm.bayesnet("\n".join(lines))
    for copy in (model, bm.bayesnet(model.source)):
        for question, right in expected.items():
            assert float(copy.ask(question)) == pytest.approx(float(right), rel=1e-9, abs=1e-12), question


@pytest.mark.parametrize("seed", range(30))
def test_formulas_agree_with_enumeration(seed):
    check_random_case(seed)


def check_random_range(seed):
    rng = np.random.default_rng(seed)
    prior, means, deviations = 0.3, rng.uniform(-5, 5, 2).round(2), rng.uniform(0.5, 4, 2).round(2)
    rates = rng.uniform(0.1, 30, 2).round(2)
    rows = zip(("S", "not S"), means, deviations, rates, strict=True)
    model = bm.bayesnet(
        f"P(S) = {prior}\n"
        + "".join(f"P(X | {s}) = normal({m}, {d})\nP(N | {s}) = poisson({r})\n" for s, m, d, r in rows)
    )
    low, most = round(rng.uniform(-8, 8), 1), int(rng.integers(1, 30))
    high = round(low + rng.uniform(0.1, 6), 1)
    extra, weights = [
        ("", [prior, 1 - prior]),
        (", do(S)", [1, 0]),
        (", likelihood(S: yes 3, no 1)", [3 * prior, 1 - prior]),
    ][seed % 3]
    a, b = (low - means) / deviations, (high - means) / deviations
    inside = np.where(a > 0, stats.norm.sf(a) - stats.norm.sf(b), stats.norm.cdf(b) - stats.norm.cdf(a))
    counts = np.arange(most + 1, 300)[:, None]
    tail = stats.poisson.pmf(counts, rates)
    posterior = weights * inside * tail.sum(axis=0)
    chance, posterior = posterior.sum() / sum(weights), posterior / posterior.sum()
    x, spread = stats.truncnorm.stats(a, b, means, deviations)
    n, square = ((counts**power * tail).sum(axis=0) / tail.sum(axis=0) for power in (1, 2))
    ranges = f"{low} < X < {high}, N > {most}"
    expected = {
        f"P(S | {ranges}{extra})": posterior[0],
        f"P({ranges}{extra.replace(',', ' |', 1)})": chance,
        f"E[X * N + S | {ranges}{extra}]": posterior @ (x * n) + posterior[0],
        f"Var(2X - N | {ranges}{extra})": posterior @ (4 * (spread + x**2) - 4 * x * n + square)
        - (posterior @ (2 * x - n)) ** 2,
    }
    for question, right in expected.items():
        assert float(model.ask(question)) == pytest.approx(right, rel=1e-7), question


@pytest.mark.parametrize("seed", range(15))
def test_ranges_agree_with_scipy(seed):
    check_random_range(seed)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("P(Calls != 0 | Busy)", 1 - math.exp(-3)),
        ("P(Calls in (0, 2) | not Busy)", 1.5 / math.e),
        ("P(Calls = 2 | Calls >= 2, Busy)", stats.poisson.pmf(2, 3) / stats.poisson.sf(1, 3)),
        ("P(Calls < 0)", 0),
        ("P(Temp < 67 or Temp > 79 | Busy)", 2 * stats.norm.sf(1)),
        ("P(not 67<Temp<79 | Busy)", 2 * stats.norm.sf(1)),
        ("P(Temp > 85 | Temp > 79, Busy)", stats.norm.sf(2) / stats.norm.sf(1)),
        ("P(Temp > 253 | Busy)", stats.norm.sf(30)),
        ("E[(Temp - 73)^4 | Busy]", 3 * 6**4),
        ("E[(Temp - 73)^3 | Busy]", 0),
        ("Var(Calls)", 1.5 + 0.75),
        ("SD(Temp + 1e9 | Busy)", 6),
        ("E[Temp | Temp = 66]", 66),
    ],
)
def test_ranges_and_moments_of_leaves(question, expected):
    assert float(bm.bayesnet(SHOP).ask(question)) == pytest.approx(expected, rel=1e-9, abs=0)


def test_a_range_too_far_out_for_a_float_still_weighs_the_classes():
    model = bm.bayesnet("P(S) = 0.5\nP(X | S) = normal(0, 1)\nP(X | not S) = normal(0.01, 1)")
    odds = math.exp(stats.norm.logsf(100) - stats.norm.logsf(99.99))
    assert float(model.ask("P(S | X > 100)")) == pytest.approx(odds / (1 + odds))


def test_samples_follow_a_range():
    rows = bm.bayesnet(SHOP).ask("sample 4000 | Busy, Temp > 85, Calls != 3").to_pandas()
    assert stats.kstest(rows["Temp"], stats.truncnorm(2, np.inf, 73, 6).cdf).pvalue > 0.001
    share = stats.poisson.pmf(2, 3) / (1 - stats.poisson.pmf(3, 3))
    assert (rows["Calls"] == 2).mean() == pytest.approx(share, abs=0.03)
    assert 3 not in set(rows["Calls"])


def test_a_hundred_dice_add_up_and_their_product_is_refused():
    names = [f"D{i}" for i in range(100)]
    dice = f"{', '.join(names)}: 1..6\n" + "".join(f"P({name}) = uniform\n" for name in names)
    model = bm.bayesnet(f"{dice}Sum = {' + '.join(names)}")
    chances = np.ones(1)
    for _ in names:
        chances = np.convolve(chances, np.full(6, 1 / 6))
    assert float(model.ask("P(Sum = 330)")) == pytest.approx(chances[230])
    assert float(model.ask("Var(Sum)")) == pytest.approx(3500 / 12)
    with pytest.raises(bm.LimitError) as caught:
        bm.bayesnet(f"{dice}Product = {' * '.join(names)}")
    assert caught.value.line == 102


def test_a_gate_counts_hundreds_of_inputs():
    names = [f"A{i}" for i in range(200)]
    cell = "".join(f"P({name}) = 0.1\n" for name in names) + f"Top = at least 25 of {', '.join(names)}"
    model = bm.bayesnet(cell)
    assert float(model.ask("P(Top)")) == pytest.approx(stats.binom.sf(24, 200, 0.1))
    assert float(model.ask("P(Top | A7)")) == pytest.approx(stats.binom.sf(23, 199, 0.1))


@pytest.mark.parametrize(
    ("cell", "question", "expected"),
    [
        ("K ~ binomial(2000, 0.3)", "P(K <= 580)", stats.binom.cdf(580, 2000, 0.3)),
        ("B: 0.2, 0.5\nP(B) = uniform\nK ~ binomial(3, B)", "P(B = 0.2 | K = 3)", 0.008 / 0.133),
        ("N ~ binomial(4, 0.5)\nK ~ binomial(N, 0.5)", "P(K = 1)", stats.binom.pmf(1, 4, 0.25)),
        ("R: 1, 3\nP(R) = uniform\nN ~ poisson(R)\nX ~ normal(R, 1)", "E[N * X]", 5),
        ("sample ~ normal(1, 2)", "E[sample^2]", 5),
        ("L: low, high\nP(L) = uniform\nP(F | L) = noisyor L = high 0.5, leak 0.2", "P(F)", 0.4),
        (DICE + "Sum = D1+D2\nP(Win | Sum >= 8) = 0.6\nP(Win | Sum < 8) = 0", "P(Win)", 0.25),
        (DICE + "Twice = 2 * Mean\nMean = (D1 + D2) / 3", "P(Twice > 14/3)", 15 / 36),
        ("a-b: 1, 2\nP(a-b) = uniform\nc: 1, 5\nP(c) = uniform", "E[2 * a-b-c]", 0),
        ("X: 1-2, a+b=c\nP(X) = 0.3, 0.7", "P(a+b=c) - P(X = 1-2)", 0.4),
        ("P(X, Y):\n  1, 2: 0.5\n  3, 5: 0.5\nZ = X * Y", "E[Z] - E[X] E[Y]", 1.5),
        ("data:\n  a b\n  1 2\n  2 2\n  2 5\na -> b\nsmooth none\nS = a+b", "E[S]", 14 / 3),
        ("data:\n  c n\n  x 1\n  y 4\nP(n | c = x) = poisson(1)\nP(n | c = y) = poisson(2)", "E[n]", 1.5),
    ],
)
@pytest.mark.filterwarnings("ignore:A .bayes file")
def test_it_runs_as_written_and_after_saving(cell, question, expected, tmp_path):
    model = bm.bayesnet(cell)
    assert float(model.ask(question)) == pytest.approx(expected)
    for name in ("model.json", "model.bayes"):
        model.save(tmp_path / name)
        assert float(bm.load(tmp_path / name).ask(question)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("cell", "last", "says"),
    [
        ("P(Sky) = sunny 0.7, cloudy 0.3", "Y = Sky + 1", "not a number"),
        ("P(Sky) = sunny 0.7, cloudy 0.3", "E[Sky]", "not a number"),
        (DICE, "Y = D1 / (D2 - 1)", "can be 0"),
        (DICE, "P(D1 / (D2 - 1) > 1)", "can be 0"),
        (DICE, "Y = Y + D1", "cycle"),
        (DICE, "Y = D1 + D3", "D3 is not a variable"),
        (DICE, "E[D1^0.5]", "raised"),
        (DICE, "E[D1^99999]", "digits"),
        (DICE, "P(D1 = 1-3)", "not a state"),
        (DICE, "P(Heads | D1) = D1", "not a probability"),
        (DICE, "approximate E[D1]", "no moment"),
        (DICE + "Y: 1..3", "Y = D1 + D2", "can be 4"),
        ("P(A) = 0.5", "K ~ binomial(10, 1.2)", "not a probability"),
        ("P(A) = 0.5", "K ~ binomial(2.5, 0.5)", "number of trials"),
        ("P(A) = 0.5", "K ~ binomial(1e9, 0.5)", "past the limit"),
        ("P(A) = 0.5", "N ~ poisson(-1)", "cannot be a Poisson"),
        ("P(A) = 0.5", "T = at least 2 of A", "only 1"),
        (SHOP, "P(Many | Calls = 1) = 0.5", "cannot be a parent"),
        (SHOP, "P(Busy | Calls = 1.5)", "cannot be 1.5"),
        (SHOP, "P(Busy or Temp > 70)", "compared with numbers"),
        (SHOP, "P(Busy | Temp > 70, Temp < 60)", "impossible"),
        (SHOP, "E[1 / Calls]", "and no more"),
    ],
)
def test_nonsense_is_an_error_at_its_line(cell, last, says):
    text = f"{cell.strip()}\n{last}"
    with pytest.raises(bm.BayesError, match=says) as caught:
        run_cell(text, "bayesnet", {})
    assert caught.value.line == text.count("\n") + 1


def test_the_working_shows_each_sum():
    text = str(bm.bayesnet(DICE).ask("explain SD(D1 | D1 <= 2)"))
    for step in ("1 × 0.5 + 2 × 0.5", "1² × 0.5 + 2² × 0.5", "2.5 − 1.5²", "√(0.25"):
        assert step in text
    assert "3 × 0.25 + 1 × 0.75" in str(bm.bayesnet(SHOP).ask("explain E[Calls]"))
    assert f"{stats.poisson.sf(2, 3):.4f}" in str(bm.bayesnet(SHOP).ask("explain P(Calls > 2)"))


def test_a_distribution_over_numbers_has_its_mean():
    assert "mean 7 · sd 2.415" in str(bm.bayesnet(DICE + "Sum = D1 + D2").ask("P(Sum)"))
    assert "mean 1.5 · sd 1.5" in str(bm.bayesnet(SHOP).ask("P(Calls)"))


@pytest.mark.parametrize(
    ("question", "typed", "slip"),
    [
        ("SD(X)", "1.36", "variance for sd"),
        ("Var(X)", "1.166", "sd for variance"),
        ("Var(X)", "4.6", "mean not subtracted"),
        ("E[X^2]", "3.24", "formula of the means"),
        ("E[X]", "1", "mode for mean"),
        ("E[X]", "7/3", "values not weighted"),
        ("E[X | X > 1]", "1.8", "evidence ignored"),
    ],
)
def test_a_quiz_names_the_slip(question, typed, slip):
    item = bm.bayesnet("P(X) = 1 0.6, 2 0.2, 4 0.2").ask(f"quiz {question}").result
    assert item.check(typed).misconception == slip


def test_a_count_is_ranked_by_what_it_tells():
    joint = stats.poisson.pmf(np.arange(60), [[3], [1]]) * [[0.25], [0.75]]
    bits = stats.entropy([0.25, 0.75], base=2) + stats.entropy(joint.sum(axis=0), base=2)
    bits -= stats.entropy(joint.ravel(), base=2)
    assert bm.bayesnet(SHOP).ask("informative Busy").to_pandas()["bits"]["Calls"] == pytest.approx(bits)


def test_a_bin_counts_as_its_weighted_mean(tmp_path):
    rows = "data:\n  age c n\n  10 a 1\n  14 a 3\n  40 a 1\n  50 b 1\n  ? b 1\n"
    model = bm.bayesnet(rows + "weight n\nc -> age\nbins age at 18\nsmooth none")
    assert float(model.ask("E[age | c = a]")) == pytest.approx(0.8 * 13 + 0.2 * 45)
    model.save(tmp_path / "model.json")
    with pytest.raises(bm.QuestionError, match="training rows"):
        bm.load(tmp_path / "model.json").ask("E[age]")


def test_the_likeliest_dice_behind_a_sum_are_found():
    names = [f"D{i}" for i in range(15)]
    dice = f"{', '.join(names)}: 1..3\n" + "".join(f"P({name}) = 0.2, 0.5, 0.3\n" for name in names)
    best = bm.bayesnet(f"{dice}Sum = {' + '.join(names)}").ask("map | Sum = 33")
    assert sorted(best[name] for name in names) == ["2"] * 12 + ["3"] * 3


def test_a_box_in_the_graph_shows_the_mean():
    graph = bm.bayesnet(DICE + "Sum = D1 + D2").ask("show graph | D1 = 6").result.graph
    (picture,) = [block for block in graph.blocks(False) if isinstance(block, Picture)]
    assert "mean 9.5" in (picture.svg if isinstance(picture.svg, str) else picture.svg())


def test_arithmetic_keeps_probabilities_that_a_float_would_lose():
    model = bm.bayesnet("P(Heads) = 1/2")
    assert float(model.ask("P(1000000 times Heads) / P(1000003 times Heads)")) == pytest.approx(8)
    assert float(model.ask("P(1080 times Heads) * 2^1000")) == pytest.approx(2.0**-80, rel=1e-9, abs=0)
    assert "8.710e-603" in repr(model.ask("P(Heads)^2000"))


def test_a_state_that_is_a_number_may_be_spelled_as_a_fraction_or_a_decimal():
    model = bm.bayesnet("X: 1/4, 0.5, 3\nP(X) = 0.2, 0.3, 0.5")
    assert float(model.ask("P(X = 0.25)")) == pytest.approx(0.2)
    assert float(model.ask("P(X in (1/2, 6/2))")) == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ("E[Calls | belief(A = 0.5)]", "= was not expected"),
        ("E[t]", "E at the time t"),
        ("E[Calls(Calls - 1)]", "needs its sign"),
        ("Var((A + 1)(B + 1))", "needs its sign"),
        ("E[max(A, B) +]", "was not expected"),
        ("P(at most 1 of A, B)", "only `at least`"),
        ("P(A | 2 times (Calls = 1))", "`times` cannot repeat it"),
        ("P(A | do(Calls = 1))", "cannot set it"),
        ("P(A > Calls)", "cannot be compared"),
        ("P(Calls > A)", "only be compared with numbers"),
    ],
)
def test_a_student_is_told_the_real_cause(question, cause):
    with pytest.raises(bm.BayesError, match=cause):
        bm.bayesnet("P(A) = 0.5; P(B) = 0.5; Calls ~ poisson(2)").ask(question)


def test_a_root_is_written_as_a_power_and_bracketed_under_another():
    page = bm.bayesnet("P(A) = 0.25").ask("(P(A)^0.5)^3").page()
    assert page.text() == "(P(A)^0.5)³ = (0.2500^0.5)³ = 0.1250"
    assert "(0.2500^{0.5})^{3}" in page.latex().replace(" ", "")
