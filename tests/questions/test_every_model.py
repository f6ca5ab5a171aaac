"""Every question on every kind of model: it agrees with enumeration, or says why it does not apply."""

from functools import cache

import numpy as np
import oracle
import pandas as pd
import pytest
from typing_out import bar, event_and_text, evidence_and_text, joint_cell, network_cell, pair

import bayesmagic as bm
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import Evidence, state_is

EXACT = {"rel": 1e-9, "abs": 1e-12}
ARCS = "V0 -> V1 -> V2\nV0, V2 -> V3"
BIF = """network n {}
variable V0 { type discrete [ 2 ] { s0, s1 }; }
variable V1 { type discrete [ 2 ] { s0, s1 }; }
variable V2 { type discrete [ 3 ] { s0, s1, s2 }; }
variable V3 { type discrete [ 2 ] { s0, s1 }; }
probability ( V0 ) { table 0.3, 0.7; }
probability ( V1 | V0 ) { (s0) 0.9, 0.1; (s1) 0.4, 0.6; }
probability ( V2 | V1 ) { (s0) 0.2, 0.0, 0.8; (s1) 0.3, 0.3, 0.4; }
probability ( V3 | V0, V1 ) { (s0, s0) 0.5, 0.5; (s0, s1) 0.1, 0.9; (s1, s0) 0.7, 0.3; (s1, s1) 0.2, 0.8; }
"""
CELLS = {
    "written": (bm.bayesnet, network_cell(np.random.default_rng(20), 4)[1]),
    "written joint": (bm.bayesnet, joint_cell(np.random.default_rng(3))[1]),
    "counted joint": (bm.bayesnet, "data rows"),
    "smoothed joint": (bm.bayesnet, "data rows\nsmooth 0.5"),
    "counted": (bm.bayesnet, f"{ARCS}\ndata rows"),
    "searched": (bm.bayesnet, "data rows\nlearn structure"),
    "EM-learned": (bm.bayesnet, f"{ARCS}\ndata gaps"),
    "imported": (bm.bayesnet, None),
    "classifier": (bm.naivebayes, "data rows\nclass V0"),
    "mixed classifier": (bm.naivebayes, "data mixed\nclass V0\ntext note"),
    "tree-augmented": (bm.naivebayes, "data rows\nclass V0\nlearn tree"),
    "bare graph": (bm.bayesnet, ARCS),
}
JOINTS = {kind for kind in CELLS if "joint" in kind}
CLASSIFIERS = {"classifier", "mixed classifier", "tree-augmented"}
UNLEARNED = {"written", "written joint", "imported", "bare graph"}


@cache
def frames():
    """Simulated: each column leans on the one before."""
    rng = np.random.default_rng(0)
    codes = [rng.integers(2, size=150)]
    for size in (2, 3, 2):
        codes.append(np.where(rng.random(150) < 0.5, codes[-1] % size, rng.integers(size, size=150)))
    rows = pd.DataFrame({f"V{v}": [f"s{s}" for s in column] for v, column in enumerate(codes)})
    notes = [" ".join(rng.choice(["red", "green", "blue", "dark"][c : c + 3], 4)) for c in codes[0]]
    mixed = rows.assign(size=rng.normal(codes[0], 1), note=notes)
    return {"rows": rows, "gaps": rows.mask(rng.random(rows.shape) < 0.15), "mixed": mixed}


@pytest.fixture(scope="module", params=CELLS)
def case(request, tmp_path_factory):
    make, cell = CELLS[request.param]
    if cell is None:
        path = tmp_path_factory.mktemp("imported") / "n.bif"
        path.write_text(BIF)
        cell = f'use "{path.as_posix()}"'
    return Case(request.param, make(cell, **frames()))


