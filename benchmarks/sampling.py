"""The three samplers, against pyAgrum's, at the same error.

Each side answers the same questions, one variable given a few findings. Its samples are doubled until its
root mean square error is small enough, and that last run is timed. Nothing is extrapolated: a side that runs
out of time, as a stuck chain does, is reported with the error that it had, and gets no ratio.
"""

import math
import time
from functools import partial
from typing import NamedTuple

import numpy as np
import pyagrum as gum

import bayesmagic as bm
from bayesmagic.errors import QuestionError
from benchmarks.peers import as_pyagrum
from benchmarks.race import Race, duration

NETWORKS = ["alarm", "hepar2"]
PEERS = {"rejection": gum.MonteCarloSampling, "weighting": gum.WeightedSampling, "gibbs": gum.GibbsSampling}
FINDINGS = 4
FIRST_SAMPLES = 250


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


class Run(NamedTuple):
    samples: int
    seconds: float  # of CPU, for a question
    error: float

    def text(self) -> str:
        return f"{self.error:.4f} with {self.samples:,} samples"


def run_to_error(answer, asked, truths, error, patience):
    """The first run that reaches the error, or else the last that fits in `patience` seconds in all."""
    samples, began = FIRST_SAMPLES, time.process_time()
    while True:
        start = time.process_time()
        try:
            estimates = [answer(samples, question) for question in asked]
        except QuestionError:  # we refuse an estimate from too few samples
            reached = math.inf
        else:
            squares = [np.mean((a - b) ** 2) for a, b in zip(estimates, truths, strict=True)]
            reached = math.sqrt(np.mean(squares))
        end = time.process_time()
        if reached <= error or (end - began) + 2 * (end - start) > patience:
            return Run(samples, (end - start) / len(asked), reached)
        samples *= 2


def run(race: Race) -> None:
    count, error, patience = (3, 0.02, 0.5) if race.quick else (12, 0.01, 7)
    race.heading(f"Sampling: CPU time for a question, to a root mean square error of {error}")
    gum.initRandom(1)
    for name in race.only or NETWORKS:
        model = bm.load(race.corpus / "bnlearn" / f"{name}.bif.gz")
        asked = questions(model, count)
        peers = {question[2]: without_barren(model, question) for question in asked}
        truths = [model.ask(text).to_pandas()["probability"].to_numpy() for _, _, text in asked]
        for method in PEERS:
            ours(model, method, 10_000, asked[0])  # pays for imports
            sides = {"ours": partial(ours, model, method), "pyAgrum": partial(theirs, model, peers, method)}
            runs = {side: run_to_error(one, asked, truths, error, patience) for side, one in sides.items()}
            label = f"{name} by {method}"
            if all(one.error <= error for one in runs.values()):
                errors = "errors " + " and ".join(one.text() for one in runs.values())
                race.ratio(label, runs["ours"].seconds, {"pyAgrum": runs["pyAgrum"].seconds}, errors)
                continue
            outcomes = [
                f"{side} {'reaches' if one.error <= error else 'does not reach'} it: "
                f"{one.text()}, in {duration(one.seconds)}"
                for side, one in runs.items()
            ]
            race.note(label, "no ratio  " + "; ".join(outcomes))
