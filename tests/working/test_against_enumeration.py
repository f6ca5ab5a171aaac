"""Each question on seeded random models with zeros, under every kind of evidence."""

import math
from dataclasses import replace

import numpy as np
import oracle
import pytest
from chance import discrete, random_event, random_evidence, random_joint, with_gaussian
from scipy import integrate, stats

from bayesmagic.errors import ImpossibleEvidence, QuestionError
from bayesmagic.inference import Engine
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import And, Evidence, state_is
from bayesmagic.questions.approximate import estimate
from bayesmagic.questions.classify import classify
from bayesmagic.questions.classify.naive_bayes import SummedLine
from bayesmagic.questions.explain import Explanation, JeffreysRule, work
from bayesmagic.questions.explain.joint import RowSum
from bayesmagic.questions.informative import rank
from bayesmagic.questions.probability.discrete import probabilities
from bayesmagic.questions.sample import draw
from bayesmagic.questions.sensitivity import sensitivity
from bayesmagic.questions.shared.query import Given, Query
from bayesmagic.questions.solve import solve, unknown_at


def trials(seed, count, size=5, joints=False):
    """(rng, model, possible evidence, the posterior over worlds)."""
    rng = np.random.default_rng(seed)
    while count:
        model = oracle.random_network(rng, size)
        if joints and rng.random() < 0.3:
            model = random_joint(rng)
        elif rng.random() < 0.3:
            model = with_gaussian(rng, model)
        evidence = random_evidence(rng, model)
        worlds = oracle.posterior(model, evidence)
        if worlds is not None:
            count -= 1
            yield rng, model, evidence, worlds


def moved(network, v, index, value):
    """The network with one entry set, and the rest of its row in proportion."""
    values = network.cpds[v].values.copy()
    row = values[index[:-1]]
    others = np.arange(len(row)) != index[-1]
    shares = row[others] / row[others].sum() if row[others].any() else 1 / others.sum()
    row[others], row[index[-1]] = shares * (1 - value), value
    return replace(network, cpds=(*network.cpds[:v], TabularCPD(values), *network.cpds[v + 1 :]))


def enumerated(network, event, evidence):
    worlds = oracle.posterior(network, evidence)
    return None if worlds is None else oracle.total_where(worlds, event)


def asking(network, event, evidence):
    return Query(Engine(network), (), event, Given(evidence))


def random_entry(rng, network):
    v = int(rng.choice(discrete(network)))
    return v, tuple(int(rng.integers(size)) for size in network.cpds[v].values.shape)


def draws_cleanly(result):
    page = result.page()
    return "nan" not in page.text().lower().split() and page.html().count("<table") == page.html().count(
        "</table"
    )


def test_classify_multiplies_out_to_the_posterior():
    rng, impossible, summed = np.random.default_rng(1), 0, 0
    for _ in range(250):
        network = with_gaussian(rng, oracle.random_network(rng, 5, most_parents=2))
        target = network.order[0]
        network, evidence = replace(network, target=target), random_evidence(rng, network)
        if target in evidence.observed or target in evidence.do:
            continue
        worlds = oracle.posterior(network, evidence)
        if worlds is None:
            impossible += 1
            with pytest.raises(ImpossibleEvidence):
                classify(Engine(network), evidence)
            continue
        found = classify(Engine(network), evidence)
        lines = np.exp([line.logs for line in (found.prior, *found.lines)]).prod(axis=0)
        assert lines / lines.sum() == pytest.approx(oracle.marginal(worlds, [target]), abs=1e-9)
        assert found.posterior == pytest.approx(oracle.marginal(worlds, [target]), abs=1e-9)
        if not evidence.jeffrey:
            assert math.exp(found.log_evidence) == pytest.approx(oracle.weights(network, evidence).sum())
        summed += any(isinstance(line, SummedLine) and line.summed_over for line in found.lines)
        assert draws_cleanly(found)
    assert impossible and summed


def worked_answer(working, event):
    """The event's probability, from nothing but the numbers that the working shows."""
    if isinstance(working, JeffreysRule):
        return sum(
            w * worked_answer(part, event) for w, part in zip(working.weights, working.parts, strict=True)
        )
    if isinstance(working, RowSum):
        worlds = [{v: row[v] for v in working.columns} for row in working.codes.T]
        return working.total(np.array([oracle.true_in(event, w) for w in worlds])) / working.total(
            working.fits
        )
    targets, products = working.derivation.targets, working.derivation.products
    if not targets:
        return products[()]
    worlds = ((dict(zip(targets, key, strict=True)), p) for key, p in products.items())
    return sum(p for world, p in worlds if oracle.true_in(event, world)) / sum(products.values())


def test_explain_replays_to_the_answer():
    for rng, model, evidence, worlds in trials(2, 200, joints=True):
        targets = tuple(rng.permutation(discrete(model))[: rng.integers(0, 3)].tolist())
        event = And(tuple(state_is(v, 0) for v in targets)) if targets else random_event(rng, model, 1)
        asked = Query(Engine(model), targets, None if targets else event, Given(evidence))
        working = work(asked)
        assert float(worked_answer(working, event)) == pytest.approx(
            oracle.total_where(worlds, event), abs=1e-9
        )
        assert draws_cleanly(Explanation(asked, probabilities(asked), (working,)))


