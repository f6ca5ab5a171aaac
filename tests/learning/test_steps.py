"""`from written`, `steps` and `show steps`, against EM and hill climbing written out plainly here."""

import itertools
import math
import pickle
import re

import numpy as np
import oracle
import pandas as pd
import pytest
from scipy.stats import norm

import bayesmagic as bm
from bayesmagic.api import Model
from bayesmagic.errors import BayesError
from bayesmagic.learning.structure import search
from bayesmagic.model.graph import topological_order

# Russell and Norvig's bags of sweets.
SWEETS = pd.DataFrame(list(itertools.product(["yes", "no"], repeat=3)), columns=["Cherry", "Red", "Hole"])
SWEETS["n"] = [273, 93, 104, 90, 79, 100, 94, 167]
TABLES = "P(Bag) = 0.6\n" + "".join(
    f"P({x} | Bag) = 0.6; P({x} | not Bag) = 0.4\n" for x in SWEETS.columns[:3]
)
LEARN = "data sweets\nweight n\nsmooth none\nlearn tables by em from written\n"


def bags(cell, **names):
    return bm.bayesnet(cell, sweets=SWEETS, **names)


def plain_em(steps):
    """P(Bag), and (bags, features) of chances."""
    x, prior, chances = (SWEETS.iloc[:, :3] == "yes").to_numpy(), 0.6, np.array([[0.6] * 3, [0.4] * 3])
    for _ in range(steps):
        joint = np.where(x[:, None], chances, 1 - chances).prod(axis=2) * [prior, 1 - prior]
        counts = joint / joint.sum(axis=1, keepdims=True) * SWEETS.n.to_numpy()[:, None]
        prior, chances = counts[:, 0].sum() / 1000, counts.T @ x / counts.sum(axis=0)[:, None]
    return prior, chances


def assert_after(model, steps):
    prior, chances = plain_em(steps)
    assert float(model.ask("P(Bag)")) == pytest.approx(prior, abs=1e-9)
    assert float(model.ask("P(Hole | not Bag)")) == pytest.approx(chances[1, 2], abs=1e-9)


@pytest.mark.parametrize("steps", [1, 2, 25])
def test_counted_steps_are_plain_em_from_the_written_tables(steps):
    assert_after(bags(f"{TABLES}{LEARN}steps {steps}"), steps)


def test_without_a_count_it_goes_on_to_the_same_limit():
    for method in ("em", "gradient"):
        model = bags(TABLES + LEARN.replace("by em", f"by {method}"))
        assert float(model.ask("P(Bag)")) == pytest.approx(plain_em(3000)[0], abs=1e-3)
        assert "add `steps 5`" in repr(model.ask("show steps"))


def test_a_model_that_is_used_is_a_start_and_one_step_follows_another():
    first = bags(f"use written\nhidden Bag\n{LEARN}steps 1", written=bm.bayesnet(TABLES))
    assert_after(first, 1)
    assert_after(bags(f"use first\n{LEARN}steps 1", first=first), 2)


def test_show_steps_has_the_books_figures():
    model = bags(f"{TABLES}{LEARN}steps 1")
    text = repr(model.ask("show steps"))
    assert re.search(r"Cherry, Red, Hole +273 +0\.8351", text)  # 0.6⁴ / (0.6⁴ + 0.4⁴)
    assert re.search(r"E-step 1.*−2,044.*612\.43.*M-step 1.*0\.6124.*0\.6684.*−2,021", text, re.S)
    assert "EM took 1 step, as asked" in repr(model)
    assert "leaves out 10 steps" in repr(bags(f"{TABLES}{LEARN}steps 25").ask("show steps"))


def test_the_model_is_saved_pickled_and_evaluated(tmp_path):
    model = bags(f"{TABLES}{LEARN}steps 2")
    model.save(tmp_path / "bags.json")
    opened = bm.load(tmp_path / "bags.json")
    assert_after(opened, 2)
    assert opened.ask("show steps").to_pandas().equals(model.ask("show steps").to_pandas())
    assert "M-step 2" in repr(pickle.loads(pickle.dumps(model)).ask("show steps"))
    assert "accuracy" in repr(model.ask("evaluate 2 folds for Hole")).lower()


def test_one_step_fills_a_gap_in_a_leaf_from_the_written_table():
    rows = pd.DataFrame({"A": ["yes"] * 4 + ["no"], "B": ["yes", "no", "no", None, "no"]})
    tables = "P(A) = 0.5\nP(B | A) = 0.8; P(B | not A) = 0.5\n"
    model = bags(f"{tables}data rows\nsmooth none\nlearn tables from written\nsteps 1", rows=rows)
    assert float(model.ask("P(B | A)")) == pytest.approx(1.8 / 4)


def test_one_step_of_a_mixture_of_gaussians():
    x = np.array([0.5, 1.25, 2.5, 3.75, 5.5, 6.25])
    tables = "P(Z) = 0.5\nP(X | Z) = normal(1, 2); P(X | not Z) = normal(5, 2)\n"
    cell = f"{tables}data rows\nsmooth none\nvariance population\nlearn tables from written\nsteps 1"
    model = bags(cell, rows=pd.DataFrame({"X": x}))
    share = norm.pdf(x, 1, 2) / (norm.pdf(x, 1, 2) + norm.pdf(x, 5, 2))
    mean, cpd = np.average(x, weights=share), model.core.cpds[model.core.index("X")]
    assert (cpd.mean[0], cpd.variance[0]) == pytest.approx((mean, np.average((x - mean) ** 2, weights=share)))
    assert f"{share[0]:.4f}" in repr(model.ask("show steps"))


