"""The best policy, and the value of every variable, against pyAgrum's `ShaferShenoyLIMIDInference`.

Each published network gets a decision to test and one to act. Both see two of its variables, and the second
also sees the test's result, which tells of the variable that the payoff depends on. Each side starts from
its own finished model, and keeps nothing between runs.
"""

from dataclasses import replace
from functools import partial

import numpy as np

import bayesmagic as bm
from bayesmagic.inference import DecisionProblem, Engine
from bayesmagic.model.cpd.decision import DecisionCPD
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.utilities import Utility
from bayesmagic.model.variables import Variable
from bayesmagic.questions.value import learnable
from benchmarks.peers import as_pyagrum_diagram, pyagrum_utility
from benchmarks.race import Race, timed

NETWORKS = ["alarm", "water", "hepar2", "win95pts", "pathfinder", "andes"]
SLOW_SECONDS = 0.5  # a run this long is not repeated
PEER_SECONDS = 3  # of its loop; the variables that it has not reached are taken to cost as much


def with_decisions(network, seed: int):
    """The payoff depends on the variable with the most children. What is seen has none."""
    rng, count = np.random.default_rng(seed), len(network.variables)
    state = max(network.discrete, key=lambda v: len(network.children[v]))
    seen = rng.permutation([v for v in network.discrete if not network.children[v]])[:2].tolist()
    test, result, act, size = count, count + 1, count + 2, network.sizes[state]
    results = np.stack([rng.dirichlet([0.5] * 3, size), np.full((size, 3), 1 / 3)])
    likelihood = Engine(network).posterior([state])  # rare states matter more, as in a diagnosis
    return replace(
        network,
        variables=(
            *network.variables,
            Variable("ToTest", ("yes", "no")),
            Variable("TestResult", ("low", "mid", "high")),
            Variable("ToAct", ("a", "b", "c")),
        ),
        parents=(*network.parents, tuple(seen), (test, state), (result,)),
        cpds=(
            *network.cpds,
            DecisionCPD((*(network.sizes[v] for v in seen), 2)),
            TabularCPD(results),
            DecisionCPD((3, 3)),
        ),
        decisions=(test, act),
        utilities=(
            Utility((test,), np.array([-1.0, 0.0])),
            Utility((act, state), rng.normal(0, 20, (3, size)) / np.maximum(likelihood, 0.05)),
        ),
    )


def best_utility(diagram) -> float:
    return DecisionProblem(Engine(diagram), Evidence()).strategy.utility


def every_value(diagram) -> dict[int, float]:
    problem = DecisionProblem(Engine(diagram), Evidence())
    return problem.information_values(learnable(problem))


def run(race: Race) -> None:
    race.heading("Decisions")
    policies, values = [], []
    for name in race.only or NETWORKS[: 1 if race.quick else None]:
        (path,) = (race.corpus / "bnlearn").glob(f"{name}.bif*")
        diagram = with_decisions(bm.load(path).core, seed=0)
        ours, best = timed(partial(best_utility, diagram), 5)
        peer = partial(pyagrum_utility, as_pyagrum_diagram(diagram))
        theirs, peer_best = timed(peer)
        if theirs < SLOW_SECONDS:
            theirs = min(theirs, timed(peer, 4)[0])
        race.agree(name, abs(best - peer_best), 1e-4)
        policies.append(race.ratio(f"{name}: the best policy", ours, {"pyAgrum": theirs}))

        ours, found = timed(partial(every_value, diagram), 3)
        before = learnable(DecisionProblem(Engine(diagram), Evidence()))
        times = []
        for v in np.random.default_rng(0).permutation(list(before)).tolist():
            seconds, informed = timed(partial(pyagrum_utility, as_pyagrum_diagram(diagram, (v, before[v]))))
            race.agree(f"{name}: {diagram.names[v]}", abs(informed - peer_best - found[v]), 1e-4)
            times.append(seconds)
            if race.quick or sum(times) > PEER_SECONDS:
                break
        theirs = np.mean(times) * len(before)
        values.append(race.ratio(f"{name}: the value of {len(before)} variables", ours, {"pyAgrum": theirs}))
    race.summary("the best policy", policies)
    race.summary("the value of every variable", values)