class Case:
    def __init__(self, kind, model):
        self.kind, self.model, self.core = kind, model, model.core
        self.v = [self.core.index(f"V{i}") for i in range(4)]

    def state(self, i, s=0):
        return pair(self.core, self.v[i], s)

    def ask(self, question, refused=(), because=""):
        """The answer, drawn in both forms; or None for the kinds that must refuse it."""
        if self.kind in refused or (self.kind == "bare graph" and because != "never"):
            with pytest.raises(bm.QuestionError) as caught:
                self.model.ask(question)
            reason = f"{caught.value.message} {caught.value.hint}"
            assert any(word in reason for word in (because, "bare graph") if word), reason
            assert caught.value.line == 1
            return None
        answer = self.model.ask(question)
        text = repr(answer)
        assert text == repr(self.model.ask(question)) and "nan" not in text.lower().split()
        assert answer._repr_html_().startswith("<div")
        return answer

    def root(self):
        return 0 if self.kind in JOINTS else next(v for v in self.v if not self.core.parents[v])

    def worlds(self, evidence=None):
        return oracle.posterior(self.core, evidence)

    def chance(self, target, seen):
        """P(V[target] = its first state | V[seen] = its first state)."""
        return oracle.marginal(self.worlds(Evidence({self.v[seen]: 0})), [self.v[target]])[0]


def test_probabilities_and_map_under_every_kind_of_evidence(case):
    if case.kind == "bare graph":
        for question in ("P(V0)", "P(V0 or V1)", "P(V0 | V1 = *)", "1 - P(V0)", "map", "expect P(V0) is 1"):
            case.ask(question)
        return
    rng, core = np.random.default_rng(1), case.core
    for _ in range(6):
        evidence, text = evidence_and_text(rng, core)
        if case.kind == "mixed classifier":
            readings = {core.index("size"): 0.3, core.index("note"): "red red dark"}
            evidence = Evidence.of([evidence, Evidence(leaf_values=readings)])
            text = ", ".join(filter(None, [text, 'size = 0.3, note = "red red dark"']))
        if (worlds := case.worlds(evidence)) is None:
            with pytest.raises(bm.ImpossibleEvidence):
                case.model.ask(f"P(V0{bar(text)})")
            continue
        event, asked = event_and_text(rng, core)
        expected = pytest.approx(oracle.total_where(worlds, event), **EXACT)
        assert float(case.ask(f"P({asked}{bar(text)})")) == expected
        assert float(case.ask(f"explain P({asked}{bar(text)})")) == expected
        table = oracle.marginal(worlds, case.v[1:3])
        frame = case.ask(f"P(V1, V2{bar(text)})").to_pandas()
        assert frame["probability"].tolist() == pytest.approx(table.ravel(), **EXACT)
        best = case.ask(f"map V1, V2{bar(text)}")
        found = tuple(case.model.states(name).index(best[name]) for name in ("V1", "V2"))
        assert table[found] == pytest.approx(table.max(), **EXACT)
        marginals = case.model.marginals(text)
        assert list(marginals) == [core.names[v] for v in core.discrete]
        for v in core.discrete:
            assert np.asarray(marginals[core.names[v]]) == pytest.approx(
                oracle.marginal(worlds, [v]), **EXACT
            )
        assert repr(case.ask(f"whatif {text}"))


def test_do(case):
    refused = {*JOINTS, "searched"}
    if (answer := case.ask(f"P({case.state(0)} | do({case.state(1)}))", refused, "arc")) is not None:
        worlds = case.worlds(Evidence(do={case.v[1]: 0}))
        assert float(answer) == pytest.approx(oracle.marginal(worlds, case.v[:1])[0], **EXACT)


def test_classify(case):
    # In the written network, V0 is a parent of all the rest.
    answer = case.ask(f"classify {case.state(2)}", CELLS.keys() - CLASSIFIERS - {"written"}, "class")
    if answer is not None:
        expected = oracle.marginal(case.worlds(Evidence({case.v[2]: 0})), case.v[:1])
        assert answer.to_pandas().iloc[-1].tolist() == pytest.approx(expected, **EXACT)
        assert answer["V0"] == case.model.states("V0")[expected.argmax()]


@pytest.mark.parametrize("given", [[], [0], [0, 2]])
def test_independent(case, given):
    answer = case.ask(f"independent V1, V3{bar(*(f'V{i}' for i in given))}", because="never")
    if case.kind == "bare graph":
        assert bool(answer) == (given == [0, 2])
        return
    table = oracle.marginal(case.worlds(), [case.v[i] for i in (1, 3, *given)])
    gap = table * table.sum(axis=(0, 1)) - table.sum(1, keepdims=True) * table.sum(0, keepdims=True)
    assert bool(answer) == (np.abs(gap).max() < 1e-14)


