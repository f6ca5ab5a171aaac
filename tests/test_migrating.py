"""Each peer's call that docs/migrating.md names is run here, beside what the page offers in its place."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bayesmagic as bm

pytestmark = pytest.mark.filterwarnings("ignore:.*StructureScore:FutureWarning")  # pgmpy's, about itself

PAGE = Path(__file__).parent.parent / "docs/migrating.md"
COLLIDER = """
A: a0, a1
B: b0, b1
C: c0, c1
P(A) = a0 0.3, a1 0.7
P(B) = b0 0.6, b1 0.4
P(C | A, B):
  a0, b0: c0 0.95, c1 0.05
  a0, b1: c0 0.6, c1 0.4
  a1, b0: c0 0.4, c1 0.6
  a1, b1: c0 0.05, c1 0.95
"""
C_ROWS = [[0.95, 0.05], [0.6, 0.4], [0.4, 0.6], [0.05, 0.95]]
ARCS = [("A", "C"), ("B", "C")]
SEEN = {"C": "c0"}
LIKELIHOOD = "likelihood(C: c0 0.8, c1 0.2)"


def same(ours, theirs, within=1e-9):
    np.testing.assert_allclose(np.ravel(ours), np.ravel(theirs), rtol=0, atol=within)


def learned(text, rows):
    return bm.bayesnet(f"data df\n{text}", df=rows)


def skeleton(arcs):
    return set(map(frozenset, arcs))


@pytest.fixture(scope="module")
def net():
    return bm.bayesnet(COLLIDER)


@pytest.fixture(scope="module")
def rows(net):
    return net.sample(600, seed=1).astype(str).astype(object)


@pytest.fixture(scope="module")
def pgmpy():
    pytest.importorskip("pgmpy", minversion="1.1.2")
    import pgmpy.causal_discovery
    import pgmpy.estimators
    import pgmpy.inference
    import pgmpy.models
    import pgmpy.parameter_estimator

    return pgmpy


@pytest.fixture(scope="module")
def model(pgmpy):
    """The same network in pgmpy."""
    states = {name: [f"{name.lower()}0", f"{name.lower()}1"] for name in "ABC"}
    TabularCPD = pgmpy.factors.discrete.TabularCPD
    model = pgmpy.models.DiscreteBayesianNetwork(ARCS)
    model.add_cpds(
        TabularCPD("A", 2, [[0.3], [0.7]], state_names=states),
        TabularCPD("B", 2, [[0.6], [0.4]], state_names=states),
        TabularCPD("C", 2, np.transpose(C_ROWS), ["A", "B"], [2, 2], state_names=states),
    )
    assert model.check_model()
    return model


@pytest.fixture(scope="module")
def gum():
    return pytest.importorskip("pyagrum")


@pytest.fixture(scope="module")
def bn(gum):
    """The same network in pyAgrum, where the parent named first changes fastest."""
    bn = gum.fastBN("B{b0|b1}->C{c0|c1}<-A{a0|a1}")
    bn.cpt("A").fillWith([0.3, 0.7])
    bn.cpt("B").fillWith([0.6, 0.4])
    bn.cpt("C").fillWith(np.ravel(C_ROWS).tolist())
    return bn


def test_pgmpys_tables_and_files(net, model, tmp_path):
    same(net.table("C"), model.get_cpds("C").get_values().T)
    model.save(str(tmp_path / "theirs.bif"))
    same(bm.load(tmp_path / "theirs.bif").table("C"), C_ROWS)
    net.save(tmp_path / "ours.bif")
    same(type(model).load(str(tmp_path / "ours.bif")).get_cpds("C").get_values().T, C_ROWS)


def test_pgmpys_questions(net, model, pgmpy):
    engine = pgmpy.inference.VariableElimination(model)
    same(net.posterior("A", SEEN), engine.query(["A"], SEEN).values)
    joint, ours = engine.query(["A", "B"], SEEN), net.ask("P(A, B | C = c0)").to_pandas()
    same(
        ours.select_dtypes("number").iloc[:, 0],
        [joint.get_value(A=a, B=b) for a in net.states("A") for b in net.states("B")],
    )
    soft = pgmpy.factors.discrete.TabularCPD("C", 2, [[0.8], [0.2]], state_names={"C": ["c0", "c1"]})
    same(net.posterior("A", LIKELIHOOD), engine.query(["A"], virtual_evidence=[soft]).values)
    assert net.ask("map A | C = c0")["A"] == engine.map_query(["A"], SEEN, show_progress=False)["A"]
    effect = pgmpy.inference.CausalInference(model).query(["C"], do={"B": "b1"}, show_progress=False)
    same(net.posterior("C", "do(B = b1)"), effect.values)
    assert model.is_dconnected("A", "B", observed=["C"]) and not net.ask("independent A, B | C")
    assert not model.is_dconnected("A", "B") and net.ask("independent A, B")


def test_pgmpys_samples_and_predictions(net, model):
    theirs, ours = model.simulate(2000, seed=0, show_progress=False), net.sample(2000)
    assert (theirs["C"] == "c0").mean() == pytest.approx((ours["C"] == "c0").mean(), abs=0.06)
    cases = pd.DataFrame({"B": ["b0", "b0", "b1", "b1"], "C": ["c0", "c1", "c0", "c1"]})
    assert list(net.predict(cases, "A")) == list(model.predict(cases, n_jobs=1)["A"].sort_index())


def test_pgmpy_fits_plain_counts(net, pgmpy, rows):
    theirs = pgmpy.models.DiscreteBayesianNetwork(ARCS).fit(rows).get_cpds("C").get_values().T
    counts = pd.crosstab([rows.A, rows.B], rows.C) + 1
    same(learned("A, B -> C\nsmooth none", rows).table("C").sort_index().sort_index(axis=1), theirs)
    same(net.fit(rows).table("C"), counts.div(counts.sum(axis=1), axis=0))


def test_pgmpys_em_under_both_names(pgmpy, rows):
    """A hidden cause can give two variables any joint distribution, so each should reach the data's."""
    seen, arcs = rows[["A", "C"]], [("H", "A"), ("H", "C")]
    ours = learned("hidden H\nH: h0, h1\nH -> A, C\nsmooth none", seen).posterior("A", SEEN)["a0"]

    def agrees(theirs):
        found = pgmpy.inference.VariableElimination(theirs).query(["A"], SEEN).get_value(A="a0")
        same(ours, found, within=0.01)

    new, old = (pgmpy.models.DiscreteBayesianNetwork(arcs, latents={"H"}) for _ in range(2))
    options = {"seed": 0, "max_iter": 15, "show_progress": False}
    agrees(new.fit(seen, estimator=pgmpy.parameter_estimator.DiscreteEM(**options)))
    with pytest.warns(FutureWarning, match="DiscreteEM"):
        old.add_cpds(*pgmpy.estimators.ExpectationMaximization(old, seen).get_parameters(**options))
    agrees(old)


