"""Written models: every way of typing a table gives the numbers that were meant."""

import itertools
import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from oracle import random_network

import bayesmagic as bm
from bayesmagic.compiler.examples import example_names
from bayesmagic.language.parser import parse_cell

AB = "P(A) = 0.5\nP(B) = 0.25\n"
SKY = "P(Sky) = sunny 0.5, cloudy 0.3, rainy 0.2\n"
LUNG = "use example lung\n"

# (definitions, question, its answer by hand)
CELLS = [
    *((f"P(A) = {text}", "P(A)", 0.25) for text in ["0.25", ".25", "1/4", "1 / 4", "25%", "25 %", "+2.5e-1"]),
    *((f"P(A) = {text}", "P(A)", 0.25) for text in ["0.25, 0.75", "<0.25, 0.75>", "[.25,.75]", "no 0.75"]),
    ("P(A) = true: 0.25, false: 0.75", "P(A = yes)", 0.25),
    ("  \tPr( A ) == 0.25  # a comment\r\n\r\n", "p(a) = ?", 0.25),
    ("P(~A) = 0.25", "P(¬¬A)", 0.75),
    (AB, "P(A ∧ !B)", 0.375),
    (AB, "P(A AND NOT B)", 0.375),
    (AB, "P(A ∪ B) - P(A ∩ B)", 0.5),
    (AB, "P(not A and B or A and not B)", 0.5),
    (AB, "P(A or B, not A)", 0.125),
    (AB, "P(not (A, B))", 0.875),
    (AB, "1-P(B)", 0.75),
    (AB, "P(A)/2/4", 0.0625),
    (AB, "(P(A) + 1/2) * P(B) - 10%", 0.15),
    (SKY, "P(Sky ≠ sunny)", 0.5),
    (SKY, "P(Sky not in (sunny, Rainy))", 0.3),
    (SKY + "P(W | sunny) = 0.1\nP(W | not sunny) = 0.9", "P(W)", 0.5),
    (SKY + "P(W | Sky in (sunny, rainy)) = 0.1\nP(W | Sky = Cloudy) = 1", "P(W)", 0.37),
    (SKY + "P(W | Sky = *) = 0.1", "P(W)", 0.1),
    ("Sky: sunny, cloudy\nP(sunny) = 0.7", "P(cloudy)", 0.3),
    ("P(Sky):\n  sunny: 0.7\n  cloudy: 0.3\nP(W | sunny) = 0\nP(W | cloudy) = 1", "P(W)", 0.3),
    ("P(Die = fair) = 0.75\nP(C | Die = fair) = 0\nP(C | Die = loaded) = 1", "P(C)", 0.25),
    ("P(Coin) = H 0.6, T 0.4", "P(T)", 0.4),
    ("P(D) = 0.1\nP(T | D):\n  T: 0.9\n  F: 0.2", "P(T)", 0.27),
    ("P(Grade) = A 0.6, B 0.4\nP(C | A) = 1\nP(C | ~A) = 0\nP(A) = 0.1", "P(C)", 0.1),
    ("P(G) = AA 0.5, Aa 0.3, aa 0.2", "P(Aa)", 0.3),
    ("P(a) = 0.2\nP(A) = 0.7", "P(A and not a)", 0.56),
    ("P(Rain) = 0.2\nP(wet | rain) = 1\nP(Wet | not RAIN) = 0.5", "P(WET)", 0.6),
    (AB + "P(C | A, B) = 1\nP(C | not B, A) = 0.5\nP(C | not A and B = *) = 0", "P(C)", 0.3125),
    (AB + "P(C | A, B):\n  yes, *: 1\n  *, yes: 0.5\n  *, *: 0", "P(C)", 0.5625),
    (AB + "P(not C | A, B = yes):\n  *: 1\nP(C | A, not B):\n  *: 1", "P(C)", 0.75),
    (AB + "P(C | A and B):\n  A, b: 1\n  not A, B: 0.5\n  A = *, ~B: 0", "P(C)", 0.1875),
    ('X: a, ""\nP(X) = 0.2, 0.8', 'P(X = "")', 0.8),
    ("P(X) = a 0.33, b 0.33, c 0.33", "P(a)", 1 / 3),
    ("X: a, b, c\nP(X) = b 1", "P(b)", 1),
    ("Roll: -2..3\nP(Roll) = uniform", "P(Roll >= -1 and Roll<2)", 0.5),
    ("X: <=30, 31…40, 40.5+, Asy/Patch, $5\nP(X) = uniform", "P(X<=30 or 31…40 or X==40.5+ or X = $5)", 0.8),
    ("\"Wet grass\": “very wet”, 'a # b'\nP(‘Wet grass’) = 0.4, 0.6", 'P("Wet grass" = "a # b")', 0.6),
    ('"a\\"b": "x\\\\", "*"\nP("a\\"b") = 0.4, 0.6', 'P("a\\"b" = "*")', 0.6),
    ("P(बारिश) = 0.2\nP(x-ray.2 | बारिश) = 1\nP(x-ray.2 | ¬बारिश) = 0\n雨 = x-ray.2", "P(雨)", 0.2),
    (
        "class: a, b\nclass → text\nP(class) = uniform\nP(text | a) = 1\nP(text | b) = 0\nshow = text or b",
        "P(show)",
        1,
    ),
    ("P(notes) = 0.2\nP(order) = 0.5\nP(P) = 0.5\nP(do) = 1", "P(notes and order and P | do)", 0.05),
    (SKY + "Dry = Fair and not rainy\nFair = Sky != cloudy", "P(Dry)", 0.5),
    ("P(leak) = 1\nP(Wet | leak) = noisyor leak 0.5, leak 0.2", "P(Wet)", 0.6),
    ("A, F: no, yes\nP(A) = 0.9, 0.1\nP(F | A) = noisy-or A 1/2", "P(F)", 0.05),
    ("P(A, B) = 0.1\nP(A, ~B) = 0.2\nP(~B, ~A) = 0.7", "P(B | A)", 1 / 3),
    ("P(A, B):\n  x, u: 0.4\n  y, v: 0\n  *, *: 0.3\nF = not E\nE = x or u", "P(E) - P(F)", 1),
    ("bins Age at 18\nP(Age) = 0.2, 0.8", "P(Age = 30)", 0.8),
    ("P(C) = 0.5\nP(T | C) = normal(0, 1)\nP(T | not C) = normal(0, variance 4)", "P(C | T = 0)", 2 / 3),
    (LUNG + "P(Emphysema | Smoker) = 1", "P(Emphysema)", 0.335),
    (LUNG + "P(lungcancer | Smoker, FamilyHistory):\n  no, yes: 1", "P(LungCancer)", 0.346),
    (LUNG + "P(Cough | Smoker) = 1\nP(Cough | not Smoker) = 0", "P(Cough)", 0.3),
    (LUNG + "Smoker -> FamilyHistory\nP(FamilyHistory | Smoker):\n  y: 1\n  n: 0", "P(FamilyHistory)", 0.3),
    ("use example student\nP(l1 | g3) = 1", "P(l1 | g3) + P(l1 | g1)", 1.9),
]


