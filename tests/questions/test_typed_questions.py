"""Every question, typed as cell text, against brute force on random models with zeros."""

import itertools
from dataclasses import replace

import numpy as np
import oracle
import pytest
from typing_out import bar, event_and_text, evidence_and_text, joint_cell, network_cell, pair

import bayesmagic as bm
from bayesmagic.api import run_cell
from bayesmagic.model.evidence import Evidence, state_is

EXACT = {"rel": 1e-9, "abs": 1e-12}
MODELS = [(network_cell, seed) for seed in range(12)] + [(joint_cell, seed) for seed in range(4)]


class Trial:
    def __init__(self, maker, seed):
        self.rng = np.random.default_rng(seed)
        self.model, self.definitions = maker(self.rng)
        self.built = bm.bayesnet(self.definitions)

    def ask(self, question):
        (answer,) = run_cell(f"use built\n{question}", "bayesnet", {"built": self.built}).answers
        assert "nan" not in repr(answer).lower().split()
        return answer

    def pick(self, count):
        return self.rng.permutation(len(self.model.variables))[:count].tolist()

    def names(self, variables):
        return ", ".join(self.model.names[v] for v in variables)

    def evidences(self, question, count=6, spare=()):
        """Possible evidence with its table of worlds. What is impossible must be refused."""
        for _ in range(count):
            evidence, text = evidence_and_text(self.rng, self.model, spare)
            worlds = oracle.posterior(self.model, evidence)
            if worlds is None:
                with pytest.raises(bm.ImpossibleEvidence) as caught:
                    self.ask(question(text))
                assert caught.value.line == 2
            else:
                yield evidence, worlds, self.ask(question(text))


@pytest.fixture(params=MODELS, ids=lambda param: f"{param[0].__name__}-{param[1]}")
def trial(request):
    return Trial(*request.param)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_tables_and_their_priors(trial, count):
    targets = trial.pick(count)
    prior = oracle.marginal(oracle.posterior(trial.model), targets).ravel()
    for evidence, worlds, answer in trial.evidences(lambda given: f"P({trial.names(targets)}{bar(given)})"):
        frame = answer.to_pandas()
        assert frame["probability"].tolist() == pytest.approx(
            oracle.marginal(worlds, targets).ravel(), **EXACT
        )
        assert frame.index.names == [trial.model.names[v] for v in targets]
        if evidence:
            assert frame["prior"].tolist() == pytest.approx(prior, **EXACT)


def test_events(trial):
    for _ in range(4):
        event, text = event_and_text(trial.rng, trial.model, 3)
        for _, worlds, answer in trial.evidences(lambda given, text=text: f"P({text}{bar(given)})", 3):
            assert float(answer) == pytest.approx(oracle.total_where(worlds, event), **EXACT)


@pytest.mark.parametrize("form", ["{}", "{} = *", "do({})"])
def test_a_row_for_each_state(trial, form):
    target, each = trial.pick(2)
    forced = form.startswith("do")
    if forced and not hasattr(trial.model, "parents"):
        with pytest.raises(bm.QuestionError, match="arcs"):
            trial.ask(f"P(V{target} | do(V{each}))")
        return
    for _ in range(4):
        evidence, text = evidence_and_text(trial.rng, trial.model, spare=[each])
        event, asked = event_and_text(trial.rng, trial.model)
        expected, chances = {}, []
        for s in range(trial.model.sizes[each]):
            case = (
                replace(evidence, do={**evidence.do, each: s}) if forced else evidence.also(state_is(each, s))
            )
            if (worlds := oracle.posterior(trial.model, case)) is not None:
                expected[f"s{s}"] = oracle.marginal(worlds, [target])
                chances.append(oracle.total_where(worlds, event))
        question = f"P(V{target}{bar(form.format(f'V{each}'), text)})"
        if not expected:
            with pytest.raises(bm.ImpossibleEvidence):
                trial.ask(question)
            continue
        frame = trial.ask(question).to_pandas()
        assert list(frame.index) == list(expected)
        assert frame.to_numpy() == pytest.approx(np.array(list(expected.values())), **EXACT)
        frame = trial.ask(question.replace(f"V{target}", asked, 1)).to_pandas()
        assert frame["probability"].to_dict() == pytest.approx(
            dict(zip(expected, chances, strict=True)), **EXACT
        )


def test_arithmetic(trial):
    (a, a_text), (b, b_text) = (event_and_text(trial.rng, trial.model) for _ in range(2))
    prior = oracle.total_where(oracle.posterior(trial.model), b)
    question = f"(P({a_text}{{}}) - P({b_text})) / (1 + P({b_text})) * 3 - 1/4"
    for _, worlds, answer in trial.evidences(lambda given: question.format(bar(given))):
        expected = (oracle.total_where(worlds, a) - prior) / (1 + prior) * 3 - 1 / 4
        assert float(answer) == pytest.approx(expected, **EXACT)


