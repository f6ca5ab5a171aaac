"""`learn structure` and `learn tree` through cells, on complete and incomplete data."""

import numpy as np
import pandas as pd
import pytest

import bayesmagic as bm
from bayesmagic.render.learning import learning_blocks
from bayesmagic.render.page import Page

COLLIDER = """
P(A) = 0.4
P(B) = 0.6
P(C | A, B):
    yes, yes: 0.95
    no, no: 0.05
    *, *: 0.6
P(D | C):
    yes: 0.8
    no: 0.1
P(E | A):
    yes: 0.7
    no: 0.2
"""


@pytest.fixture(scope="module")
def rows():
    return bm.bayesnet(COLLIDER).sample(3000, seed=1).astype(str)


def edges(pairs):
    return set(map(frozenset, pairs))


def with_gaps(frame, seed=0):
    return frame.mask(np.random.default_rng(seed).random(frame.shape) < 0.2, "?")


def said(model):
    return Page(learning_blocks(model.core)).text().replace("\n", " ")


def dashed(model):
    names = model.variables
    return edges((names[a], names[b]) for a, b in model.core.learned.history.structure.undirected)


@pytest.mark.parametrize("score", ["", "by bic", "by bdeu"])
@pytest.mark.parametrize("gaps", [False, True])
def test_a_collider_is_found_and_only_the_open_arc_is_dashed(rows, score, gaps):
    model = bm.bayesnet(f"data df\nlearn structure {score}", df=with_gaps(rows) if gaps else rows)
    assert edges(model.edges) == edges(["AC", "BC", "CD", "AE"])
    assert {("A", "C"), ("B", "C"), ("C", "D")} < set(model.edges)
    assert dashed(model) == edges(["AE"])
    assert "not proof of cause" in said(model)
    assert ("local optimum" in said(model)) == gaps


def test_the_reported_bic_is_the_log_likelihood_less_its_penalty(rows):
    for frame in (rows, with_gaps(rows)):
        model = bm.bayesnet("data df\nlearn structure\nsmooth none", df=frame)
        expected = model.log_likelihood(frame) - np.log(3000) / 2 * 10
        assert model.core.learned.history.structure.score == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("line", ["learn structure", "learn tree"])
@pytest.mark.parametrize("gaps", [False, True])
def test_written_arcs_forbid_and_parents_hold(rows, line, gaps):
    cell = f"data df\n{line}\nD -> B\nforbid A -> E\nforbid C -> D\nforbid D -> C\nparents 1"
    model = bm.bayesnet(cell, df=with_gaps(rows) if gaps else rows)
    assert {("D", "B"), ("E", "A")} < set(model.edges)
    assert frozenset("CD") not in edges(model.edges)
    assert all(len(model.parents(name)) <= 1 for name in model.variables)
    assert not dashed(model) & edges(["DB", "AE"])


def test_a_written_table_keeps_its_parents(rows):
    model = bm.bayesnet("data df\nlearn structure\nP(C) = 0.5", df=rows)
    assert model.parents("C") == ()
    assert model.posterior("C")["yes"] == 0.5


@pytest.mark.parametrize("line", ["learn structure", "learn structure by bdeu", "learn tree"])
@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("copies", [1, 2])  # few enough variables to try every graph, and too many
def test_the_order_of_rows_and_columns_changes_nothing(line, gaps, copies):
    parts = [bm.example("asia").sample(300, seed=i).astype(str).add_suffix(str(i)) for i in range(copies)]
    frame = pd.concat(parts, axis=1)
    frame = with_gaps(frame) if gaps else frame
    first = bm.bayesnet(f"data df\n{line}", df=frame)
    for seed in range(2):
        shuffled = frame.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
        model = bm.bayesnet(f"data df\n{line}", df=shuffled)
        assert set(model.edges) == set(first.edges)
        assert model.log_likelihood(frame) == pytest.approx(first.log_likelihood(frame), abs=1e-8)


