"""Exact inference, prediction and sampling, against pyAgrum and pgmpy.

Evidence is sampled from the network, on a fifth of the variables and at most 10, and on other variables each
time. pyAgrum reuses one `LazyPropagation`, and gets the better of its times with one thread and with all.
"""

import multiprocessing
import os
import resource
import time
from contextlib import suppress
from functools import partial

import numpy as np
import pyagrum

import bayesmagic as bm
from bayesmagic.common.config import size_text
from bayesmagic.inference import factors
from benchmarks.peers import as_pgmpy, as_pyagrum, largest_gap
from benchmarks.race import Race, duration, peak_memory, timed

DENSEST = {"link", "munin1"}  # raced, but left out of the mean of `marginals`
PEER_SECONDS, PEER_MEMORY = 8, 12 << 30  # for one case on those
PGMPY_UP_TO = 40  # variables; beyond that it takes minutes


def cases(model, count: int, seed: int):
    """A target, and evidence both by name and by position."""
    rng = np.random.default_rng(seed)
    size = min(max(len(model.variables) // 5, 1), 10)
    for row in model.sample(count, seed=seed).to_dict("records"):
        target, *seen = rng.permutation(model.variables)[: size + 1].tolist()
        yield target, {v: row[v] for v in seen}, {v: model.states(v).index(row[v]) for v in seen}


def each(work, asked, seconds: float = float("inf")) -> tuple[float, list]:
    """The mean time of a case and the answers. A slow peer stops early, after at least three."""
    answers, start = [], time.perf_counter()
    for case in asked:
        answers.append(work(*case))
        if len(answers) >= 3 and time.perf_counter() - start > seconds:
            break
    return (time.perf_counter() - start) / len(answers), answers


def apart(work, case, seconds: float) -> tuple[float, list | None]:
    """Run a case in a child process: on the densest networks the peer can take minutes, or all the memory.

    A case that does not finish counts only the time that it had, which flatters the peer.
    """

    def child():
        resource.setrlimit(resource.RLIMIT_AS, (PEER_MEMORY, PEER_MEMORY))
        try:
            sender.send(work(*case))
        except Exception:
            sender.send(None)

    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=child)
    start = time.perf_counter()
    process.start()
    sender.close()
    try:
        answer = receiver.recv() if receiver.poll(seconds) else None
    except EOFError:
        answer = None
    taken = time.perf_counter() - start
    process.kill()
    return taken, answer


def race_dense(race: Race, name: str, model, peer, theirs, asked: list) -> float:
    ours = partial(our_marginals, model)
    seconds, found = each(ours, asked)
    runs = [apart(theirs, case, 1 if race.quick else PEER_SECONDS) for case in asked]
    gaps = [largest_gap(mine, its) for mine, (_, its) in zip(found, runs, strict=True) if its is not None]
    finished = len(gaps)
    for mine, case in zip(found, asked, strict=True):  # one marginal of each case is within its reach
        _, its = apart(partial(their_posterior, pyagrum.LazyPropagation(peer)), case, PEER_SECONDS)
        gaps += [largest_gap([mine[model.variables.index(case[0])]], its)] if its else []
    race.agree(name, max(gaps), 1e-9)
    memory = size_text(peak_memory(lambda: ours(*asked[0])))
    remark = f"{len(asked)} cases, of which pyAgrum finished {finished}, peak {memory}"
    return race.ratio(name, seconds, {"pyAgrum": sum(taken for taken, _ in runs) / len(runs)}, remark)


def engines(peer):
    for threads in sorted({1, os.cpu_count() or 1}):
        engine = pyagrum.LazyPropagation(peer)
        engine.setNumberOfThreads(threads)
        yield engine


def our_marginals(model, target, evidence, positions):
    found = model.marginals(evidence)
    return [np.asarray(found[v]) for v in model.variables]


def their_marginals(engine, nodes, target, evidence, positions):
    engine.setEvidence(positions)
    engine.makeInference()
    return [engine.posterior(node).toarray() for node in nodes]


def first_marginals(peer, nodes, *case):
    return their_marginals(pyagrum.LazyPropagation(peer), nodes, *case)


def pgmpy_marginals(engine, names, target, evidence, positions):
    return [engine.query([v], positions, show_progress=False).values for v in names if v not in positions]


def our_posterior(model, target, evidence, positions):
    return [np.asarray(model.posterior(target, evidence))]


def their_posterior(engine, target, evidence, positions):
    engine.setEvidence(positions)
    engine.setTargets({target})
    engine.makeInference()
    return [engine.posterior(target).toarray()]


def race_cases(race: Race, name: str, ours, theirs: list, asked: list, pgmpy=None) -> float:
    """Both sides answer the same cases: as many as the peer manages in a few seconds."""
    budget, best = 0.2 if race.quick else 1.5, float("inf")
    for work in theirs:
        seconds, expected = each(work, asked, budget)
        asked, best, budget = asked[: len(expected)], min(best, seconds), float("inf")
    seconds, found = each(ours, asked)
    race.agree(name, max(map(largest_gap, found, expected)), 1e-9)
    peers = {"pyAgrum": best} | ({"pgmpy": each(pgmpy, asked, 0.3)[0]} if pgmpy else {})
    memory = size_text(peak_memory(lambda: ours(*asked[0])))
    return race.ratio(name, seconds, peers, f"{len(asked)} cases, peak {memory}")


def race_first(race: Race, name: str, path, peer) -> float:
    """The median of three cases, each on a model and an engine of its own, with no products remembered."""
    ours, theirs = [], []
    for case in cases(bm.load(path), 1 if name in DENSEST else 3, seed=1):
        model = bm.load(path)
        factors._prepared.cache_clear()
        seconds, found = timed(partial(our_marginals, model, *case))
        ours.append(seconds)
        fresh = partial(first_marginals, peer, range(len(model.variables)))
        seconds, expected = (
            apart(fresh, case, PEER_SECONDS) if name in DENSEST else timed(partial(fresh, *case))
        )
        theirs.append(seconds)
        if expected:
            race.agree(name, largest_gap(found, expected), 1e-9)
    return race.ratio(name, float(np.median(ours)), {"pyAgrum": float(np.median(theirs))})


def race_map(race: Race, name: str, model, peer) -> None:
    """On the cases that pyAgrum's `mpe` can answer: on many it stops with "Empty tensor"."""

    def ours(target, evidence, positions):
        return model.ask("map | " + ", ".join(f'{v} = "{state}"' for v, state in evidence.items()))

    def theirs(target, evidence, positions):
        engine = pyagrum.LazyPropagation(peer)
        engine.setNumberOfThreads(1)
        engine.setEvidence(positions)
        return engine.mpe()

    asked = []
    for case in cases(model, 50, seed=5):
        with suppress(pyagrum.FatalError):
            best = peer.jointProbability(theirs(*case))
            found = model.probability({**case[1], **ours(*case).result.states})
            race.agree(name, abs(found / best - 1), 1e-9)
            asked.append(case)
    if asked:
        model = bm.Model(model.core)  # with no plans from the checks
        race.ratio(name, each(ours, asked)[0], {"pyAgrum": each(theirs, asked)[0]}, f"{len(asked)} cases")


def run(race: Race) -> None:
    from pgmpy.inference import VariableElimination

    paths = {path.name.split(".")[0]: path for path in sorted((race.corpus / "bnlearn").glob("*.bif*"))}
    paths = {name: paths[name] for name in race.only or (["asia", "alarm"] if race.quick else paths)}
    models = {name: bm.load(path) for name, path in paths.items()}
    peers = {name: as_pyagrum(model) for name, model in models.items()}
    small = {name: as_pgmpy(model) for name, model in models.items() if len(model.variables) <= PGMPY_UP_TO}

    race.heading("The first marginals of a freshly loaded model")
    ratios = {name: race_first(race, name, path, peers[name]) for name, path in paths.items()}
    race.summary("without link and munin1", [ratio for name, ratio in ratios.items() if name not in DENSEST])

    race.heading("The second marginals, which compiles a tree")
    for name, model in models.items():
        first, second = cases(model, 2, seed=1)
        our_marginals(model, *first)
        race.note(name, duration(timed(partial(our_marginals, model, *second))[0]))

    race.heading("marginals under new evidence, every result read")
    ratios = {}
    for name, model in models.items():
        theirs = [partial(their_marginals, e, range(len(model.variables))) for e in engines(peers[name])]
        slow = name in small and partial(pgmpy_marginals, VariableElimination(small[name]), model.variables)
        asked = list(cases(model, 200, seed=2))
        if name in DENSEST:
            ratios[name] = race_dense(race, name, model, peers[name], theirs[-1], asked[:5])
        else:
            ratios[name] = race_cases(race, name, partial(our_marginals, model), theirs, asked, slow)
    if usual := [ratio for name, ratio in ratios.items() if name not in DENSEST]:
        race.summary("without link and munin1", usual)
    race.summary("all", ratios.values())

    race.heading("One posterior, on a freshly loaded model, planning included")
    ratios = {}
    for name, path in paths.items():
        theirs = [partial(their_posterior, engine) for engine in engines(peers[name])]
        slow = None
        if name in small:
            engine = VariableElimination(small[name])
            slow = lambda target, *case, engine=engine: pgmpy_marginals(engine, [target], target, *case)  # noqa: E731
        asked = list(cases(models[name], 50, seed=3))
        ratios[name] = race_cases(race, name, partial(our_posterior, bm.load(path)), theirs, asked, slow)
    race.summary("all", ratios.values())

    race.heading("The most probable states of everything, from the question's text")
    small_enough = [name for name in ("asia", "child", "alarm", "insurance") if name in models]
    for name in small_enough:
        race_map(race, name, models[name], peers[name])

    if "alarm" in models:
        race.heading("Rows of alarm")
        race_rows(race, models["alarm"], peers["alarm"])


def race_rows(race: Race, model, peer) -> None:
    count = 200 if race.quick else 10_000
    target, *columns = np.random.default_rng(4).permutation(model.variables)[:13].tolist()
    frame = model.sample(count, seed=4)[columns].astype(str)
    rows = [{v: model.states(v).index(state) for v, state in row.items()} for row in frame.to_dict("records")]

    def loop(engine):
        engine.setTargets({target})
        found = []
        for row in rows:
            engine.updateEvidence(row)
            engine.makeInference()
            found.append(engine.posterior(target).toarray())
        return found

    ours, found = timed(lambda: model.predict_proba(frame, target), 3)
    theirs, expected = min((timed(partial(loop, engine)) for engine in engines(peer)), key=lambda run: run[0])
    race.agree("predict_proba", largest_gap(found.to_numpy(), expected), 1e-9)
    race.ratio(f"predict_proba, {count:,} rows of 12 columns", ours, {"pyAgrum": theirs})

    def their_sample():
        generator = pyagrum.BNDatabaseGenerator(peer)
        generator.drawSamples(count * 10)
        return generator.to_pandas()

    ours, found = timed(lambda: model.sample(count * 10), 3)
    theirs, expected = timed(their_sample)
    shares = [
        [(found[v] == model.states(v)[0]).mean(), (expected[v] == "s0").mean()] for v in model.variables
    ]
    race.agree("sample", float(np.abs(np.diff(shares)).max()), 4 / (count * 10) ** 0.5)
    race.ratio(f"sample, {count * 10:,} rows", ours, {"pyAgrum": theirs})