@pytest.mark.parametrize(("cell", "question", "expected"), CELLS, ids=lambda value: str(value)[-30:])
def test_what_is_written_is_what_is_answered(cell, question, expected):
    assert float(bm.bayesnet(cell).ask(question)) == pytest.approx(expected, abs=1e-12)


def typed_out(network, rng):
    """The network's definitions, shuffled, with each table in a style picked at random."""
    statements = [f"{one.name}: {', '.join(one.states)}" for one in network.variables]
    for v, variable in enumerate(network.variables):
        parents, style = rng.permutation(network.parents[v]).astype(int).tolist(), rng.integers(4)
        block = [f"P({variable.name} | {', '.join(network.names[p] for p in parents)}):"]
        for states in itertools.product(*(range(network.sizes[p]) for p in parents)):
            row = network.cpds[v].values[tuple(states[parents.index(p)] for p in network.parents[v])].tolist()
            given = ", ".join(
                f"{network.names[p]} = s{state}" for p, state in zip(parents, states, strict=True)
            )
            bar, order = f" | {given}" * bool(parents), rng.permutation(len(row))
            named = ", ".join(f"s{state} {row[state]}" for state in order)
            if style == 0:
                statements += [f"P({variable.name} = s{state}{bar}) = {row[state]}" for state in order[1:]]
            elif style == 1 or not parents:
                statements.append(f"P({variable.name}{bar}) = {named}")
            else:
                keys = ", ".join(f"s{state}" for state in states)
                block.insert(1, f"    {keys}: {named if style == 2 else ', '.join(map(str, row))}")
        statements += ["\n".join(block)] * (len(block) > 1)
    return "\n".join(rng.permutation(statements))


