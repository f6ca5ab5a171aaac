"""`use` of published networks, from a cell, against pyAgrum."""

import numpy as np
import pytest

from bayesmagic.api import run_cell


def peer_network(gum, model):
    """Built in memory: pyAgrum cannot read child.bif, and its reader keeps only single precision."""
    peer = gum.BayesNet()
    for name in model.variables:
        peer.add(gum.LabelizedVariable(name, name, list(model.states(name))))
    for parent, child in model.edges:
        peer.addArc(parent, child)
    for name in model.variables:
        parents = model.parents(name)
        for label, row in model.table(name).iterrows():
            states = label if len(parents) > 1 else [label] * len(parents)
            where = {p: model.states(p).index(s) for p, s in zip(parents, states, strict=True)}
            peer.cpt(name)[where] = row.tolist()
    return peer


@pytest.mark.parametrize("name", ["alarm", "child", "pathfinder"])
def test_marginals_under_evidence_match_the_peer(corpus, name):
    gum = pytest.importorskip("pyagrum")
    (path,) = (corpus / "bnlearn").glob(f"{name}.bif*")
    model = run_cell(f'use "{path.as_posix()}"', "bayesnet", {}).model
    peer = peer_network(gum, model)
    rng = np.random.default_rng(1)
    for _, case in model.sample(2, seed=1).iterrows():
        evidence = {v: case[v] for v in rng.permutation(model.variables)[:6].tolist()}
        engine = gum.LazyPropagation(peer)
        engine.setEvidence({v: model.states(v).index(state) for v, state in evidence.items()})
        given = ", ".join(f'"{v}" = "{state}"' for v, state in evidence.items())
        asked = rng.permutation(model.variables)[:8].tolist()
        cell = "\n".join(["use net", f"show graph | {given}", *(f'P("{v}" | {given})' for v in asked)])
        graph, *answers = run_cell(cell, "bayesnet", {"net": model}).answers
        drawn = graph.to_pandas()["probability"]
        marginals = model.marginals(evidence)
        for v in model.variables:
            expected = pytest.approx(engine.posterior(v).tolist(), abs=1e-9)
            assert drawn[v].tolist() == expected
            assert list(marginals[v].values()) == expected
        for v, answer in zip(asked, answers, strict=True):
            assert answer.to_pandas()["probability"].tolist() == pytest.approx(
                engine.posterior(v).tolist(), abs=1e-9
            )
        assert model.probability(evidence) == pytest.approx(engine.evidenceProbability(), rel=1e-9)
