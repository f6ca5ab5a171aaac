"""Every question on noisy-ORs and gates of many inputs, against closed forms, with no room for a table."""

import math

import numpy as np
import pytest
from worked import shown

import bayesmagic as bm
from bayesmagic.model.cpd.canonical import NoisyMaxCPD
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.network import BayesianNetwork
from bayesmagic.model.variables import Variable
from bayesmagic.render.document import Picture


class Causes:
    """C0, C1, … cause Y. `on` is the event that they bring about, which for an `and` is `not Y`."""

    def __init__(self, kind, count):
        rng = np.random.default_rng(count)
        self.kind, self.count = kind, count
        self.acts = rng.uniform(0.1, 1, count).round(2) / 200  # the chance of the state in which a cause acts
        self.strengths, self.leak = np.ones(count), 0
        names = [f"C{i}" for i in range(count)]
        rule = f"Y = {f' {kind} '.join(names)}"
        if kind == "noisyor":
            self.strengths, self.leak = rng.uniform(0.1, 0.9, count).round(2), 0.01
            pairs = ", ".join(f"{name} {p}" for name, p in zip(names, self.strengths, strict=True))
            rule = f"P(Y | {', '.join(names)}) = noisyor {pairs}, leak {self.leak}"
        self.sign = "not " if kind == "and" else ""
        self.on, self.first = f"{self.sign}Y", f"{self.sign}C0"
        priors = [f"P({self.sign}{name}) = {p:.5f}" for name, p in zip(names, self.acts, strict=True)]
        self.model = bm.bayesnet("\n".join([*priors, rule, "class C0"]))

    def chance(self, first=None):
        """P(on) = 1 − (1 − leak) ∏ (1 − qᵢ pᵢ), with C0's chance of acting changed to `first`."""
        acts = self.acts if first is None else np.array([first, *self.acts[1:]])
        return 1 - (1 - self.leak) * np.prod(1 - acts * self.strengths)

    @property
    def posterior(self):
        """P(first | on)."""
        return self.acts[0] * self.chance(1) / self.chance()

    def only(self, *present):
        return ", ".join(f"C{i}" if i in present else f"not C{i}" for i in range(self.count))

    def ask(self, question):
        answer = self.model.ask(question)
        assert len(repr(answer)) < 12_000 and len(answer._repr_html_()) < 250_000
        return answer


@pytest.fixture(scope="module", params=[(k, n) for k in ("noisyor", "or", "and") for n in (25, 300)], ids=str)
def causes(request):
    return Causes(*request.param)


@pytest.fixture(autouse=True)
def no_room_for_a_table(monkeypatch):
    monkeypatch.setattr(bm.settings, "memory_limit", 16 << 20)


def test_probability_explain_and_expect(causes):
    question = f"P({causes.first} | {causes.on})"
    assert float(causes.ask(f"P({causes.on})")) == pytest.approx(causes.chance())
    assert causes.ask(f"expect {question} is {causes.posterior:.9f}")
    explained = causes.ask(f"explain {question}")
    assert f"Y has {causes.count} parents, so it is worked in small steps" in repr(explained)
    (working,) = explained.result.workings
    if causes.count == 25:  # short enough to work to the end
        assert float(working.derivation.products[working.in_event[0]] / working.total) == pytest.approx(
            causes.posterior
        )
    else:
        assert "more steps of the same kind" in repr(explained) and "too long to write out" in repr(explained)


def test_explain_reads_off_a_row_whose_parents_are_known(causes):
    row = {"noisyor": 1 - 0.99 * (1 - causes.strengths[1]), "or": 1, "and": 0}[causes.kind]
    (working,) = causes.ask(f"explain P(Y | {causes.only(1)})").result.workings
    assert not working.derivation.steps
    assert float(working.derivation.products[0,]) == pytest.approx(row)


def test_classify(causes):
    board = causes.ask(f"classify {causes.on}").to_pandas()["no" if causes.sign else "yes"]
    assert board["P(class | X)"] == pytest.approx(causes.posterior)
    assert board["P(X | class)"] == (pytest.approx(causes.chance(1)) if causes.leak else 1)
    if causes.kind == "noisyor":
        board = causes.ask(f"classify Y, {causes.only(1).removeprefix('not C0, ')}").to_pandas()
        fails = 0.99 * (1 - causes.strengths[1])
        assert board.iloc[-4].tolist() == pytest.approx([1 - fails * (1 - causes.strengths[0]), 1 - fails])