def test_informative(case):
    if (answer := case.ask("informative V0")) is not None:
        bits = answer.to_pandas().iloc[:, 0]
        for i in (1, 2, 3):
            table = oracle.marginal(case.worlds(), [case.v[0], case.v[i]])
            apart, seen = np.outer(table.sum(1), table.sum(0)), table > 0
            expected = (table[seen] * np.log2(table[seen] / apart[seen])).sum()
            assert bits[f"V{i}"] == pytest.approx(expected, abs=1e-9)


def test_sensitivity(case):
    answer = case.ask(f"sensitivity P({case.state(0)} | {case.state(3)})", JOINTS, "arcs")
    if answer is not None:
        root, step = case.root(), 1e-6
        row = case.core.cpds[root].values
        rest = np.append(0, row[1:] / row[1:].sum())
        moved = [TabularCPD(row + sign * step * (np.eye(len(row))[0] - rest)) for sign in (1, -1)]
        worlds = [oracle.posterior(case.core.with_cpds({root: t}), Evidence({case.v[3]: 0})) for t in moved]
        up, down = (oracle.marginal(table, case.v[:1])[0] for table in worlds)
        assert answer.result.slopes[root][0][0] == pytest.approx((up - down) / (2 * step), abs=1e-7)


def test_solve(case):
    root = case.root()
    entry = pair(case.core, root, 0)
    answer = case.ask(f"solve P({entry}) for P({pair(case.core, root, 0, '!=')}) = 0.25", JOINTS, "arcs")
    if answer is not None:
        assert float(answer) == pytest.approx(0.75, **EXACT)


def test_approximate_and_sample(case):
    answer = case.ask(f"approximate 4000 P({case.state(0)} | {case.state(3)})")
    drawn = case.ask(f"sample 4000 | {case.state(3)}")
    if answer is not None:
        first = drawn.to_pandas()["V0"] == case.model.states("V0")[0]
        assert [float(answer), first.mean()] == pytest.approx([case.chance(0, 3)] * 2, abs=0.05)


def test_quiz_and_expect(case):
    question = f"P({case.state(0)} | {case.state(3)})"
    if case.ask(f'quiz "How likely?" {question}') is not None:
        assert "✓" in repr(case.ask(f"expect {question} is {case.chance(0, 3):.8f}"))


def test_evaluate(case):
    because = "arcs" if case.kind in JOINTS else "training rows"
    answer = case.ask("evaluate 3 folds for V0", {*JOINTS, *UNLEARNED}, because)
    if answer is not None:
        assert "accuracy" in repr(answer).lower()


def test_views(case):
    assert "V3" in repr(case.model) and "V3" in case.model._repr_html_()
    assert "V2" in repr(case.ask("show V2", because="never"))
    graph = case.ask("show graph", JOINTS, "arcs" if case.kind in JOINTS else "never")
    assert graph is None or "V3" in repr(graph)
    data = case.ask("show data", UNLEARNED, "data")
    assert data is None or "150 rows" in repr(data)
    if (tables := case.ask("show tables")) is not None:
        assert len(tables.to_pandas()) >= 8
    if (joint := case.ask("show joint")) is not None:
        column, names = joint.to_pandas()["probability"], [case.core.names[v] for v in case.core.discrete]
        table = oracle.marginal(case.worlds(), case.core.discrete)
        places = [tuple(map(tuple.index, map(case.model.states, names), row)) for row in column.index]
        assert column.tolist() == pytest.approx([table[place] for place in places], **EXACT)


def test_save_and_load(case, tmp_path):
    case.ask(f'save "{(tmp_path / "m.json").as_posix()}"', because="never")
    again = bm.load(tmp_path / "m.json")
    assert (again.variables, again.edges) == (case.model.variables, case.model.edges)
    if case.kind != "bare graph":
        expected = oracle.total_where(case.worlds(), state_is(case.v[3], 0))
        assert again.probability(case.state(3)) == pytest.approx(expected, **EXACT)