@pytest.mark.parametrize("count", [0, 1, 2])
def test_map(trial, count):
    named = trial.pick(count)
    for evidence, worlds, answer in trial.evidences(lambda given: f"map {trial.names(named)}{bar(given)}"):
        targets = named or [trial.model.index(name) for name in answer.to_pandas().columns]
        if not named:
            assert set(targets) | {*evidence.observed, *evidence.do} >= _uncertain(worlds)
        table = oracle.marginal(worlds, targets)
        found = tuple(int(answer[f"V{v}"][1:]) for v in targets)
        assert table[found] == pytest.approx(table.max(), **EXACT)
        assert answer.result.probability == pytest.approx(table.max(), **EXACT)


def _uncertain(worlds):
    return {v for v in range(worlds.ndim) if np.count_nonzero(oracle.marginal(worlds, [v])) > 1}


def test_show_graph_whatif_and_joint(trial):
    every = range(len(trial.model.variables))
    is_network = hasattr(trial.model, "parents")
    for word in ("show graph", "whatif") if is_network else ():
        sign = bar if word == "show graph" else " {}".format
        for _, worlds, answer in trial.evidences(lambda given, w=word, sign=sign: w + sign(given), 3):
            expected = np.concatenate([oracle.marginal(worlds, [v]) for v in every])
            assert answer.to_pandas()["probability"].tolist() == pytest.approx(expected, **EXACT)
    for _, worlds, answer in trial.evidences(lambda given: f"show joint{bar(given)}", 3):
        column = answer.to_pandas()["probability"]
        expected = [worlds[tuple(int(state[1:]) for state in row)] for row in column.index]
        assert column.tolist() == pytest.approx(expected, **EXACT)
        assert column.sum() == pytest.approx(1)


def test_the_python_calls(trial):
    for _ in range(8):
        evidence, text = evidence_and_text(trial.rng, trial.model)
        worlds = oracle.posterior(trial.model, evidence)
        if not evidence.jeffrey:
            total = oracle.weights(trial.model, evidence).sum()
            assert trial.built.probability(text) == pytest.approx(total, **EXACT)
        if worlds is None:
            with pytest.raises(bm.ImpossibleEvidence):
                trial.built.marginals(text)
            continue
        marginals = trial.built.marginals(text)
        for v, name in enumerate(trial.model.names):
            expected = oracle.marginal(worlds, [v])
            assert np.asarray(marginals[name]) == pytest.approx(expected, **EXACT)
            assert list(trial.built.posterior(name, text).values()) == pytest.approx(expected, **EXACT)


def test_expect_holds_for_the_true_value_alone(trial):
    event, text = event_and_text(trial.rng, trial.model)
    value = oracle.total_where(oracle.posterior(trial.model), event)
    assert "✓" in repr(trial.ask(f"expect P({text}) is {value:.10f} within 1e-9"))
    with pytest.raises(AssertionError):
        trial.ask(f"expect P({text}) is {value + 1e-8:.10f}")


def _dependence(worlds, a, b, given):
    table = oracle.marginal(worlds, [a, b, *given])
    return np.abs(
        table * table.sum(axis=(0, 1)) - table.sum(1, keepdims=True) * table.sum(0, keepdims=True)
    ).max()


@pytest.mark.parametrize("seed", range(10))
def test_independence_is_that_of_tables_with_no_special_numbers(seed):
    rng = np.random.default_rng(seed)
    network = oracle.random_network(rng, 6, most_states=2, most_parents=2, zeros=0)
    model, worlds = bm.Model(network), oracle.posterior(network)
    rows = [
        f"    {', '.join(f's{s}' for s in row)}, {float(worlds[row])!r}" for row in np.ndindex(worlds.shape)
    ]
    joint = bm.bayesnet("\n".join(["weight n", "data:", f"    {', '.join(network.names)}, n", *rows]))
    for a, b in itertools.combinations(range(6), 2):
        others = [v for v in rng.permutation(6).tolist() if v not in (a, b)]
        given = others[: rng.integers(3)]
        names = [f"V{v}" for v in given]
        expected = _dependence(worlds, a, b, given) < 1e-14
        for asked in (model, joint):
            assert bool(asked.ask(f"independent V{a}, V{b}{bar(*names)}")) == expected

        # An `or` can only be vouched for in one direction: it may tie less than a child of both would.
        c, d = others[2:]
        either = oracle.Or((state_is(c, 0), state_is(d, 0)))
        if model.ask(
            f"independent V{a}, V{b}{bar(*names, pair(network, c, 0) + ' or ' + pair(network, d, 0))}"
        ):
            assert _dependence(oracle.posterior(network, Evidence(events=(either,))), a, b, given) < 1e-14

        forced = oracle.posterior(network, Evidence(do={c: 0}))
        answer = model.ask(f"independent V{a}, V{b}{bar(*names, f'do(V{c} = s0)')}")
        assert bool(answer) == (_dependence(forced, a, b, given) < 1e-14)