def test_structural_em_beats_the_complete_rows_alone():
    asia = bm.example("asia")
    test = asia.sample(20_000, seed=100)
    for seed in range(5):
        frame = with_gaps(asia.sample(2000, seed=seed).astype(str), seed)
        whole = frame[(frame != "?").all(axis=1)]
        every, few = (bm.bayesnet("data df\nlearn structure", df=df) for df in (frame, whole))
        assert every.log_likelihood(test) > few.log_likelihood(test), seed


def test_a_hidden_variable_with_no_arcs_finds_its_effects():
    rng = np.random.default_rng(0)
    cause = rng.random(3000) < 0.3
    frame = pd.DataFrame({name: rng.random(3000) < np.where(cause, 0.9, 0.2) for name in "ABCD"})
    frame["Noise"] = rng.random(3000) < 0.5
    model = bm.bayesnet("data df\nhidden H\nlearn structure", df=frame)
    assert edges(model.edges) == edges(["HA", "HB", "HC", "HD"])


def test_a_tree_among_features_learns_what_naive_bayes_cannot():
    rng = np.random.default_rng(0)
    a, b = rng.random((2, 500)) < 0.5
    frame = pd.DataFrame({"A": a, "B": b, "Size": rng.normal(size=500), "Odd": a ^ b})
    model = bm.naivebayes("data df\nlearn tree", df=frame)
    assert set(model.edges) == {("Odd", "A"), ("Odd", "B"), ("Odd", "Size"), ("A", "B")}
    assert model.posterior("Odd", "A, not B")["True"] > 0.98
    assert "gain no arcs: Size" in said(model)


@pytest.mark.parametrize("name", ["insurance"])
def test_no_more_wrong_edges_than_pyagrum(corpus, name):
    import pyagrum as gum

    truth = bm.load(corpus / "bnlearn" / f"{name}.bif.gz")
    frame = truth.sample(20_000).astype(str)
    learner = gum.BNLearner(frame)
    learner.useGreedyHillClimbing()
    learner.useScoreBIC()
    theirs = [(learner.nameFromId(a), learner.nameFromId(b)) for a, b in learner.learnDAG().arcs()]
    ours = bm.bayesnet("data df\nlearn structure", df=frame).edges
    assert len(edges(ours) ^ edges(truth.edges)) <= len(edges(theirs) ^ edges(truth.edges))


def test_titanic_as_it_stands(corpus):
    model = bm.bayesnet(f'data "{corpus / "data/titanic/train.csv"}"\nlearn structure')
    # In the file, 74% of the women survived and 19% of the men.
    assert float(model.ask("P(Survived | Sex = female, Age = 30)")) == pytest.approx(0.74, abs=0.08)
    assert float(model.ask("P(Survived | Sex = male, Age = 30)")) == pytest.approx(0.19, abs=0.08)


def test_sachs_is_as_the_manual_reports(corpus):
    lines = (corpus / "data/bn/sachs.2005.ground.truth.graph.txt").read_text().splitlines()
    published = edges(line.split()[1::2] for line in lines if "-->" in line)
    found = edges(bm.bayesnet(f'data "{corpus / "data/bn/sachs.2005.discrete.txt"}"\nlearn structure').edges)
    assert len(published) == 20
    assert len(found & published) == 16
    assert len(found - published) == 7


def test_a_tree_on_adult_meets_its_error(corpus):
    header = "age work fnlwgt school years marital job family race sex gain loss hours country income"
    names = header.split()
    train, test = (
        pd.read_csv(
            corpus / "data/uci" / name, names=names, skipinitialspace=True, na_values="?", comment="|"
        ).dropna()
        for name in ("adult.data", "adult.test")
    )
    model = bm.naivebayes(
        "data df\nbins age, fnlwgt, years, gain, loss, hours by class\nlearn tree", df=train
    )
    assert (model.predict(test).astype(str) != test.income.str.rstrip(".")).mean() <= 0.146


def test_an_arc_both_drawn_and_forbidden_is_a_mistake(rows):
    with pytest.raises(bm.BayesError, match="A -> B is forbidden, but the cell draws it") as caught:
        bm.bayesnet("data df\nlearn structure\nA -> B\nforbid A -> B", df=rows)
    assert caught.value.line == 4