@pytest.mark.parametrize("seed", range(20))
def test_any_style_and_order_gives_the_same_tables(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng, most_states=4)
    built = bm.bayesnet(typed_out(network, rng)).core
    for v, name in enumerate(network.names):
        u = built.index(name)
        axes = [built.parents[u].index(built.index(network.names[p])) for p in network.parents[v]]
        assert built.cpds[u].values.transpose([*axes, -1]) == pytest.approx(network.cpds[v].values, abs=1e-12)


@pytest.mark.parametrize("seed", range(10))
def test_the_first_matching_row_wins(seed):
    rng = np.random.default_rng(seed)
    patterns = [tuple(keys) for keys in rng.choice(["0", "1", "2", "*"], (8, 3)).tolist()]

    def first_match(among, index):
        return next(
            keys for keys in among if all(k in ("*", str(i)) for k, i in zip(keys, index, strict=True))
        )

    patterns.append(("*",) * 3)
    used = {first_match(patterns, index) for index in np.ndindex(3, 3, 3)}  # any other row is a mistake
    rows = {keys: int(rng.integers(100)) / 100 for keys in patterns if keys in used}
    lines = "".join(f"    {', '.join(keys)}: {chance}\n" for keys, chance in rows.items())
    priors = "".join(f"P({name}) = uniform\n" for name in "ABC")
    table = bm.bayesnet(f"A, B, C: 0..2\n{priors}P(D | A, B, C):\n{lines}").core.cpds[3].values
    for index in np.ndindex(3, 3, 3):
        assert table[index][0] == rows[first_match(rows, index)]


@pytest.mark.parametrize("count", [3, 15])
def test_noisy_or_is_one_minus_the_chance_that_every_cause_fails(count):
    effects = [(i + 1) / 20 for i in range(count)]
    cell = "".join(f"P(C{i}) = 0.3\n" for i in range(count))
    cell += f"P(E | {', '.join(f'C{i}' for i in range(count))}) = noisyor leak 0.01, "
    cell += ", ".join(f"C{i} {effect}" for i, effect in reversed(list(enumerate(effects))))
    expected = 1 - 0.99 * (1 - effects[0]) * math.prod(1 - 0.3 * effect for effect in effects[1:])
    assert float(bm.bayesnet(cell).ask("P(E | C0)")) == pytest.approx(expected)


def test_numbers_are_kept_exactly_and_rescaling_is_told():
    model = bm.bayesnet("P(A) = 1/3\nP(X) = a 0.33, b 0.33, c 0.33").core
    assert model.cpds[0].fraction((1,)) == Fraction(2, 3)
    assert model.cpds[1].fraction((0,)) == Fraction(1, 3)
    assert model.notes == ("P(X) summed to 0.99 and was rescaled.",)


@pytest.mark.parametrize("p", [0.25, np.float32(0.25), Fraction(1, 4), Decimal("0.25"), np.array(0.25)])
def test_a_python_number_of_any_type(p):
    assert bm.bayesnet("P(A) = $p", p=p).core.cpds[0].fraction((0,)) == Fraction(1, 4)