def test_slopes_agree_with_finite_differences():
    zeros = 0
    for rng, network, evidence, worlds in trials(3, 60, size=4):
        event = random_event(rng, network, 1)
        found, now = sensitivity(network, asking(network, event, evidence)), oracle.total_where(worlds, event)
        for v, index in (random_entry(rng, network) for _ in range(4)):
            value = network.cpds[v].values[index]
            step = 1e-6 if value < 0.5 else -1e-6
            near, far = (
                enumerated(moved(network, v, index, value + k * step), event, evidence) for k in (1, 2)
            )
            assert found.slopes[v][0][index] == pytest.approx(
                (4 * near - far - 3 * now) / (2 * step), 1e-4, 1e-7
            )
            zeros += value == 0 and found.slopes[v][0][index] != 0
        for swing in found.swings[:2]:
            for value, answer in zip(swing.values, swing.answers, strict=True):
                true = enumerated(
                    moved(network, swing.parameter.variable, swing.parameter.index, value), event, evidence
                )
                assert true is None or answer == pytest.approx(true, abs=1e-9)
        if found.swings:
            assert abs(found.swings[0].slope) == pytest.approx(
                max(abs(s).max() for (s,) in found.slopes.values())
            )
        assert draws_cleanly(found)
    assert zeros


def test_solve_reaches_what_is_reachable_and_nothing_else():
    solved = 0
    for rng, network, evidence, _ in trials(4, 150, size=4):
        event, (v, index) = random_event(rng, network, 1), random_entry(rng, network)
        wanted = enumerated(moved(network, v, index, rng.uniform(0.01, 0.99)), event, evidence)
        query = asking(network, event, evidence)
        unknown = unknown_at(query.engine, v, index)
        found = solve(unknown, query, min(wanted, 1))
        assert enumerated(moved(network, v, index, found.number), event, evidence) == pytest.approx(
            wanted, abs=1e-9
        )
        assert found.reach[0] - 1e-9 <= wanted <= found.reach[1] + 1e-9
        solved += not found.flat
        beyond = solve(unknown, query, found.reach[1] + 1e-4)
        assert beyond.number is None
        assert draws_cleanly(found) and draws_cleanly(beyond)
    assert solved > 20


def test_informative_is_mutual_information():
    for rng, model, evidence, worlds in trials(5, 80, joints=True):
        free = [v for v in discrete(model) if v not in evidence.observed and v not in evidence.do]
        if not free:
            continue
        target = int(rng.choice(free))
        found = rank(Engine(model), target, evidence)
        bits = {clue.variable: clue.bits for clue in found.clues}
        for v in set(free) - {target}:
            both = oracle.marginal(worlds, [target, v])
            parts = (stats.entropy(p, base=2) for p in (both.sum(0), both.sum(1), both.ravel()))
            assert bits[v] == pytest.approx(np.dot([1, 1, -1], list(parts)), abs=1e-9)
        assert (np.diff(list(bits.values())) <= 1e-9).all()
        assert draws_cleanly(found)


def test_a_gaussian_clue_is_ranked_by_its_integral():
    rng = np.random.default_rng(6)
    network = with_gaussian(rng, oracle.random_network(rng, 1, zeros=0))
    while not network.parents[1]:
        network = with_gaussian(rng, oracle.random_network(rng, 1, zeros=0))
    prior, leaf = network.cpds[0].values, network.cpds[1]

    def lifted(x):
        each = stats.norm.pdf(x, leaf.mean, np.sqrt(leaf.variance))
        return (prior * each) @ np.log2(each / (prior @ each))

    assert rank(Engine(network), 0, Evidence()).clues[0].bits == pytest.approx(
        integrate.quad(lifted, -12, 12)[0], 1e-4
    )


def test_standard_errors_are_as_large_as_the_real_errors():
    scores = []
    for rng, model, evidence, worlds in trials(7, 200, size=4, joints=True):
        event = random_event(rng, model, 1)
        try:
            found = estimate(Engine(model), (), event, evidence, 4000, rng)
        except QuestionError as error:
            assert "weight" in str(error)
            continue
        miss = found.values[1] - oracle.total_where(worlds, event)
        assert abs(miss) < 5 * found.errors[1] + 6 / found.effective
        if found.errors[1] > 1e-3:
            scores.append(miss / found.errors[1])
    assert len(scores) > 60
    assert 0.8 < np.std(scores) < 1.25


def test_sampled_frames_follow_the_posterior():
    for _, model, evidence, worlds in trials(8, 40, size=4, joints=True):
        frame = draw(Engine(model), 10_000, evidence, 0).frame()
        assert tuple(frame.columns) == model.names
        for v, variable in enumerate(model.variables):
            column = frame[variable.name]
            if variable.discrete:
                shares = column.value_counts(normalize=True)[list(variable.states)]
                assert shares.to_numpy() == pytest.approx(oracle.marginal(worlds, [v]), abs=0.025)
            elif v in evidence.leaf_values:
                assert (column == evidence.leaf_values[v]).all()
            else:
                shares, leaf = oracle.marginal(worlds, model.parents[v]), model.cpds[v]
                assert column.mean() == pytest.approx((shares * leaf.mean).sum(), abs=0.1)
                squares = (shares * (leaf.variance + leaf.mean**2)).sum()
                assert (column**2).mean() == pytest.approx(squares, rel=0.1)
