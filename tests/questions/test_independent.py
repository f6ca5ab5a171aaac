"""`independent` in a network: the numbers decide. Checked against enumeration in fractions."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from worked import shown

import bayesmagic as bm

DIE = "Roll: 1..6\nP(Roll) = uniform\nEven = Roll in (2, 4, 6)\nLow = Roll <= 2\nHalf = Roll <= 3\n"


def independent(cell, question):
    return bool(bm.bayesnet(cell).ask(f"independent {question}"))


def test_the_die(tmp_path):
    model = bm.bayesnet(DIE)
    page = shown(model.ask("independent Even, Low"))
    assert page.startswith("Yes") and "the graph alone does not" in page and "Even ← Roll → Low" in page
    assert model.ask('quiz "?" independent Even, Low').result.check("yes").correct
    assert "P(Even, Half) = 0.1667, but P(Even) P(Half) = 0.2500" in shown(
        model.ask("independent Even, Half")
    )
    model.save(tmp_path / "die.bif")
    assert bm.load(tmp_path / "die.bif").ask("independent Even, Low")
    assert not independent("Roll -> Even, Low", "Even, Low")


def test_random_networks_with_coincidences():
    """Entries are drawn from so few values that open paths often cancel."""
    rng, cancelled = np.random.default_rng(0), 0
    for _ in range(300):
        parents = [[p for p in range(v) if rng.random() < 0.5] for v in range(5)]
        values = [Fraction(1, 3), Fraction(2, 3), Fraction(1, 3), Fraction(int(rng.integers(2)))]
        tables = [
            {row: rng.choice(values) for row in itertools.product((0, 1), repeat=len(its))} for its in parents
        ]
        lines = ["V0, V1, V2, V3, V4: yes, no"]
        for v, table in enumerate(tables):
            for row, p in table.items():
                given = ", ".join(f"V{u} = {('no', 'yes')[s]}" for u, s in zip(parents[v], row, strict=True))
                lines.append(f"P(V{v}{' | ' if given else ''}{given}) = {p}")
        worlds = {}
        for world in itertools.product((0, 1), repeat=5):
            chances = (tables[v][tuple(world[p] for p in parents[v])] for v in range(5))
            worlds[world] = math.prod(p if s else 1 - p for p, s in zip(chances, world, strict=True))
        order = rng.permutation(5).tolist()
        count = int(rng.integers(2, 4))
        asked, given = order[:count], order[count : rng.integers(count, 6)]

        def chance(world, variables, worlds=worlds):
            return sum(p for other, p in worlds.items() if all(other[v] == world[v] for v in variables))

        expected = all(
            chance(world, asked + given) * chance(world, given) ** (count - 1)
            == math.prod(chance(world, [v, *given]) for v in asked)
            for world in worlds
            if not any(world[v] for v in order[count + len(given) :])
        )
        question = " | ".join(", ".join(f"V{v}" for v in part) for part in (asked, given) if part)
        answer = bm.bayesnet("\n".join(lines)).ask(f"independent {question}")
        assert bool(answer) == expected
        cancelled += "the graph alone does not" in repr(answer)
    assert cancelled > 20


def test_a_dependence_of_any_size_counts():
    chain = ["P(X0) = 0.5", *(f"P(X{i + 1} | X{i}) = 0.51\nP(X{i + 1} | not X{i}) = 0.5" for i in range(200))]
    assert "too weak to print" in shown(bm.bayesnet("\n".join(chain)).ask("independent X0, X200"))
    chain[100] = chain[100].replace("0.51", "0.5")
    assert independent("\n".join(chain), "X0, X200")
    assert not independent("P(A) = 0.5\nP(B | A) = 0.5000000000001\nP(B | not A) = 0.5", "A, B")
    assert not independent("P(A) = 1e-200\nP(B | A) = 2e-200\nP(B | not A) = 1e-200", "A, B")
    assert bm.bayesnet("P(A) = 0.5\nP(B | A) = $p\nP(B | not A) = 0.3", p=0.1 * 3).ask("independent A, B")


def test_one_state_after_the_bar_means_in_that_state():
    cell = "P(A) = 0.3\nP(On) = 0.5\nP(B | A, On):\n  yes, yes: 0.9\n  *, *: 0.2"
    assert independent(cell, "A, B | not On") and independent(cell, "A, B | do(not On)")
    for given in ("On", "On = yes", "do(On = *)", "likelihood(On: yes 0.1, no 0.9)"):
        assert not independent(cell, f"A, B | {given}")


def test_gaussian_leaves():
    cell = "P(A) = 0.5\nP(B) = 0.5\nP(X | A, B):\n  yes, yes: normal(0, 1)\n"
    cell += "  no, no: normal(0, 1)\n  *, *: normal(0, 2)"
    assert independent(cell, "A, X")
    assert not independent(cell, "A, X | B")
    assert not independent(cell.replace("P(B) = 0.5", "P(B) = 0.4"), "A, X")
    assert not independent(cell, "A, B | X") and not independent(cell, "A, B | X = 3")
    cell = cell.replace("no, no", "yes, no")
    assert independent(cell, "A, B | X") and independent(cell, "A, B | X = 3")


def test_learned_tables_are_compared_as_they_are():
    cell = "data:\n  A, B, n\n  yes, yes, 10\n  yes, no, 20\n  no, yes, 20\n  no, no, 40\nweight n\nA -> B\n"
    assert independent(cell + "smooth none", "A, B")
    assert "may be chance" in shown(bm.bayesnet(cell).ask("independent A, B"))


def test_many_variables_need_no_table_of_them_all():
    effects = [f"E{i}" for i in range(60)]
    cell = "P(C) = 0.3\n" + "".join(f"P({e} | C) = 0.6\nP({e} | not C) = 0.4\n" for e in effects)
    assert not independent(cell, f"E0, E1 | {', '.join(effects[2:])}")
    assert not independent(cell, ", ".join(effects))
    assert independent(cell + DIE, f"Even, Low | {', '.join(effects)}")
    with pytest.raises(bm.LimitError, match="a path between them is open"):
        independent(cell.replace("0.6", "0.4"), ", ".join(effects))