def test_map_and_independent(causes):
    best = causes.ask(f"map | {causes.on}").to_pandas().iloc[0]
    acting = list(best.index[best == ("no" if causes.sign else "yes")])
    odds = causes.acts / (1 - causes.acts) * (1 - (1 - causes.leak) * (1 - causes.strengths))
    assert acting == ([] if causes.leak > odds.max() else [f"C{odds.argmax()}"])
    assert causes.ask("independent C0, C1")
    assert "C0 → Y ← C1" in repr(causes.ask("independent C0, C1 | Y"))


def test_informative(causes):
    def entropy(p):
        return -sum(x * math.log2(x) for x in (p, 1 - p) if x)

    q = causes.acts[0]
    left = q * entropy(causes.chance(1)) + (1 - q) * entropy(causes.chance(0))
    bits = causes.ask("informative Y").to_pandas()["bits"]
    assert len(bits) == causes.count and bits["C0"] == pytest.approx(entropy(causes.chance()) - left)


def test_sensitivity(causes):
    frame = causes.ask(f"sensitivity P({causes.on})").to_pandas()
    slopes, off = frame["slope"], 1 - causes.chance()
    assert slopes[f"P({causes.first})"] == pytest.approx(causes.chance(1) - causes.chance(0))
    if causes.kind == "noisyor":
        q, p = causes.acts[0], causes.strengths[0]
        assert slopes["strength of C0 for Y"] == pytest.approx(off * q / (1 - q * p))
        assert slopes["leak of Y"] == pytest.approx(off / (1 - causes.leak))
        assert (frame["variable"] == "Y").sum() == 2 * (causes.count + 1)
    else:
        assert "Y" not in set(frame["variable"])


def test_solve(causes):
    wanted = causes.chance(0.3)
    assert float(causes.ask(f"solve P({causes.first}) for P({causes.on}) = {wanted}")) == pytest.approx(0.3)
    with pytest.raises(bm.QuestionError, match="no entry changes alone"):
        causes.ask(f"solve P(Y | {causes.only(0, 1)}) for P(Y) = 0.5")
    with pytest.raises(bm.QuestionError, match="one cause alone"):
        causes.ask("solve P(Y | C0) for P(Y) = 0.5")
    if causes.kind == "noisyor":
        others = (1 - causes.chance(0)) / 0.99  # the chance that no other cause works
        strength = causes.ask(f"solve P(Y | {causes.only(0)}) for P(Y | C0) = {1 - 0.99 * 0.25 * others}")
        assert float(strength) == pytest.approx(1 - 0.99 * 0.25)
        assert "Write x for the strength of C0 for Y" in repr(strength) and "x = 0.7500" in repr(strength)
        leak = causes.ask(f"solve P(Y | {causes.only()}) for P(Y | not C0) = {1 - 0.8 * others}")
        assert float(leak) == pytest.approx(0.2)


def test_approximate_and_sample(causes):
    estimate = causes.ask(f"approximate 5000 P({causes.on})").to_pandas().iloc[0]
    chance = causes.chance()
    assert abs(estimate["probability"] - chance) < 4 * math.sqrt(chance * (1 - chance) / 5000)
    rows = causes.ask(f"sample 1000 | {causes.on}").to_pandas()
    acting = rows.drop(columns="Y") == ("no" if causes.sign else "yes")
    assert rows.shape == (1000, causes.count + 1)
    by_leak = np.prod(1 - causes.acts) * causes.leak / chance
    assert (~acting.any(axis=1)).mean() == pytest.approx(by_leak, abs=0.06 if causes.leak else 0)


def test_quiz(causes):
    quiz = causes.ask(f'quiz "Why?" P({causes.first} | {causes.on})').result
    assert quiz.check(f"{causes.posterior:.6f}").correct
    assert quiz.check(f"{causes.chance(1):.6f}").misconception == "conditional reversed"
    assert "worked in small steps" in quiz.working_page().text()


