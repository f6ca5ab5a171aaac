"""Cells and helpers that the tests of several questions share."""

import re
from dataclasses import replace

import numpy as np
import oracle
from chance import discrete, random_evidence, random_joint, with_gaussian

from bayesmagic.inference import Engine
from bayesmagic.model.cpd.tabular import TabularCPD
from bayesmagic.questions.shared.query import Given, Query

TEST = """
P(Cancer) = 0.008
P(Positive | Cancer) = 0.98
P(not Positive | not Cancer) = 0.97
"""


DICE = """
P(Die) = fair 3/4, loaded 1/4
P(Crit | Die):
    fair:   0.1
    loaded: 0.5
"""


MAIL = """
data:
    text,                      label
    Win a free prize now,      spam
    "Free entry, win cash",    spam
    Lunch at noon?,            ham
    Are you free for lunch,    ham
    See you at the café,       ham
text text"""


JOINT = "P(A, B):\n  1, 1: 0.35\n  1, 0: 0.15\n  0, 1: 0.15\n  0, 0: 0.35"


def shown(answer):
    return re.sub(r" +", " ", repr(answer))


def many_features(count):
    lines = [f"P(F{i} | C) = 0.2\nP(F{i} | not C) = {0.1 if i % 2 else 0.4}" for i in range(count)]
    return "\n".join(["P(C) = 0.3", *lines]), ", ".join(f"F{i}" for i in range(count))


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
