"""A credible interval in a learned network, against redrawing its tables and asking pyAgrum in a loop."""

import numpy as np
import pyagrum as gum

import bayesmagic as bm
from bayesmagic.questions.interval.learned import DRAWS
from benchmarks.peers import as_pyagrum
from benchmarks.race import Race, timed

# A target and its evidence, from the shallowest to one that reaches most of the network.
QUESTIONS = [
    ("LVFAILURE", {"HISTORY": "TRUE", "CVP": "HIGH"}),
    ("HYPOVOLEMIA", {"BP": "LOW", "CVP": "HIGH"}),
    ("KINKEDTUBE", {"PRESS": "HIGH", "SAO2": "LOW", "EXPCO2": "LOW", "BP": "LOW", "HRBP": "HIGH"}),
]


def by_looping(model, peer, target: str, evidence: dict[str, str], draws: int) -> np.ndarray:
    """The probability of the target's first state under each draw. Each table is drawn in one call."""
    rng, answers = np.random.default_rng(1), []
    tables = [
        (peer.cpt(name), (cpd.counts + cpd.dirichlet_prior).reshape(-1, cpd.shape[-1]))
        for name, cpd in zip(model.variables, model.core.cpds, strict=True)
    ]
    states = {name: model.states(name).index(state) for name, state in evidence.items()}
    for _ in range(draws):
        for table, alphas in tables:
            gammas = rng.standard_gamma(alphas)
            table.fillWith((gammas / gammas.sum(axis=1, keepdims=True)).ravel().tolist())
        inference = gum.LazyPropagation(peer)
        inference.setNumberOfThreads(1)  # its threads cost more than they save on a network this small
        inference.setEvidence(states)
        inference.addTarget(target)
        answers.append(inference.posterior(target)[0])
    return np.array(answers)


def run(race: Race) -> None:
    draws = 300 if race.quick else DRAWS
    race.heading(f"A 90% interval on alarm, learned from 2,000 rows: {DRAWS:,} draws of the tables")
    network = bm.load(race.corpus / "bnlearn" / "alarm.bif.gz")
    model = bm.bayesnet("use model\nsmooth laplace", model=network.fit(network.sample(2000, seed=1)))
    peer, ratios = as_pyagrum(model), []
    for target, evidence in QUESTIONS:
        given = ", ".join(f"{name} = {state}" for name, state in evidence.items())
        question = f"interval 90% P({target} = {model.states(target)[0]} | {given})"
        ours, answer = timed(lambda question=question: model.ask(question), 3)
        theirs, answers = timed(lambda t=target, e=evidence: by_looping(model, peer, t, e, draws))
        gap = np.abs(np.quantile(answers, [0.05, 0.95]) - answer.result.ends).max()
        race.agree(target, gap / answers.std(), 15 / draws**0.5)
        label = f"{target}, given {len(evidence)} findings"
        ratios.append(race.ratio(label, ours, {"pyAgrum": theirs * DRAWS / draws}))
    race.summary("intervals", ratios)
