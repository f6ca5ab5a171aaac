"""The three samplers, against pyAgrum's, at the same error.

Each side answers the same questions, one variable given a few findings, for a fixed number of samples.
An error falls as 1 / √time, so the time to reach a given error is in proportion to time × mean squared error.
That does not hold for a chain that is stuck, so read each ratio beside the errors that were reached.
"""

import time
from functools import partial

import numpy as np
import pyagrum as gum

import bayesmagic as bm
from benchmarks.peers import as_pyagrum
from benchmarks.race import Race

NETWORKS = ["alarm", "hepar2"]
PEERS = {"rejection": gum.MonteCarloSampling, "weighting": gum.WeightedSampling, "gibbs": gum.GibbsSampling}
FINDINGS = 4
ERROR = 0.001  # the root mean square error for which times are given


def questions(model, count):
    """A target and findings, from cases of the network itself. They are common enough for rejection."""
    rng, found = np.random.default_rng(0), []
    for _, case in model.ask("sample 1000").to_pandas().iterrows():
        target, *seen = map(str, rng.permutation(model.variables)[: FINDINGS + 1])
        findings = {name: str(case[name]) for name in seen}
        given = ", ".join(f'{name} = "{state}"' for name, state in findings.items())
        if float(model.ask(f"P({given})")) > 0.05:
            found.append((target, findings, f"P({target} | {given})"))
        if len(found) == count:
            break
    return found


def without_barren(model, question):
    """pyAgrum's network, of just what we sample: its own pruning, by `addTarget`, fails on some questions."""
    peer, needed, waiting = as_pyagrum(model), set(), [question[0], *question[1]]
    while waiting:
        needed.add(name := waiting.pop())
        waiting += set(model.parents(name)) - needed
    for name in set(model.variables) - needed:
        peer.erase(name)
    return peer


def ours(model, method, samples, question):
    return model.ask(f"approximate {samples} {question[2]} by {method}").result.rows[()].values


def theirs(model, peers, method, samples, question):
    """Only its number of samples may stop it. Gibbs keeps its own defaults for the rest."""
    target, findings, text = question
    sampler = PEERS[method](peers[text])
    sampler.setEvidence({name: model.states(name).index(state) for name, state in findings.items()})
    sampler.setEpsilon(1e-300)
    sampler.setMinEpsilonRate(1e-300)
    sampler.setMaxTime(1e6)
    sampler.setMaxIter(samples)
    sampler.makeInference()
    return sampler.posterior(target).toarray()


def time_to_error(answer, asked, truths):
    """CPU seconds for a question, and the error that was in fact reached."""
    answer(asked[0])  # pays for imports
    start = time.process_time()
    estimates = [answer(question) for question in asked]
    seconds = (time.process_time() - start) / len(asked)
    squared = np.mean([np.mean((a - b) ** 2) for a, b in zip(estimates, truths, strict=False)])
    return seconds * squared / ERROR**2, squared**0.5


def run(race: Race) -> None:
    race.heading(f"Sampling: CPU time to an error of {ERROR}, scaled from the errors that were reached")
    gum.initRandom(1)
    for name in race.only or NETWORKS:
        model = bm.load(race.corpus / "bnlearn" / f"{name}.bif.gz")
        asked = questions(model, 3 if race.quick else 30)
        peers = {question[2]: without_barren(model, question) for question in asked}
        truths = [model.ask(text).to_pandas()["probability"].to_numpy() for _, _, text in asked]
        for method in PEERS:
            few = asked[:8] if method == "gibbs" else asked  # pyAgrum's takes seconds for each
            our_time, our_error = time_to_error(partial(ours, model, method, 100_000), few, truths)
            their_answer = partial(theirs, model, peers, method, 500 if race.quick else 3000)
            their_time, their_error = time_to_error(their_answer, few, truths)
            reached = f"errors reached {our_error:.4f} and {their_error:.4f}"
            race.ratio(f"{name} by {method}", our_time, {"pyAgrum": their_time}, reached)
