"""Learning tables and arcs from a DataFrame of strings, against pyAgrum and pgmpy."""

import gzip
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pyagrum as gum
from pgmpy.causal_discovery import HillClimbSearch
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.parameter_estimator import DiscreteBayesianEstimator

import bayesmagic as bm
from benchmarks.race import Race, timed


def load(race: Race, name: str):
    """The network as we hold it, and as pyAgrum does."""
    path = race.corpus / "bnlearn" / f"{name}.bif.gz"
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, f"{name}.bif")
        plain.write_bytes(gzip.decompress(path.read_bytes()))
        return bm.load(path), gum.loadBN(str(plain))


def strings(network, rows: int, seed: int) -> pd.DataFrame:
    return network.sample(rows, seed=seed).astype(str)


def held_out(theirs, frame: pd.DataFrame) -> float:
    """The mean log-likelihood of complete rows under a pyAgrum network."""
    codes = {name: pd.Index(theirs.variable(name).labels()).get_indexer(frame[name]) for name in frame}
    tables = [theirs.cpt(name) for name in frame]
    return sum(np.log(t.toarray()[tuple(codes[name] for name in reversed(t.names))]).mean() for t in tables)


def tables(race: Race) -> None:
    rows = 2000 if race.quick else 200_000
    race.heading(f"Tables from {rows:,} complete rows, adding 1 to every count")
    network, template = load(race, "alarm")
    train, test = strings(network, rows, 1), strings(network, 5000, 2)

    def agrum():
        learner = gum.BNLearner(train, template)  # chained calls would free it while it is in use
        learner.useSmoothingPrior(1)
        return learner.learnParameters(template.dag())

    def pgmpy():
        states = {name: list(network.states(name)) for name in network.variables}
        estimator = DiscreteBayesianEstimator(state_names=states, prior_type="K2")
        return DiscreteBayesianNetwork(network.edges).fit(train, estimator=estimator)

    laplace = bm.bayesnet(
        "use model\nsmooth laplace", model=network.fit(train)
    )  # in thin tables too, as the peers
    ours, model = timed(lambda: laplace.fit(train), 3)
    theirs, learned = timed(agrum, 2)
    slower, _ = timed(pgmpy, 2)
    race.agree("alarm", abs(model.log_likelihood(test) / len(test) - held_out(learned, test)), 1e-9)
    race.ratio("alarm", ours, {"pyAgrum": theirs, "pgmpy": slower})


def em(race: Race) -> None:
    # pyAgrum takes minutes on more rows than this. pgmpy's EM drops every row that has a gap: here, all.
    rows = 60 if race.quick else 2000
    race.heading(f"EM to convergence on {rows:,} rows with a fifth of the cells missing")
    network, template = load(race, "alarm")
    train, test = strings(network, rows, 3), strings(network, 20_000, 4)
    train = train.mask(np.random.default_rng(0).random(train.shape) < 0.2, "?")

    def agrum():
        gum.initRandom(1)
        learner = gum.BNLearner(train, template, ["?"])
        learner.useSmoothingPrior(1)
        learner.useEM(1e-4)
        return learner.learnParameters(template.dag())

    ours, model = timed(lambda: network.fit(train), 3)
    theirs, learned = timed(agrum)
    scores = model.log_likelihood(test) / len(test), held_out(learned, test)
    race.ratio(
        "alarm", ours, {"pyAgrum": theirs}, "held-out log-likelihood {:.4f} against {:.4f}".format(*scores)
    )
    race.agree("held-out log-likelihood", scores[1] - scores[0], 0.05 if race.quick else 5e-4)


def wrong_edges(found, truth) -> int:
    """Edges that are wrong or missing, whichever way they point."""
    return len(set(map(frozenset, found)) ^ set(map(frozenset, truth)))


def agrum_arcs(train: pd.DataFrame) -> list[tuple[str, str]]:
    learner = gum.BNLearner(train)
    learner.useGreedyHillClimbing()
    learner.useScoreBIC()
    return [(learner.nameFromId(a), learner.nameFromId(b)) for a, b in learner.learnDAG().arcs()]


def resamples(race: Race) -> None:
    rows, count = (500, 3) if race.quick else (5000, 50)
    race.heading(f"The support of each arc, from {count} resamples of {rows:,} rows")
    network, _ = load(race, "alarm")
    train = strings(network, rows, 6)

    def agrum():
        drawn = (train.sample(frac=1, replace=True, random_state=seed) for seed in range(count))
        votes = Counter(frozenset(arc) for resample in drawn for arc in agrum_arcs(resample))
        return [pair for pair, graphs in votes.items() if graphs > count / 2]

    cell = f"data train\nlearn structure with {count} resamples"
    ours, arcs = timed(lambda: bm.bayesnet(cell, train=train).ask("show arcs").to_pandas(), 2)
    theirs, pairs = timed(agrum)
    supported = arcs.loc[arcs.support > 0.5, ["parent", "child"]].to_numpy()
    errors = wrong_edges(supported, network.edges), wrong_edges(pairs, network.edges)
    race.ratio("alarm", ours, {"pyAgrum": theirs}, "wrong or missing edges: {} against {}".format(*errors))


def structure(race: Race, name: str, rows: int) -> float:
    network, _ = load(race, name)
    train = strings(network, rows, 5)

    def pgmpy():
        search = HillClimbSearch(scoring_method="bic-d", return_type="dag", show_progress=False)
        return search.fit(train).causal_graph_.edges

    ours, model = timed(lambda: bm.bayesnet("data train\nlearn structure", train=train), 3)
    peers = {"pyAgrum": timed(lambda: agrum_arcs(train), 3)}
    if name == "insurance":  # pgmpy is many times slower, so it runs the smallest alone
        peers["pgmpy"] = timed(pgmpy)
    errors = {peer: wrong_edges(edges, network.edges) for peer, (_, edges) in peers.items()}
    remark = f"wrong or missing edges: ours {wrong_edges(model.edges, network.edges)}, "
    remark += ", ".join(f"{peer} {count}" for peer, count in errors.items())
    return race.ratio(name, ours, {peer: seconds for peer, (seconds, _) in peers.items()}, remark)


def run(race: Race) -> None:
    if not race.only or "alarm" in race.only:
        tables(race)
        em(race)
        resamples(race)
    names = [name for name in ("alarm", "insurance", "hepar2") if not race.only or name in race.only]
    if names:
        rows = 500 if race.quick else 20_000
        race.heading(f"Structure from {rows:,} rows, by BIC")
        race.summary("structure", [structure(race, name, rows) for name in names])