def test_one_step_of_baum_welch_against_every_path():
    seen = np.array([0, 0, 1, 0, 1, 1])
    first, moves, signs = (
        np.array([0.6, 0.4]),
        np.array([[0.7, 0.3], [0.2, 0.8]]),
        np.array([[0.9, 0.1], [0.3, 0.7]]),
    )
    counts = np.zeros((2, 2))
    for path in map(np.array, itertools.product([0, 1], repeat=6)):
        chance = first[path[0]] * moves[path[:-1], path[1:]].prod() * signs[path, seen].prod()
        np.add.at(counts, (path[:-1], path[1:]), chance)
    tables = """
P(Rain[1]) = 0.6
P(Rain[t] | Rain[t-1]) = 0.7; P(Rain[t] | not Rain[t-1]) = 0.2
P(Wet[t] | Rain[t]) = 0.9; P(Wet[t] | not Rain[t]) = 0.3
"""
    learn = "data days\nsequence\nsmooth none\nlearn tables from written\nsteps 1"
    days = pd.DataFrame({"Wet": np.array(["yes", "no"])[seen]})
    written = bm.bayesnet(tables)
    for model in (
        bags(tables + learn, days=days),
        bags(f"use it\nhidden Rain\n{learn}", days=days, it=written),
    ):
        assert float(model.ask("P(Rain[2] | Rain[1])")) == pytest.approx(counts[0, 0] / counts[0].sum())
        assert f"{counts[0, 0] / counts[0].sum():.4f}" in repr(model.ask("show steps"))


@pytest.mark.parametrize(
    ("cell", "says"),
    [
        (f"Red -> Hole\n{LEARN}", "no table to start from"),
        (
            TABLES.replace("P(Red | Bag) = 0.6; P(Red | not Bag) = 0.4", "P(Red) = 1") + LEARN,
            "455 rows probability 0",
        ),
        (f"{TABLES}{LEARN}steps 0", "steps"),
        (f"{TABLES}{LEARN}learn structure", "cannot be its start"),
        (f"{TABLES}{LEARN.replace('by em', 'by gradient')}steps 2", "plain EM"),
        ("data sweets\nweight n\nhidden Bag\nBag -> Red, Hole\nlearn structure\nsteps 2", "needs both"),
        ("data sweets\nweight n\nRed -> Hole", "counting was enough"),
        (TABLES, "not learned from data"),
    ],
)
def test_a_mistake_names_its_cause(cell, says):
    with pytest.raises(BayesError, match=says):
        bags(cell).ask("show steps")


def bic(rows, arcs):
    score = 0.0
    for child in rows:
        parents = [a for a, b in arcs if b == child]
        joint = rows.groupby([*parents, child], observed=True)[child].transform("size")
        given = rows.groupby(parents, observed=True)[child].transform("size") if parents else len(rows)
        free = math.prod(rows[parent].nunique() for parent in parents) * (rows[child].nunique() - 1)
        score += np.log(joint / given).sum() - math.log(len(rows)) / 2 * free
    return score


def simulated(seed, count):
    network = oracle.random_network(np.random.default_rng(seed), count, zeros=0.3)
    return Model(network).ask("sample 1500").to_pandas().iloc[:, ::-1].astype(str)


def replayed(moves):
    """The arcs after each move."""
    arcs = set()
    for move in moves.itertuples():
        arc = move.parent, move.child
        arcs = {one for one in arcs if one[1] not in arc} if move.move == "restart" else arcs ^ {arc}
        if move.move in ("reverse", "restart"):
            arcs |= {arc[::-1]}
        yield arcs


@pytest.mark.parametrize("how", ["learn structure", "learn tree", "climb"])
def test_the_moves_lead_to_the_graph_and_their_scores_are_right(how, monkeypatch):
    if how == "climb":
        monkeypatch.setattr(search, "exact_is_feasible", lambda scores: False)
    rows = simulated(10, 7)
    model = bags(f"data rows\n{how.replace('climb', 'learn structure')}", rows=rows)
    answer = model.ask("show steps")
    moves = answer.to_pandas()
    graphs = list(replayed(moves))
    assert graphs[-1] == set(model.edges)
    assert ("restart" in set(moves.move)) == (how == "climb")
    if how != "learn tree":
        assert moves.score.tolist() == pytest.approx([bic(rows, arcs) for arcs in graphs])
    assert answer.result.walkthrough.picture(len(moves)).drawing.count("bm-w-arc") == len(model.edges)


def test_a_counted_search_makes_the_best_move_each_time():
    rows = simulated(1, 4)
    moves = bags("data rows\nlearn structure\nsteps 2", rows=rows).ask("show steps").to_pandas()
    assert len(moves) == 2
    for before, score in zip([set(), *replayed(moves)], moves.score, strict=False):
        graphs = [before | {arc} for arc in itertools.permutations(rows, 2)]
        links = [[[list(rows).index(a) for a, b in arcs if b == child] for child in rows] for arcs in graphs]
        acyclic = [arcs for arcs, its in zip(graphs, links, strict=True) if len(topological_order(its)) == 4]
        assert score == pytest.approx(max(bic(rows, arcs) for arcs in acyclic))
