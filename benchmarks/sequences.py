"""Hidden Markov models, against the faster of hmmlearn's two implementations."""

from functools import partial

import numpy as np
import pandas as pd
from hmmlearn import hmm
from hmmlearn.base import ConvergenceMonitor

import bayesmagic as bm
from benchmarks.race import Race, timed

SYMBOLS = 10
MOST_RESTARTS, MOST_ITERATIONS = 10, 1000


def models(size: int, gaussian: bool = False):
    """A simulated model whose states tend to last: ours, and a function that makes hmmlearn's."""
    rng = np.random.default_rng(size)
    start = rng.dirichlet(np.ones(size))
    transition = 0.7 * np.eye(size) + 0.3 * rng.dirichlet(np.ones(size), size)
    emission = rng.dirichlet(np.full(SYMBOLS, 0.5), size)

    def row(numbers):
        return ", ".join(map(repr, numbers.tolist()))

    lines = [f"X: 0..{size - 1}", f"P(X[1]) = {row(start)}", "P(X[t] | X[t-1]):"]
    lines += [f"  {k}: {row(transition[k])}" for k in range(size)]
    lines += ["P(Y[t] | X[t]):"]
    lines += [f"  {k}: {f'normal({2 * k}, 1)' if gaussian else row(emission[k])}" for k in range(size)]
    lines += [] if gaussian else [f"Y: 0..{SYMBOLS - 1}"]

    def peer(implementation):
        if gaussian:
            model = hmm.GaussianHMM(size, implementation=implementation)
            model.n_features, model.means_, model.covars_ = (
                1,
                2.0 * np.arange(size)[:, None],
                np.ones((size, 1)),
            )
        else:
            model = hmm.CategoricalHMM(size, n_features=SYMBOLS, implementation=implementation)
            model.emissionprob_ = emission
        model.startprob_, model.transmat_ = start, transition
        return model

    return "\n".join(lines), peer


def readings(model, steps: int, gaussian: bool = False) -> pd.DataFrame:
    return model.sample(steps)[["Y"]].astype(float if gaussian else int)


def smoothing(race: Race, label: str, model, peer, rows: pd.DataFrame, lengths=None) -> None:
    """The peer's logarithms are several times slower than its scaling, so only that is timed."""
    ours, found = timed(partial(model.predict_proba, rows), 3)
    theirs, expected = timed(partial(peer("scaling").predict_proba, rows[["Y"]].to_numpy(), lengths), 3)
    race.agree(label, np.abs(found.to_numpy() - expected).max(), 1e-9)
    race.ratio(label, ours, {"hmmlearn": theirs})


def viterbi(race: Race, label: str, model, peer, rows: pd.DataFrame) -> None:
    steps, seen = len(rows), rows.Y.to_numpy()
    ask = partial(model.ask, f"map X[1..{steps}] | Y[1..{steps}] = $seen", seen=seen)
    ours, path = timed(lambda: ask().to_pandas(), 3)
    theirs, (best, _) = timed(partial(peer("log").decode, seen[:, None]), 3)
    found = model.log_likelihood(rows.assign(X=path.X.to_numpy()))
    race.agree(label, abs(found / best - 1), 1e-9)
    race.ratio(label, ours, {"hmmlearn": theirs})


def training(race: Race, label: str, size: int, sequences: int, steps: int, gaussian: bool) -> None:
    """The peer starts at random, again if need be, and is stopped as soon as it reaches our likelihood."""
    rows = readings(bm.bayesnet(models(size, gaussian)[0]), sequences * steps, gaussian)
    rows["who"], lengths = np.repeat(np.arange(sequences), steps), [steps] * sequences
    kind = "gaussian Y" if gaussian else f"Y: 0..{SYMBOLS - 1}"
    cell = f"data rows\nsequence who\nX: 1..{size}\nhidden X\n{kind}\nX[t-1] -> X[t] -> Y[t]\nsmooth none"
    ours, model = timed(partial(bm.bayesnet, cell, rows=rows))
    goal, seen = model.log_likelihood(rows) - 1e-5 * len(rows), rows[["Y"]].to_numpy()

    class Reached(ConvergenceMonitor):
        @property
        def converged(self):
            return self.history[-1] >= goal or super().converged

    def restarts():
        for seed in range(MOST_RESTARTS):
            make = hmm.GaussianHMM if gaussian else hmm.CategoricalHMM
            peer = make(size, n_iter=MOST_ITERATIONS, random_state=seed, implementation="scaling")
            peer.monitor_ = Reached(peer.tol, MOST_ITERATIONS, False)
            if peer.fit(seen, lengths).monitor_.history[-1] >= goal:
                return f"it got there from start {seed + 1}"
        return f"it fell short from {MOST_RESTARTS} starts"

    theirs, outcome = timed(restarts)
    race.ratio(label, ours, {"hmmlearn": theirs}, outcome)


def run(race: Race) -> None:
    steps, sequences = (20_000, 300) if race.quick else (1_000_000, 10_000)
    race.heading(f"Hidden Markov models: one sequence of {steps:,} steps, or {sequences:,} of 20")
    for size, gaussian in ((4, False), (8, False), (30, False), (4, True)):
        text, peer = models(size, gaussian)
        model, states = bm.bayesnet(text), f"{size} states{', Gaussian' if gaussian else ''}"
        rows = readings(model, steps, gaussian)
        smoothing(race, f"smoothing, {states}", model, peer, rows)
        viterbi(race, f"Viterbi, {states}", model, peer, rows)
    text, peer = models(4)
    model = bm.bayesnet(text + "\nsequence who")
    rows = readings(model, 20 * sequences).assign(who=np.repeat(np.arange(sequences), 20))
    smoothing(race, "smoothing short sequences, 4 states", model, peer, rows, [20] * sequences)
    training(race, f"training, 4 states, {steps // 10:,} steps", 4, 1, steps // 10, gaussian=False)
    training(race, f"training, Gaussian, {steps // 10:,} steps", 4, 1, steps // 10, gaussian=True)
    training(
        race, f"training, 4 states, {sequences // 10:,} × 20 steps", 4, sequences // 10, 20, gaussian=False
    )
