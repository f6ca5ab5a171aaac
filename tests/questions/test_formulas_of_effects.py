"""Each formula that `explain P(Y | do(X))` shows, worked on the observed joint, is `do` on the full model."""

import itertools

import numpy as np
import oracle
import pandas as pd
import pytest
from worked import shown

import bayesmagic as bm
from bayesmagic.errors import Unidentified
from bayesmagic.inference import Conditional, Summed
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.variables import Variable
from bayesmagic.questions.explain.causal import CausalFormula, NamedFormula


def value(formula, joint, states):
    product = 1.0
    for term in formula:
        if isinstance(term, Conditional):
            row = oracle.marginal(joint, [*term.given, term.variable])[tuple(states[v] for v in term.given)]
            product *= row[states[term.variable]] / row.sum()
            continue
        cases = itertools.product(*([(v, s) for s in range(joint.shape[v])] for v in term.variables))
        total = sum(value(term.body, joint, {**states, **dict(case)}) for case in cases)
        product *= total if isinstance(term, Summed) else value(term.body, joint, states) / total
    return product


def checked_titles(network, hidden):
    """Learns the network from its exact observed joint, and checks each effect that has a formula."""
    joint = oracle.posterior(network)
    seen = [v for v in range(joint.ndim) if v not in hidden]
    states = itertools.product(*(network.variables[v].states for v in seen))
    rows = pd.DataFrame(states, columns=[f"V{v}" for v in seen]).assign(
        n=oracle.marginal(joint, seen).ravel()
    )
    lines = ["data rows", "weight n", "smooth none", *(f"V{a} -> V{b}" for a, b in network.arcs)]
    model = bm.bayesnet("\n".join([*lines, *(f"hidden V{v}" for v in hidden)]), rows=rows)
    titles = set()
    for cause, effect in itertools.permutations(seen, 2):
        try:
            answer = model.ask(f"explain P(V{effect} = s0 | do(V{cause} = s1))")
        except Unidentified:
            continue
        truth = oracle.marginal(oracle.posterior(network, Evidence(do={cause: 1})), [effect])[0]
        (working,) = answer.result.workings
        query = working.query
        if isinstance(working, NamedFormula):
            title, formula = working.title, working.formula
        elif isinstance(working, CausalFormula):
            title, formula = (
                "A formula in the observed",
                query.engine.formula(query.variables, query.evidence),
            )
        else:
            continue
        observed = oracle.marginal(joint, [int(name[1:]) for name in query.model.names])
        fixed = {query.model.index(f"V{cause}"): 1, query.model.index(f"V{effect}"): 0}
        assert value(formula, observed, fixed) == pytest.approx(truth, rel=1e-9)
        text = shown(answer)
        assert title in text
        assert float(answer) == pytest.approx(truth, rel=1e-6)
        assert "cannot. The tables" not in text
        titles.add(title)
    return titles


def with_tables(parents, rng):
    variables = tuple(Variable(f"V{v}", ("s0", "s1")) for v in range(len(parents)))
    cpds = tuple(TabularCPD(rng.dirichlet([2, 2], [2] * len(its))) for its in parents)
    return BayesianNetwork(variables=variables, parents=tuple(parents), cpds=cpds)


@pytest.mark.parametrize(
    ("parents", "hidden", "title"),
    [
        ([(), (0,), (0, 1)], [], "The adjustment formula"),
        ([(), (0,), (1,), (1,), (0, 2, 3)], [0], "The front-door formula"),
        ([(), (), (0, 1), (2,), (0, 3), (1, 4)], [0, 1], "A formula in the observed"),  # the napkin
    ],
)
def test_the_textbook_graphs(parents, hidden, title):
    assert title in checked_titles(with_tables(parents, np.random.default_rng(0)), hidden)


@pytest.mark.parametrize("seed", range(4))
def test_random_graphs(seed):
    rng = np.random.default_rng(seed)
    hidden = [0, 1][: 1 + seed % 2]
    seen = range(len(hidden), len(hidden) + 4)
    confounded = {u: rng.choice(seen, 2, replace=False) for u in hidden}
    parents = [()] * len(hidden)
    for v in seen:
        earlier = [u for u in range(seen[0], v) if u == v - 1 or rng.random() < 0.2]
        parents.append((*(u for u in hidden if v in confounded[u]), *earlier))
    checked_titles(with_tables(parents, rng), hidden)