def test_views(causes):
    model = causes.model
    network = bm.Model(
        BayesianNetwork(variables=model.core.variables, parents=model.core.parents, cpds=model.core.cpds)
    )
    for whole in (model, network):
        assert f"{causes.count + 1}" in repr(whole) or f"{causes.count} categorical" in repr(whole)
        assert len(whole._repr_html_()) < 250_000
    drawn = network.ask(f"show graph | {causes.on}")
    assert f"P(evidence) = {causes.chance():.4g}" in repr(drawn)
    assert len(causes.ask(f"whatif {causes.on}").to_pandas()) == 5

    rule = causes.ask("show Y")
    if causes.kind == "noisyor":
        assert f"C0 = yes alone {causes.strengths[0]:g} " in shown(rule)
        assert rule.to_pandas()["yes"].tolist() == pytest.approx([causes.leak, *causes.strengths])
    else:
        assert f"C0 {causes.kind} C1" in shown(rule) and "otherwise 0 1" in shown(rule)
    entries = causes.ask("show tables").to_pandas()
    assert (
        entries[entries["variable"] == "Y"]["value"].tolist() == rule.to_pandas().to_numpy().ravel().tolist()
    )
    with pytest.raises(bm.LimitError, match=f"(?s)Y has {causes.count} parents.*`show Y`"):
        model.table("Y")


def test_a_small_noisy_or_is_solved_by_its_row_and_ranked_by_its_strengths():
    model = bm.bayesnet("P(A) = 0.5\nP(B) = 0.2\nP(Y | A, B) = noisyor A 0.8, B 0.5")
    assert float(model.ask("solve P(Y | A, B) for P(Y | A) = 0.7")) == pytest.approx((0.7 - 0.8 * 0.8) / 0.2)
    assert "strength of A for Y 0.79 to 0.81 0.8110 to 0.8290" in shown(model.ask("sensitivity P(Y | A)"))


def test_a_noisy_max_of_three_states():
    """Each of 30 causes is present with chance 0.02, and then has no, a mild or a severe effect."""
    causes = [Variable(f"C{i}", ("yes", "no")) for i in range(30)]
    link, leak = TabularCPD(np.array([[0.5, 0.3, 0.2], [1, 0, 0]])), TabularCPD(np.array([1.0, 0, 0]))
    effect = NoisyMaxCPD((link,) * 30, leak, (0, 1, 2), (frozenset({0}),) * 30, "file")
    model = bm.Model(
        BayesianNetwork(
            variables=(*causes, Variable("Y", ("none", "mild", "severe"))),
            parents=(*[()] * 30, tuple(range(30))),
            cpds=(*[TabularCPD(np.array([0.02, 0.98]))] * 30, effect),
        )
    )
    (working,) = model.ask("explain P(Y = mild)").result.workings
    assert float(working.derivation.products[1,]) == pytest.approx(0.996**30 - 0.99**30)
    slopes = model.ask("sensitivity P(Y = severe)").to_pandas()["slope"]
    assert slopes["strength of C0 for Y = severe"] == pytest.approx(0.02 * 0.996**29)
    assert "C0 = yes alone 0.5 0.3 0.2" in shown(model.ask("show Y"))
    row = ", ".join(["C0", *(f"not C{i}" for i in range(1, 30))])
    solved = model.ask(f"solve P(Y = severe | {row}) for P(Y = severe | C0) = {1 - 0.4 * 0.996**29}")
    assert float(solved) == pytest.approx(0.6)


def classifier_with_a_gate(count):
    features = "".join(f"P(C{i} | K) = 0.004\nP(C{i} | not K) = 0.001\n" for i in range(count))
    gate = " or ".join(f"C{i}" for i in range(count))
    return bm.naivebayes(f"class K\nP(K) = 0.3\n{features}Y = {gate}\nZ = not Y")


def test_a_classifier_with_a_gate_is_not_called_naive_bayes():
    model = classifier_with_a_gate(3)
    assert repr(model).startswith("Bayesian network classifier for K")
    scores = model.ask("evaluate on rows", rows=model.sample(20)).to_pandas()
    assert list(scores.index) == ["Bayesian network classifier"]


def test_a_live_classifier_with_a_large_gate():
    view = classifier_with_a_gate(300).whatif()
    view.evidence = "Y"
    yes, no = 0.3 * (1 - 0.996**300), 0.7 * (1 - 0.999**300)
    assert f"{yes / (yes + no):.4f}" in view.frame["posterior"]
    with pytest.raises(bm.ImpossibleEvidence) as error:
        view.evidence = {"Y": "yes", **{f"C{i}": "no" for i in range(300)}}
    assert len(error.value.message) < 300


def test_a_drawn_markov_blanket_keeps_the_child_of_a_large_gate():
    blocks = classifier_with_a_gate(300).ask("show Y").page().blocks
    (picture,) = [block for block in blocks if isinstance(block, Picture)]
    assert "<title>Z</title>" in picture.svg()


def test_informative_finds_the_class_that_classify_does():
    model = bm.bayesnet("P(C) = 0.5\nX = C")
    assert model.ask("informative").to_pandas().loc["X", "bits"] == pytest.approx(1)