def test_pgmpys_searches(pgmpy, rows):
    search = pgmpy.causal_discovery.HillClimbSearch("bic-d", return_type="dag", show_progress=False)
    assert skeleton(learned("learn structure", rows).edges) == skeleton(search.fit(rows).causal_graph_.edges)
    tree = pgmpy.estimators.TreeSearch(rows, n_jobs=1).estimate(show_progress=False)
    assert skeleton(learned("learn tree", rows).edges) == skeleton(tree.edges)


def test_pgmpy_makes_each_number_a_state(pgmpy):
    people = pd.DataFrame({"Age": np.tile(np.arange(20, 60), 5), "Ill": ["yes", "no"] * 100})
    theirs = pgmpy.models.DiscreteBayesianNetwork([("Age", "Ill")]).fit(people)
    assert len(learned("Age -> Ill", people).states("Age")) == 4
    assert len(learned("Age -> Ill\ncategorical Age", people).states("Age")) == theirs.get_cardinality("Age")


def test_pyagrums_files(net, gum, bn, tmp_path):
    gum.saveBN(bn, str(tmp_path / "theirs.bif"))
    same(bm.load(tmp_path / "theirs.bif").posterior("A", SEEN), net.posterior("A", SEEN), within=1e-6)
    net.save(tmp_path / "ours.bif")
    loaded = gum.loadBN(str(tmp_path / "ours.bif"))  # kept, since pyAgrum's posterior points into it
    theirs = gum.getPosterior(loaded, target="A", evs=SEEN)
    same(net.posterior("A", SEEN), theirs.toarray(), within=1e-6)


def test_pyagrums_questions(net, gum, bn):
    engine = gum.LazyPropagation(bn)
    engine.setEvidence(SEEN)
    for name, marginal in net.marginals(SEEN).items():
        same(marginal, engine.posterior(name).toarray())
    same(net.probability(SEEN), engine.evidenceProbability())
    best, ours = engine.mpe().todict(withLabels=True), net.ask("map | C = c0")
    assert (ours["A"], ours["B"]) == (best["A"], best["B"])
    engine.setEvidence({"C": [0.8, 0.2]})
    same(net.posterior("A", LIKELIHOOD), engine.posterior("A").toarray())
    engine.setEvidence({"C": 0})
    same(net.posterior("A", SEEN), engine.posterior("A").toarray())
    with pytest.raises(bm.BayesError):
        net.posterior("A", {"C": 0})


