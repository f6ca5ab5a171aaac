"""`approximate … by`: each sampler against enumeration, and the honesty of its standard errors."""

from itertools import product

import numpy as np
import oracle
import pytest
from chance import random_evidence, with_canonical, with_gaussian

import bayesmagic as bm
from bayesmagic.errors import LimitError, QuestionError
from bayesmagic.inference import Engine, Gibbs, importance
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.graph import components
from bayesmagic.questions.approximate.estimation import estimate
from bayesmagic.questions.approximate.samplers import by_gibbs, by_rejection, by_weighting

METHODS = ["rejection", "weighting", "gibbs"]
# Half of the posterior lies with a cause that weighting draws once in 10,000 samples.
RARE = """
P(Cause) = 0.0001
P(Seen | Cause) = 0.9; P(Seen | not Cause) = 0.0001
P(Sign | Cause) = 0.999; P(Sign | not Cause) = 0.001
"""


def row(model, question):
    return model.ask(question).to_pandas().iloc[0]


@pytest.mark.parametrize("method", [by_rejection, by_weighting, by_gibbs])
def test_two_standard_errors_hold_the_truth_about_95_times_in_100(method):
    distances = []
    for seed in range(150):
        rng = np.random.default_rng(seed)
        network = oracle.random_network(rng, 4)
        network = [network, with_canonical(rng, network), with_gaussian(rng, network)][seed % 3]
        evidence = random_evidence(rng, network)
        if method is by_rejection:
            evidence = Evidence(evidence.observed, evidence.events, do=evidence.do)
        if (worlds := oracle.posterior(network, evidence)) is None:
            continue
        for v in set(range(4)) - evidence.mentioned:
            truth = oracle.marginal(worlds, [v])[0]
            if 1e-9 < truth < 1 - 1e-9:
                found = estimate(
                    Engine(network),
                    (v,),
                    None,
                    evidence,
                    3000 if method is by_gibbs else 20_000,
                    rng,
                    method=method,
                )
                distances.append(abs(found.values[0] - truth) / found.errors[0])
    assert len(distances) > 120
    assert np.mean(np.array(distances) < 1.96) > 0.89
    assert 0.4 < np.median(distances) < 0.9  # it is 0.67 for errors of just the right size


def test_gibbs_blocks_let_a_chain_reach_every_possible_case():
    tied = 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        network = oracle.random_network(rng, 5, zeros=0.5)
        evidence = Evidence({0: int(rng.integers(2))})
        cases = list(map(tuple, np.argwhere(oracle.weights(network, evidence) > 0)))
        if not cases:
            continue
        blocks = Gibbs(network, evidence, range(5)).blocks
        links, first = {place: [] for place in range(len(cases))}, {}
        for (place, case), block in product(enumerate(cases), blocks):
            rest = tuple(None if v in block.variables else state for v, state in enumerate(case))
            links[place].append(first.setdefault(rest, place))
            assert [case[v] for v in block.variables] in block.options.T.tolist()
        assert len(components(links)) == 1, seed
        tied += len(blocks) < 4
    assert 10 < tied < 60


def test_gibbs_sweeps_converge_from_one_case_across_the_zeros_of_asia():
    network = bm.bayesnet("use example asia").core
    evidence, rng = Evidence({network.index("xray"): 0}), np.random.default_rng(0)
    gibbs, codes = Gibbs(network, evidence, range(8)), np.ones((8, 4000), dtype=np.intp)
    codes[network.index("xray")] = 0
    for _ in range(30):
        gibbs.sweep(codes, rng)
    worlds = oracle.posterior(network, evidence)
    assert codes.mean(axis=1) == pytest.approx([oracle.marginal(worlds, [v])[1] for v in range(8)], abs=0.03)
    assert "(tub, lung and either)" in repr(
        bm.bayesnet("use example asia").ask("approximate P(lung | xray) by gibbs")
    )


@pytest.mark.parametrize("rough", [False, True])
def test_the_error_of_a_chain_that_hardly_moves_allows_for_that(rough, monkeypatch):
    if rough:
        monkeypatch.setattr(importance, "_MOST_EXACT", 0)
    sticky = bm.bayesnet("P(A) = 0.3\nP(B | A) = 0.99999\nP(B | not A) = 0.00001")
    found = row(sticky, "approximate P(B) by gibbs")
    assert found["effective samples"] < 3000
    assert found["standard error"] > 5 * (0.21 / 100_000) ** 0.5
    assert abs(found["probability"] - 0.3) < 3 * found["standard error"]


def test_weighting_claims_nothing_where_it_would_miss_a_rare_cause():
    for seed in range(5):
        model = bm.bayesnet(f"{RARE}seed {seed}")
        with pytest.raises(QuestionError, match="too few samples carry weight"):
            model.ask("approximate 3000 P(Sign | Seen) by weighting")
    found = row(model, "approximate 500000 P(Sign | Seen) by weighting")
    assert abs(found["probability"] - 0.4738) < 3 * found["standard error"] < 0.15
    assert float(model.ask("approximate P(Sign | Seen) by gibbs")) == pytest.approx(0.4738, abs=0.04)


@pytest.mark.parametrize("method", METHODS)
def test_rows_events_and_impossible_evidence(method):
    model = bm.bayesnet("use example asia")
    for question in [
        "P(lung or tub | smoke = *)",
        "P(lung, bronc | do(smoke), belief(dysp: yes 0.7, no 0.3))",
    ]:
        found = model.ask(f"approximate 20000 {question} by {method}").to_pandas()
        exact = model.ask(question).to_pandas()["probability"].to_numpy()
        assert (abs(found["probability"].to_numpy() - exact) < 4 * found["standard error"]).all()
    with pytest.raises(QuestionError):
        model.ask(f"approximate 1000 P(smoke | lung, not either) by {method}")


def test_what_a_sampler_cannot_do_it_says():
    with pytest.raises(QuestionError, match="is no state"):
        bm.bayesnet(RARE).ask("approximate P(Cause | likelihood(Seen: yes 2, no 1)) by rejection")
    with pytest.raises(QuestionError, match="of the 1,000 samples agreed with the evidence"):
        bm.bayesnet(RARE).ask("approximate 1000 P(Cause | Seen) by rejection")
    dice = "".join(f"D{i}: 1..6\nP(D{i}) = uniform\n" for i in range(6))
    with pytest.raises(LimitError, match="must redraw them as one"):
        bm.bayesnet(dice).ask("approximate P(D0 | D0 + D1 + D2 + D3 + D4 + D5 = 21) by gibbs")