def test_python_values_stand_for_states_and_are_never_read_as_cell_text():
    cell = "X: 1..$n\nP(X) = $t, $t, $t\nY: b, $odd\nP(Y = $odd) = 0.2\nP(A) = 0.1\n"
    checks = "expect P(X = $one) is 1/3\nexpect P(A = $flag) is 0.1"
    model = bm.bayesnet(cell + checks, n=3, t=1 / 3, odd='*) "b', one=1.0, flag=True)
    assert model.states("Y") == ("b", '*) "b')
    assert not model.core.notes


def test_use_leaves_the_first_model_and_the_other_tables_alone():
    lung = bm.example("lung")
    changed = bm.bayesnet("use lung\nP(Smoker) = 0.1", lung=lung)
    assert (lung.posterior("Smoker")["yes"], changed.posterior("Smoker")["yes"]) == pytest.approx((0.3, 0.1))
    assert [a is b for a, b in zip(lung.core.cpds, changed.core.cpds, strict=True)].count(False) == 1


def test_a_bare_graph_takes_its_states_from_later_tables():
    graph = bm.bayesnet("Sky -> Wet")
    model = bm.bayesnet(
        "use graph\nP(Sky) = sun 0.9, rain 0.1\nP(Wet | Sky):\n sun: 0\n rain: 1", graph=graph
    )
    assert model.posterior("Wet")["yes"] == pytest.approx(0.1)


def test_the_class_of_written_tables_is_their_parent():
    cell = "P(Free | Spam) = 0.8\nP(Free | not Spam) = 0.1\nP(Spam) = 0.2\nexpect classify Free is yes"
    model = bm.naivebayes(cell).core
    assert model.names[model.target] == "Spam"


def test_evidence_from_python():
    model = bm.bayesnet(SKY + AB + "E = A or B")
    assert model.probability({"sky": "Sunny", "A": True, "B": None, "E": float("nan")}) == pytest.approx(0.25)
    assert model.probability({"Sky": ["sunny", "rainy"], "B": 0}) == pytest.approx(0.525)
    assert model.posterior("A", {"A or B": True})["yes"] == pytest.approx(0.8)
    assert model.posterior("A", {"do(E)": "yes"})["yes"] == pytest.approx(0.5)
    with pytest.raises(bm.BayesError, match="did you mean Sky"):
        model.probability({"Skyy": True})


def test_a_file_uses_its_neighbour_asks_nothing_and_cannot_use_itself(tmp_path):
    (tmp_path / "a.bayes").write_text(f'%%bayesnet a\nP(A) = 0.2\nsave "{tmp_path / "out.bif"}"')
    (tmp_path / "b.bayes").write_text('use "a.bayes"\nB = not A')
    (tmp_path / "c.bayes").write_text('\nuse "c.bayes"')
    assert bm.load(tmp_path / "b.bayes").posterior("B")["yes"] == pytest.approx(0.8)
    assert not (tmp_path / "out.bif").exists()
    with pytest.raises(bm.BayesError, match=r"c\.bayes, line 2: .* itself"):
        bm.bayesnet("use $path", path=tmp_path / "c.bayes")


def test_a_windows_path_keeps_its_backslashes():
    assert parse_cell(r'data "C:\new\rows.csv"').definitions[0].source.name == r"C:\new\rows.csv"


# Figures printed in the books that the examples come from.
PUBLISHED = {
    "asia": "P(dysp) is 0.436",
    "burglary": "P(Burglary | JohnCalls, MaryCalls) is 0.284",
    "sprinkler": "P(Sprinkler | WetGrass) is 0.430",
    "student": "P(l1 | i0) is 0.389",
    "lung": "P(LungCancer | FamilyHistory, Smoker) is 0.8",
    "buys_computer": "P(age <= 30 | buys_computer) is 0.222\nsmooth none",
    "weather": "P(play | sunny, cool, high, windy) is 0.205\nsmooth none",
    "weather_numeric": "P(play | sunny, temperature = 66, humidity = 90, windy) is 0.208\nsmooth none",
}


@pytest.mark.parametrize("name", example_names())
def test_an_example_gives_its_published_figure(name):
    assert bm.bayesnet(f"use example {name}\nexpect {PUBLISHED[name]}").variables