def test_a_written_network_shows_the_adjustment_and_its_numbers():
    text = shown(bm.bayesnet("use example sprinkler").ask("explain P(WetGrass | do(Sprinkler))"))
    assert "Adjusting for Cloudy" in text
    assert "0.5 × 0.972 + 0.5 × 0.918" in text


def test_an_adjustment_says_when_a_case_cannot_occur():
    table = "P(Y | X, Z):\n  yes, yes: 0.9\n  yes, no: 0.5\n  no, *: 0.1"
    answer = bm.bayesnet(f"P(Z) = 0.5\nP(X | Z) = 0.5\nP(X | not Z) = 0\n{table}").ask("explain P(Y | do(X))")
    assert float(answer) == pytest.approx(0.7)
    assert "here one cannot" in shown(answer)


def verdicts_from_arcs(network, hidden):
    """Checks each formula that the bare graph gives. Returns the titles, with None for "not identifiable"."""
    joint = oracle.posterior(network)
    lines = [f"{name}: yes, no" for name in network.names] + [f"V{a} -> V{b}" for a, b in network.arcs]
    graph = bm.bayesnet("\n".join([*lines, *(f"hidden V{v}" for v in hidden)]))
    seen = [v for v in range(joint.ndim) if v not in hidden]
    verdicts = {}
    for cause, effect, *given in [*itertools.permutations(seen, 2), *itertools.permutations(seen, 3)]:
        answer = graph.ask(f"explain P(V{effect} | do(V{cause}){''.join(f', V{v}' for v in given)})")
        found = answer.result.found
        verdicts[cause, effect, *given] = title = getattr(found, "title", None)
        assert (title or "not identifiable") in shown(answer)
        if title:
            assert not any(f"V{v}" in shown(answer) for v in hidden)
            states = dict.fromkeys(given, 1)
            truth = oracle.marginal(oracle.posterior(network, Evidence(states, do={cause: 1})), [effect])[0]
            assert value(found.formula, joint, {**states, cause: 1, effect: 0}) == pytest.approx(truth)
    return verdicts


@pytest.mark.parametrize(
    ("parents", "hidden", "effect", "title"),
    [
        ([(), (0,), (0, 1)], [0], (1, 2), None),  # the bow
        ([(), (), (0, 1), (0, 2)], [0], (2, 3), None),  # an instrument does not help
        ([(), (0,), (0, 1)], [0], (2, 1), "There is no effect"),
        ([(), (0,), (1,), (0, 2)], [0], (2, 3), "The adjustment formula"),
        ([(), (0,), (1,), (0, 2)], [0], (1, 3), "The front-door formula"),
        ([(), (), (0, 1), (2,), (0, 3), (1, 4)], [0, 1], (4, 5), "A formula in the observed variables"),
    ],
)
def test_a_bare_graph_gives_the_formula(parents, hidden, effect, title):
    assert verdicts_from_arcs(with_tables(parents, np.random.default_rng(0)), hidden)[effect] == title


DOOR = "Gene -> Smoke, Cancer\nSmoke -> Tar -> Cancer\nhidden Gene"


@pytest.mark.parametrize("ending", ["bayes", "json"])
def test_hidden_without_data_outlasts_use_and_saving(ending, tmp_path):
    bm.bayesnet("use door\nAge -> Cancer", door=bm.bayesnet(DOOR)).save(path := tmp_path / f"door.{ending}")
    assert "No set" in shown(bm.load(path).ask("adjust Smoke -> Cancer"))


def test_hidden_in_a_bare_graph_stays_hidden_once_data_comes():
    rows = pd.DataFrame(itertools.product(["yes", "no"], repeat=3), columns=["Smoke", "Tar", "Cancer"])
    rows["n"] = [57, 323, 2, 18, 19, 1, 342, 38]
    model = bm.bayesnet("use door\ndata rows\nweight n\nsmooth none", door=bm.bayesnet(DOOR), rows=rows)
    assert float(model.ask("P(Cancer | do(Smoke))")) == pytest.approx(1 - 0.4525)