@pytest.mark.filterwarnings("ignore")  # pyAgrum's, that this is no notebook, and its libraries'
def test_pyagrums_picture(net, bn, monkeypatch):
    import pyagrum.lib.notebook as gnb
    import pydot
    import pygraphviz

    def draw(graph, format, **options):
        """In place of the `dot` program, which may be absent."""
        return pygraphviz.AGraph(string=graph.to_string()).draw(format=format, prog="dot")

    shown = []
    monkeypatch.setattr(pydot.Dot, "create", draw)
    monkeypatch.setattr("IPython.display.display", shown.append)
    gnb.showInference(bn, evs=SEEN)
    chance = net.posterior("A", SEEN)["a0"]
    assert f"{100 * chance:.2f}%" in shown[0].data
    assert f"{chance:.4f}" in net.whatif(SEEN).page().text()


def test_pyagrums_search_and_its_constraints(gum, rows):
    def arcs(learner):
        found = learner.learnBN()
        return {(found.variable(a).name(), found.variable(b).name()) for a, b in found.arcs()}

    assert arcs(gum.BNLearner(rows)) == set(learned("learn structure", rows).edges) == set(ARCS)
    learner = gum.BNLearner(rows)
    learner.useGreedyHillClimbing()
    learner.addMandatoryArc("A", "B")
    learner.addForbiddenArc("A", "C")
    learner.setMaxIndegree(1)
    ours = learned("A -> B\nlearn structure\nforbid A -> C\nparents 1", rows)
    for found in (arcs(learner), set(ours.edges)):
        assert ("A", "B") in found and ("A", "C") not in found
        assert len({child for _, child in found}) == len(found)


def test_pyagrum_adds_one_row_to_each_table_unless_it_only_fits(gum, bn, rows):
    def table(theirs):
        return [theirs.cpt("C")[{"A": a, "B": b}] for a in ("a0", "a1") for b in ("b0", "b1")]

    def ours(smoothing):
        return learned(f"A, B -> C\n{smoothing}", rows).table("C").sort_index().sort_index(axis=1)

    same(ours("smooth C 0.125"), table(gum.BNLearner(rows).learnBN()))
    same(ours("smooth none"), table(gum.BNLearner(rows, bn).learnParameters(bn)))


def test_scikit_learns_estimators(people):
    pytest.importorskip("sklearn")
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB, MultinomialNB
    from sklearn.preprocessing import OrdinalEncoder

    from bayesmagic.sklearn import NaiveBayesClassifier

    def agree(X, options, peer, encoded):
        ours = NaiveBayesClassifier(**options).fit(X, people.kind).predict_proba(X)
        same(ours, peer.fit(encoded, people.kind).predict_proba(encoded), within=1e-6)

    states, numbers = people[["colour", "size"]], people[["height"]]
    agree(states, {}, CategoricalNB(), OrdinalEncoder().fit_transform(states))
    agree(numbers, {"variance": "population"}, GaussianNB(), numbers)
    notes = (people.note + np.where(people.kind == "a", " x", " y")).to_frame("note")
    words = CountVectorizer(token_pattern=r"\w+").fit_transform(notes.note)
    assert CountVectorizer().fit_transform(notes.note).shape[1] == words.shape[1] - 2
    agree(notes, {"text": "note"}, MultinomialNB(), words)
    agree(notes, {"presence": "note"}, BernoulliNB(), words)


def test_an_unseen_value_is_summed_out_here_and_an_error_in_each_peer(net, model, gum, bn):
    from sklearn.naive_bayes import CategoricalNB

    cases = pd.DataFrame({"B": ["b0", "b0", "b2"], "C": "c0"})
    same(net.predict_proba(cases, "A").iloc[2], net.posterior("A", SEEN))
    with pytest.raises(IndexError):
        model.predict(cases, n_jobs=1)
    with pytest.raises(gum.GumException):
        gum.getPosterior(bn, target="A", evs={"B": "b2"})
    with pytest.raises(IndexError):
        CategoricalNB().fit([[0], [1]], [0, 1]).predict([[2]])


def test_no_call_in_the_pages_peer_columns_is_left_out():
    tables = re.findall(r"^\| (?:pgmpy|pyAgrum) \|.*?\n\n", PAGE.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    cells = [cell for table in tables for cell in re.findall(r"^\|([^|]*)", table, re.MULTILINE)]
    calls = {
        name
        for code in re.findall(r"`(.*?)`", " ".join(cells))
        for name in re.findall(r"(\w+)(?:\(|$)", code)
    }
    source = Path(__file__).read_text("utf-8")
    assert len(calls) > 25
    assert {name for name in calls if not re.search(rf"\b{name}\(", source)} == set()
